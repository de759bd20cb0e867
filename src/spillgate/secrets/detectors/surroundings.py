"""What the words around a value say about it, when no syntax binds it to a name."""

import re
from typing import NamedTuple, Self

from spillgate.secrets.detectors.base import MARGIN, compiled, line_before
from spillgate.secrets.memory import remembered
from spillgate.secrets.vocabulary import names_something_else

BEHIND = 260
AHEAD = 70
_MOST_LINES = 4
_MOST_BEFORE = 150
_LONGEST_LABEL = 60
_LONGEST_SUBJECT = 24

SURE_WORDS = "|".join((
    "password|passwd|passphrase|secret|api[_ -]?key|unseal key|creds|credentials|log ?in with|log ?in ?to ",
    r"/user|access token|access key|master\.key|userpwd|keystore|keychain|securestring|http-basic",
    "-oauth|bearer|passwort|kennwort|senha|wachtwoord|mot de passe",
    "contraseña|ароль|密码|密碼|パスワード|비밀번호",
))  # fmt: skip
HINT_WORDS = "token|keys?|auth|pass|pw|login|connect|sensitive"
_SURE = rf"(?:{SURE_WORDS})(?:s?(?![a-z0-9_-])|(?<= ))"
_HINT = rf"(?<![a-z])(?:{HINT_WORDS})(?![a-z_-])"
_LEADS_TO_HEX = r"(?:login\b.{,8}|\bauth \S+ |(?:sensitive|_key\b)[^}]*default *= *.)$"
# What is near these is a digest, or is meant to be seen.
_HARMLESS = (
    r"sha-?\d|md5|hash|digest|checksum|commit|fingerprint|thumbprint|integrity|publi[cs]|certific|ssh-"
    r"|[a-z0-9+/]{56}"  # The line above, of a long encoded text.
)
_ANOTHER_SUBJECT = (
    r"(?i)(id|hash|sha\d*|digest|commit|version|name|etag|nonce|signature|ref|salt|data|h1"
    r"|\biv|\btag|websocket-key|[?&]v(?==))\W*$"
)
_FIELD = r"(?:(?:^|[\n\"'])([\w.-]+):\s|([\w.-]+)(?:[\"']\]? ?[:=]| ?=>?)|<([\w:]+)>)\s*[\"'`]?$"
# These say nothing of what a value is. Nor does a host's name.
_NEUTRAL_FIELD = r"value|result|default|text|string|content|output|plaintext|key|pw|.*\.(login|com|\w+\.\w+)"


class Surroundings(NamedTuple):
    """The last few lines before a value, without their margins, and the rest of its own line."""

    before: bytes
    after: bytes

    @classmethod
    def of(cls, text: bytes, start: int, end: int) -> Self:
        lines = text[max(start - BEHIND, 0) : start].split(b"\n")[-_MOST_LINES:]
        return cls(
            _without_margins(b"\n".join(lines))[-_MOST_BEFORE:], text[end : end + AHEAD].split(b"\n")[0]
        )

    def stands_alone(self) -> bool:
        """Whether the value ends its line, its string or its element."""
        return compiled(r"(?:\\[nr]|\s)*[\"'`<]|[\s.,]*$").match(self.after) is not None

    def follows_a_sure_word(self) -> bool:
        return _follows_a_sure_word(self.before.rpartition(b"\n")[2])

    def speak_of_a_credential(self, is_hex: bool) -> bool:
        """Hexadecimal is mostly a digest, so a mere hint does not do for it."""
        before, after = self.before.lower(), self.after.lower()
        if (
            after.startswith(b" =")
            or _has_own_name(self.before)
            or compiled(_HARMLESS).search(before + after)
        ):
            return False
        if is_hex:
            return compiled(f"{_SURE}|{_LEADS_TO_HEX}").search(before) is not None
        return bool(compiled(f"{_SURE}|{_HINT}").search(before) or compiled(_SURE).search(after))


def is_labelled_otherwise(text: bytes, start: int) -> bool:
    """Whether its line says that the value at `start` is something else. Cheap, for files full of ids."""
    return _labels_otherwise(line_before(text, start, _LONGEST_LABEL))


@remembered
def _labels_otherwise(lead: bytes) -> bool:
    if compiled(_ANOTHER_SUBJECT).search(lead[-_LONGEST_SUBJECT:]):
        return True
    return not _follows_a_sure_word(lead) and _has_own_name(_without_margins(lead))


def _follows_a_sure_word(lead: bytes) -> bool:
    return compiled(_SURE + ".{,44}$").search(lead.lower()) is not None


def _has_own_name(before: bytes) -> bool:
    """Such a value is judged by that name."""
    if names_something_else(before.rpartition(b"\n")[2][-_LONGEST_SUBJECT:].decode(errors="replace")):
        return True
    field = compiled(_FIELD).search(before, len(before) - _LONGEST_LABEL)
    name = field[field.lastindex or 0].lower() if field else b""
    return bool(name) and not re.fullmatch(_NEUTRAL_FIELD, name.decode()) and not compiled(_SURE).search(name)


def _without_margins(lines: bytes) -> bytes:
    return compiled(f"(?m)^{MARGIN}").sub(b"", lines)

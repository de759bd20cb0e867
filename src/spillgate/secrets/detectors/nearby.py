"""Something shaped like a password shortly after the word for one, in a syntax that nothing else knows."""

import re
from collections.abc import Iterator

from spillgate.secrets.detectors.base import MARGIN, Detector, Span, compiled, text_of, without_grep_context
from spillgate.secrets.detectors.labels import Grade
from spillgate.secrets.detectors.randomness import is_jumble
from spillgate.secrets.detectors.values import is_credential

_REACH = 140
_AHEAD = 160
_WORDS = "|".join((
    "password|passwd|passphrase|secret|api[_ ]?key|unseal key|creds|credentials|log ?in with|/user",
    "kennwort|senha|wachtwoord|mot de passe|contraseña|ароль|密码|密碼|パスワード|비밀번호",
))  # fmt: skip
# The rest of the line, or only punctuation and then the next line.
_OPENS = r"(?:[\s\"'`:={>]|\xef\xbc\x9a)"
_GAP = rf"(?:(?:[^A-Za-z0-9_\n-][^\n]{{0,44}})?{_OPENS}|[\"':>]{{1,2}}(?:\r?\n{MARGIN}){{1,2}})"
_CHARACTER = "[A-Za-z0-9!#$%&*+/@^~_-]"
_NAME_AND_NUMBER = "[A-Z][a-z][A-Za-z]{3,}[!#$%&*@_-]?[0-9]{2}"
_TRIGGER = f"(?i:{_WORDS}){_GAP}(?:{_NAME_AND_NUMBER}|[A-Za-z!#$%&*+/@^~]*[0-9]{_CHARACTER}*[a-z][A-Z])"
_VALUE = rf"(?<![A-Za-z0-9])(?![+-]){_CHARACTER}{{10,100}}+=?(?![\w(\[=]|\.\w)"
_MADE_UP = _NAME_AND_NUMBER + r"\d{,2}[!#$%&*@]?"
_ANOTHER_SUBJECT = (
    r"(?i)(id|hash|sha\d*|digest|commit|version|name|etag|nonce|signature|key|ref|data|h1|\w=\w+)\W*$"
)


def _confirm(data: bytes, start: int, end: int) -> Iterator[Span]:
    offset = max(start - _REACH, 0)
    text = without_grep_context(data[offset : end + _AHEAD])
    for word in compiled(f"(?:{_WORDS})(?![a-z0-9_-])").finditer(text[: end - offset].lower()):
        after = word.end()
        for found in compiled(_VALUE).finditer(text, after, after + _AHEAD):
            gap, value = text[after : found.start()], text_of(text, *found.span())
            if not compiled(_GAP).fullmatch(gap) or b"\\n" in gap:
                break
            is_shaped = re.fullmatch(_MADE_UP, value) or (is_jumble(value) and re.search(r"\d", value))
            if is_shaped and not compiled(_ANOTHER_SUBJECT).search(gap) and is_credential(value, Grade.SURE):
                yield offset + found.start(), offset + found.end()


DETECTOR = Detector("named-secret", _TRIGGER, _confirm, _REACH)

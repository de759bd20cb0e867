"""Values that no syntax binds to a telling name: those with an unknown prefix, or close to a telling word."""

import re
import string
from collections.abc import Iterable, Iterator
from typing import Literal

from spillgate.secrets.candidate import Candidate, Finder, Link
from spillgate.secrets.randomness import is_jumble, looks_random, words
from spillgate.secrets.text import MARGIN, UUID, compiled, without_grep_context
from spillgate.secrets.vocabulary import CREDENTIAL_WORD, Grade, any_word, service_in, word_list

_BEHIND = 400
_AHEAD = 300
_SIGNS = "!#$%&*+/@^~_-"
_IN_VALUE = (string.ascii_letters + string.digits + _SIGNS).encode()
_IN_TOKEN = (string.ascii_letters + string.digits + "_.-").encode()
_CHARACTER = f"[A-Za-z0-9{_SIGNS}]"
_NAME_AND_NUMBER = "[A-Z][a-z][A-Za-z]{3,}[!#$%&*@_-]?[0-9]{2}"
_PREFIXED = (
    # The letter of an escaped line break is no part of a prefix.
    r"(?!(?<=\\)[nrt])(?<!\w\+)(?!\w\d\d)(?P<prefix>(?:[a-z][a-z0-9]{1,11}|[A-Z][A-Z0-9]{1,11})"
    r"(?:[_.-](?:[a-z]{1,10}|[A-Z]{2,6}|v?[0-9]{1,2})){0,3})"
    r"(?P<joint>[_.-])(?P<body>[\w-]{20,200}+)(?![+\w(-]|[/.]\w)"
)
_VALUE = (
    r"(?:(?<![^\s\"'`:=>,({\[])|(?<=\xef\xbc\x9a|\xe2\x86\x92)|(?<=\n[+-]))(?<!\w\()(?![+-])"
    rf"{_CHARACTER}{{10,128}}+=?=?(?![\w(\[=]|[.:]\w|\\(?![nr])| =)"
)
_FIELD = r"(?:(?:^|[\n\"'])([\w.-]+):\s|([\w.-]+)(?:[\"']\]? ?[:=]| ?:?=>?)|<([\w:]+)>)\s*[\"'`]?$"
# These say nothing of what a value is. Nor does a host's name.
_NEUTRAL_FIELD = (
    r"value|result|default|text|string|content|output|plaintext|key|pw|.*\.(?:login|com|\w+\.\w+)"
)
_LEADS_TO_A_KEY = r"(?:login\b.{,8}|\bauth \S+ |(?:sensitive|_key\b)[^}]*default *= *.)$"
_HINT = r"(?<![a-z])(?:token|keys?|auth|pass|pw|login|connect|sensitive)(?![a-z_-])"
_Form = Literal["plain", "exclaimed", "short", "long"]


def unbound_finders() -> list[Finder]:
    """Both also look at each random run, whatever stands before it."""
    prefix = f"(?i:{any_word('granting-prefix', 'suggesting-prefix')})[_-](?:[a-z0-9]{{1,4}}[_-])?"
    mixed = f"[a-z][A-Z]{_CHARACTER}*[0-9]|[0-9]{_CHARACTER}*[a-z][A-Z]"
    near = f"(?i:{_announcing()})[^_-](?s:.{{0,100}})(?:{_NAME_AND_NUMBER}|{mixed})"
    return [
        Finder(
            prefix + "[A-Za-z_-]{0,12}(?:[0-9]|[A-Z]{2}[a-z])[A-Za-z0-9_-]{7}|[a-z]_[0-9a-f]{40}", prefixed
        ),
        # Password rules make people end with a number and `!`. Little else does.
        Finder(near + "|[0-9]{2}!|[a-z][\"']? ?[:=] ?[\"']?" + UUID, nearby),
    ]


def _announcing() -> str:
    return "password|passwd|passphrase|passwort|secret|credentials|" + any_word("announcing")


def prefixed(text: bytes, ends: Iterable[int]) -> Iterator[Candidate]:
    done = 0
    for end in ends:
        if end <= done:
            continue
        offset = max(end - _BEHIND, 0)
        lead = text[offset : end - 1]
        start = len(lead.rstrip(_IN_TOKEN))
        if b"_" not in (token := lead[start:]) and b"-" not in token and b"." not in token:
            continue
        start = len(without_grep_context(lead).rstrip(_IN_TOKEN))
        start += lead.startswith(b"-", start)  # A diff's mark.
        if found := compiled(_PREFIXED).match(text, offset + start):
            done = found.end()
            prefix, joint, body = (part.decode() for part in found.groups())
            if strength := _grade_of_prefix(set(words(prefix)), joint, body):
                yield Candidate.at(text, found.span(), "vendor-token", "unknown-prefix", strength, prefix)


def _grade_of_prefix(parts: set[str], joint: str, body: str) -> Grade:
    """The less that a prefix says, the more random its body must be."""
    core = max(body.replace("-", "_").split("_"), key=len)
    is_mixed = not (core.islower() or core.isupper())
    if len(core) < (10 if is_mixed and len(body) >= 32 else 16) or not looks_random(
        body, 0.3 if joint == "." else 0.5
    ):
        return Grade.NONE
    if parts & word_list("granting-prefix") or (
        parts & word_list("suggesting-prefix") and (is_mixed or joint == "_")
    ):
        return Grade.SURE
    # Ids in hexadecimal have 32 digits, and names put a hyphen before a commit's.
    is_long = (
        len(body) >= 30
        if is_mixed
        else joint == "_" and len(core) >= (40 if re.fullmatch("[0-9a-f]+", core) else 30)
    )
    return Grade.LIKELY if is_long else Grade.NONE


def nearby(text: bytes, ends: Iterable[int]) -> Iterator[Candidate]:
    done = 0
    for end in ends:
        if end <= done:
            continue
        offset = max(end - _BEHIND, 0)
        window = without_grep_context(text[offset : end + _AHEAD])
        start = len(window[: end - offset - 1].rstrip(_IN_VALUE))
        found = compiled(_VALUE).match(window, start + window.startswith((b"+", b"-"), start))
        if not found:
            continue
        done = offset + found.end()
        lines = window[: found.start()].split(b"\n")[-4:]
        # After an escaped line break, it is left to the layer in which that is undone.
        if b"\\n" not in lines[-1] and (form := _form(found[0].decode())):
            before = compiled(f"(?m)^{MARGIN}").sub(b"", b"\n".join(lines))[-150:]
            after = window[found.end() : found.end() + 70].partition(b"\n")[0]
            if spoken := _spoken_for(form, found[0], before, after):
                yield Candidate.at(text, (offset + found.start(), done), "named-secret", *spoken)


def _form(value: str) -> _Form | None:
    """Plain ones could be digests, and short ones could be names in code or prose."""
    if re.fullmatch(
        r"(?=.*\d)(?:[0-9a-z]{20,}|[0-9A-Z]{20,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", value
    ):
        return "plain"
    if re.fullmatch(_NAME_AND_NUMBER + r"\d{,2}[!#$%&*@]?", value):
        return "exclaimed" if value.endswith("!") else "short"
    if re.match(r"[A-Z]?[a-z]+[_-]|AAAA", value) or not is_jumble(value):  # An id, or a public key.
        return None
    if len(value) >= 16 and looks_random(value, 0.35):
        return "short" if re.search("[#@]", value) else "long"
    return "short" if re.search(r"\d", value) else None


def _spoken_for(form: _Form, value: bytes, before: bytes, after: bytes) -> tuple[Link, Grade, str] | None:
    """The more that else could have a value's form, the more its surroundings must say."""
    announcing = f"({_announcing()})(?:s?(?![a-z0-9_-])|(?<= ))"
    line, above = before.rpartition(b"\n")[2], before.lower()
    if said := compiled(announcing + ".{,44}$").search(line.lower()):
        return "same-line", Grade.LIKELY, said[1].decode(errors="replace")
    field = compiled(_FIELD).search(before, len(before) - 60)
    name = field[field.lastindex or 0].decode() if field else ""
    if form in ("plain", "long") and (
        word := _weak_word(name if b"-" in value[8:9] else line[-50:].decode("latin-1"), name)
    ):
        return "same-line", Grade.WEAK, word
    if (
        name
        and not re.fullmatch(_NEUTRAL_FIELD, name.lower())
        and not compiled(announcing).search(name.lower().encode())
    ):
        is_key_sized = form == "long" and 32 <= len(value) <= 64 and compiled(r"\d").search(value)
        return ("any-name", Grade.WEAK, "") if is_key_sized and _says_nothing(name) else None
    if form != "long" and (b"_" in value or not compiled(r"(?:\\[nr]|\s)*[\"'`<]|[\s.,]*$").match(after)):
        return None
    said = compiled(f"{announcing}|{_LEADS_TO_A_KEY if form == 'plain' else _HINT}").search(above)
    said = said or (compiled(announcing).search(after.lower()) if form != "plain" else None)
    if (said and b"-" not in value[8:9]) or form == "exclaimed":
        return "nearby", Grade.LIKELY, ((said and said[1]) or b"").decode(errors="replace")
    return None


def _says_nothing(name: str) -> bool:
    """One that has a credential's word is graded by it. A very short one is a data format's field."""
    is_other = any(word_list(each).intersection(words(name)) for each in ("about", "harmless", "identifier"))
    return len(name) > 2 and not is_other and not re.search(CREDENTIAL_WORD, name.lower())


def _weak_word(lead: str, name: str) -> str:
    """A service that the line names, or a hint in the value's own name."""
    parts = words(name)
    if parts[-1:] and (parts[-1] in word_list("about") or word_list("harmless") & set(parts)):
        return ""
    hints = (
        word for word in word_list("hint") if word in parts or (word == "api" and name.lower().endswith(word))
    )
    return service_in(lead) or min(hints, default="")

"""Tokens of vendors that the table does not know: a short prefix and a random body."""

import re
from collections.abc import Iterator

from spillgate.secrets.detectors.base import Detector, Span, compiled, line_before, without_grep_context
from spillgate.secrets.detectors.formats import is_inside_blob
from spillgate.secrets.randomness import looks_random, words
from spillgate.secrets.vocabulary import IDENTIFIES, names_something_else, vocabulary

_TOKEN = (
    # The letter of an escaped line break is no part of a prefix.
    r"(?<!\w)(?!(?<=\\)[nrt])(?<![\w+-][+.-])"
    r"(?P<prefix>(?:[a-z][a-z0-9]{1,11}|[A-Z][A-Z0-9]{1,11})"
    r"(?:[_.-](?:[a-z]{1,10}|[A-Z]{2,6}|v?[0-9]{1,2})){0,3})"
    r"(?P<joint>[_.-])(?P<body>[\w-]{20,200}+)(?![+\w(-]|[/.]\w)"
)
_GRANTS = vocabulary("sk rk key apikey tok token pat secret")
# Images, branches and hosts are named with these too.
_SUGGESTS = vocabulary("api live prod access auth oauth")
_PREFIX = f"(?i:{'|'.join(sorted(_GRANTS | _SUGGESTS))})[_-](?:[a-z0-9]{{1,4}}[_-])?"
_REACH = 220
_LONG_HEX = "[0-9a-f]{40,}"
_TRIGGER = _PREFIX + "[A-Za-z_-]{0,12}(?:[0-9]|[A-Z]{2}[a-z])[A-Za-z0-9_-]{7}|[a-z]_[0-9a-f]{40}"


def _confirm(data: bytes, start: int, end: int) -> Iterator[Span]:
    start = max(start - _REACH, 0)
    if not compiled(r"[_.-][\w-]{20}").search(data, start, end + 20):
        return
    offset = max(start - 2, 0)  # For the pattern to look behind its start.
    for found in compiled(_TOKEN).finditer(without_grep_context(data[offset : end + _REACH]), start - offset):
        first, last = offset + found.start(), offset + found.end()
        if first >= end:
            return
        before = line_before(data, first, 40).decode(errors="replace")
        is_an_id = before.endswith(("/", "#")) or names_something_else(before)
        prefix, joint, body = (part.decode() for part in found.groups())
        if _is_token(set(words(prefix)), joint, body, is_an_id) and not is_inside_blob(data, first):
            yield first, last


def _is_token(hints: set[str], joint: str, body: str, is_an_id: bool) -> bool:
    core = max(body.replace("-", "_").split("_"), key=len)
    is_mixed = not (core.islower() or core.isupper())
    if len(core) < (10 if is_mixed and len(body) >= 32 else 16) or not looks_random(body):
        return False
    if hints & IDENTIFIES - ({"test", "user", "proj", "org"} if hints & _GRANTS else set()):
        return False
    if hints & _GRANTS or (hints & _SUGGESTS and (is_mixed or joint == "_")):
        return joint != "." or looks_random(body, wordiness=0.3)
    # Ids in hexadecimal have 32 digits, and names put a hyphen before a commit's.
    if joint == "_" and re.fullmatch(_LONG_HEX, body):
        return not is_an_id
    return (
        not is_an_id
        and is_mixed
        and len(body) >= 30
        and looks_random(body, wordiness=0.35 if joint == "." else 0.5)
    )


DETECTOR = Detector("vendor-token", _TRIGGER, _confirm, _REACH)
"""It also looks at each long random run, whatever its prefix."""

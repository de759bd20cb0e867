"""A team's own `secret_patterns`."""

import json
from collections.abc import Iterator, Sequence
from itertools import product

from spillgate.errors import Unreadable
from spillgate.files import decode_text
from spillgate.policy.patterns import compile_pattern

_SECONDS = 0.25
_SECONDS_PER_BYTE = 0.5e-6


def team_matches(patterns: Sequence[tuple[str, str]], data: bytes) -> Iterator[tuple[str, int, int]]:
    """The name and span of each match. Raises `Unreadable` when a pattern takes too long."""
    text = data.decode(errors="surrogateescape")
    for name, pattern in patterns:
        yield from _matches(name, pattern, text)
        if "$" in pattern and "\r" in text:  # `$` knows only line feeds.
            yield from _matches(name, pattern, text.replace("\r", "\n"))


def without_own_patterns(patterns: Sequence[tuple[str, str]], path: str, data: bytes) -> bytes:
    """A file as it is, but a policy with the text of its patterns blanked: one often matches itself."""
    if not patterns or not path.endswith(".json"):
        return data
    try:
        text = decode_text(data)
    except Unreadable:
        return data
    if '"secret_patterns"' not in text or '"secret_globs"' not in text:
        return data
    for part, is_ascii in product({part for entry in patterns for part in entry}, (True, False)):
        literal = json.dumps(part, ensure_ascii=is_ascii)
        text = text.replace(literal, " " * len(literal))
    return text.encode()


def _matches(name: str, pattern: str, text: str) -> Iterator[tuple[str, int, int]]:
    try:
        found = compile_pattern(pattern).finditer(text, timeout=_SECONDS + _SECONDS_PER_BYTE * len(text))
        spans = [match.span() for match in found if match[0]]
    except TimeoutError:
        raise Unreadable("took one of the secret_patterns too long to search") from None
    character = byte = 0
    for start, end in spans:
        byte += _size(text[character:start])
        character = start
        yield name, byte, byte + _size(text[start:end])


def _size(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))

"""A team's own `secret_patterns`."""

from collections.abc import Iterator, Sequence

from spillgate.errors import Unreadable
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

"""What a scan finds."""

from typing import NamedTuple

from spillgate.secrets.text import compiled


class Match(NamedTuple):
    """A secret and its place. It holds the value itself, so it is never printed or stored.

    `start` and `end` are the bytes of the scanned text that hide it when they are blanked. For an encoded
    value that is all of its wrapping.
    """

    rule: str
    value: bytes
    line: int
    column: int
    start: int
    end: int

    def __repr__(self) -> str:
        return f"Match({self.rule!r}, line={self.line}, column={self.column})"


def canonical(value: bytes) -> bytes:
    """A value apart from how its lines are broken and indented. Compare and digest values in this form."""
    return compiled(r"\s+|\\+[nr]").sub(b"", value)

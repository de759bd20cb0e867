"""What all detectors share."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

Span = tuple[int, int]
QUOTE = "[\"'`]"
LINE_LABEL = r"(?:[0-9T:.-]+Z[ \t]|[A-Za-z0-9_./-]+[:-][0-9]+[:-]|[0-9]+(?:[\t:|-]|\xe2\x86\x92))"
"""What a tool puts before each line: a time, grep's file name, a number."""
MARGIN = rf"(?:[ \t]*{LINE_LABEL})?[ \t+>#/-]*"
"""What may precede a line's own text: a label, the marks of a diff or a comment, indentation."""


class Detector(NamedTuple):
    """`confirm` gets the text and the span that `trigger` matched, and gives the spans of secret values.

    It may only look a bounded way beyond that span, or a scan would not be linear. Hyperscan is slow to
    tell where a complex match starts, so a detector with a `reach` is told only where matches end: the
    first and the last of those that lie close together. It looks back that many bytes for their starts.
    """

    rule: str
    trigger: str
    confirm: Callable[[bytes, int, int], Iterable[Span]]
    reach: int = 0


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    """Compiled on first use, because most runs need few of the patterns."""
    return re.compile(pattern.encode())


def text_of(data: bytes, start: int, end: int) -> str:
    return data[max(start, 0) : end].decode(errors="replace")


def without_grep_context(text: bytes) -> bytes:
    """With spaces for each `app.yml-8-` that starts a line, as it would read as part of a name."""
    return compiled(r"(?m)^[\w/-]*+\.[\w./-]*?-\d+-").sub(lambda margin: b" " * len(margin[0]), text)


def end_of_line(data: bytes, position: int) -> int:
    end = data.find(b"\n", position)
    return len(data) if end < 0 else end


def line_before(data: bytes, position: int, reach: int = 200) -> bytes:
    """What precedes `position` on its line, as far as `reach` bytes back."""
    return data[max(position - reach, 0) : position].rpartition(b"\n")[2]

"""Small tools for searching bytes."""

import re
from functools import cache

Span = tuple[int, int]
QUOTE = "[\"'`]"
UUID = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
LINE_LABEL = r"(?:[0-9T:.-]+Z[ \t]|[A-Za-z0-9_./-]+[:-][0-9]+[:-]|[0-9]+(?:[\t:|-]|\xe2\x86\x92))"
"""What a tool puts before each line: a time, grep's file name, a number."""
MARGIN = rf"(?:[ \t]*{LINE_LABEL})?[ \t+>#/-]*"
"""What may precede a line's own text: a label, the marks of a diff or a comment, indentation."""


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    """Compiled on first use, because most runs need few of the patterns."""
    return re.compile(pattern.encode())


def without_grep_context(text: bytes) -> bytes:
    """With spaces for each `app.yml-8-` that starts a line, as it would read as part of a name."""
    return compiled(r"(?m)^[\w/-]*+\.[\w./-]*?-\d+-").sub(lambda margin: b" " * len(margin[0]), text)


def end_of_line(data: bytes, position: int) -> int:
    end = data.find(b"\n", position)
    return len(data) if end < 0 else end


def line_before(data: bytes, position: int, reach: int = 200) -> bytes:
    """What precedes `position` on its line, as far as `reach` bytes back."""
    return data[max(position - reach, 0) : position].rpartition(b"\n")[2]


def start_of_run(data: bytes, end: int, alphabet: bytes, reach: int = 240) -> int:
    """Where the run of `alphabet` begins that a trigger ended in, or just after."""
    offset = max(end - reach, 0)
    return offset + len(data[offset : end - 1].rstrip(alphabet))

"""Which regular expressions may stand in `secret_patterns`."""

import re
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_LONGEST = 10_000
_MOST_REPEATS = 100_000


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> "regex.Pattern[str]":
    """`regex` reads what `re` reads, and unlike `re` it can be given a time-out."""
    import regex

    return regex.compile(pattern, regex.MULTILINE | regex.VERSION0)


def pattern_mistake(pattern: str) -> str | None:
    if len(pattern) > _LONGEST:
        return f"is longer than {_LONGEST:,} characters"
    if _repeats(pattern) > _MOST_REPEATS:
        return f"repeats something more than {_MOST_REPEATS:,} times"
    if re.search(r"[\0-\x08]", pattern):
        return r"holds a control character; in JSON, \b is written \\b"
    try:
        return "matches empty text" if compile_pattern(pattern).fullmatch("", timeout=1) else None
    except Exception as error:  # Deep nesting and clashing flags raise more than `regex.error`.
        return f"is not a regular expression: {error}"


def _repeats(pattern: str) -> int:
    """At most how often compiling unrolls one part. Counts on groups multiply, since groups may nest."""
    counts = [(closer, int(count[:9]) or 1) for closer, count in re.findall(r"(\)?)\s*\{(\d+)", pattern)]
    innermost = max((count for closer, count in counts if not closer), default=1)
    return innermost * prod(count for closer, count in counts if closer)

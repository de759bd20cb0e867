"""Which regular expressions may stand in `secret_patterns`."""

import re


def pattern_mistake(pattern: str) -> str | None:
    try:
        return "matches empty text" if re.fullmatch(pattern, "") else None
    except (re.error, RecursionError, OverflowError) as error:
        return f"is not a regular expression: {error}"

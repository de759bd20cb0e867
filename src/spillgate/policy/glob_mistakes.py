"""Globs that are legal, or nearly, but cannot mean what their author meant."""

import re

from spillgate.policy.globs import can_match

_MISTAKES = (
    (r"^\s*$", "is empty", "Remove it."),
    (r"^\s|(?<!\\)\s$|[\0-\x1f\xa0\u200b\ufeff]", "has stray spaces", "Remove the spaces."),
    (r"^#", "is a comment", "Remove it, or write \\# for a name that starts with #."),
    (r"^~(/|$)|^\$\{?\w+\}?/|^%\w+%|^[A-Za-z]:[/\\]", "points outside the repository",
     "Write it from the repository root."),
    (r"(^|/)\.\.(/|$)", "has a .. part, which never matches", "Write it from the repository root."),
    (r"(^|/)\.(/|$)", "has a ./ part, which never matches", "Drop the ./ part; a leading / means the root."),
    (r"//", "has an empty part, which never matches", "Use single slashes."),
    (r"(?<!\\)\{[^{}]*,[^{}]*\}", "uses braces, which globs do not expand", "Write one glob per choice."),
    (r"^\^|(?<!\\)[$|]$|(?<!\\)\||\\\.|(^|/)\.\*\.\w|(^|/)\.\+|\]\+|\(\?", "is a regular expression",
     "Write a glob, such as *.pem or keys/**."),
    (r"\\[^*?\[\]\\!#{}|^$+~ ]|\w\\\*\*|\w\\\*\.|\\$", "has a backslash for a separator",
     "Separate folders with /."),
    (r",\s|,\*|;", "is a list in one string", "Write one glob per string."),
    (r"(?:\*\*.*){5}", "has more than four ** parts", "Simplify it."),
)  # fmt: skip
_LONGEST = 1000


def glob_mistake(pattern: str) -> tuple[str, str] | None:
    """What is wrong with the glob and what to do about it, if anything."""
    body = pattern.removeprefix("!")
    if len(body) > _LONGEST:
        return f"is longer than {_LONGEST} characters", "Shorten it."
    # Nearly every glob is this plain, and compiling the table would slow each command's start.
    if re.fullmatch(r"/?(?:(?:\*\*|(?!\.\*\.)\.?\*?\.?[\w-][\w.-]*\*?)(?:/|$)){1,4}", body, re.ASCII):
        return None if "\n" not in body else ("has stray spaces", "Remove the spaces.")
    for sign, what, remedy in _MISTAKES:
        if re.search(sign, body):
            return what, remedy
    return None if can_match(pattern) else ("can never match", "Close each [ or write it as \\[.")

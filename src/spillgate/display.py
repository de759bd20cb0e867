"""Making text from a repository fit to show: no credentials, no control characters."""

import json
import re
from collections.abc import Iterable

_LONGEST_SHOWN = 80
_MOST_CHOICES = 40
_USERINFO = r"(?<=//)\S{0,2000}@"
_QUERY = r"(?<=[\w/])\?[\w%.-]+=\S*"
_TOKEN_LIKE = r"(?=[A-Za-z+=]{0,64}\d)(?=[\d+=]{0,64}[A-Za-z])[A-Za-z\d+=]{16,}|[A-Za-z]{28,}"


def masked(text: str) -> str:
    """A setting's value without URL credentials, query strings or words that could be a token.

    A word is hidden whole, because the detectors that mask all output would not know the rest of it.
    """
    text = re.sub(_QUERY, "", re.sub(_USERINFO, "", text))
    return re.sub(r"[\w+=-]{16,}", lambda word: "***" if re.search(_TOKEN_LIKE, word[0]) else word[0], text)


def quoted(value: object) -> str:
    """A value from a file, as JSON on one short line."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, str):
        value = masked(value[:4096])
        if len(value) > _LONGEST_SHOWN:  # For the same reason, no word is cut in two.
            value = re.sub(r"[\w-]*\Z", "", value[:_LONGEST_SHOWN]) + "..."
    return printable(json.dumps(value, ensure_ascii=False, default=str))


def printable(text: str) -> str:
    """`text` with line breaks, terminal escapes and undecodable bytes spelt out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def log_safe(text: str) -> str:
    """`text` with nothing that a CI runner would take for a command."""
    return re.sub(r"(?m)^((?:[^\S\n]|\x1b\[[\d;]*m)*+):(?=:)", r"\1\\:", text).replace("##[", "##\\[")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A "did you mean" for a near miss, or else the choices, if they are few."""
    from difflib import get_close_matches

    options = list(choices)
    close = get_close_matches(word[:_LONGEST_SHOWN].lower(), options, n=1)
    if close:
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(options)}." if len(options) <= _MOST_CHOICES else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

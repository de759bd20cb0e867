"""Where an unquoted value ends, and whether it is a literal at all."""

import re

from spillgate.secrets.detectors.base import Span
from spillgate.secrets.detectors.values import CREDENTIAL_WORDS
from spillgate.secrets.memory import remembered
from spillgate.secrets.randomness import is_jumble, looks_random

_NEXT_FIELD = r"[&;,][A-Za-z_][\w.-]{1,30}=|&(?:#\d+|lt|gt|quot);|</|\]\]>|;$"
_SYNTAX = r"[(\[{<|]|->|::|=>|\?\.|\?.+:|&&|[^=]=[^=]|^[-+!=>]"
_IDENTIFIER = r"[A-Za-z_$@][\w.$]*[!?]?"
# Variables are numbered with one digit, if at all. People end passwords with a year.
_DATED_WORD = r"[A-Za-z_]+\d{2,}!?"


def literal_part(data: bytes, start: int, end: int, may_be_code: bool) -> Span:
    """The part of a run without spaces that is the value. It is empty for an expression or a variable."""
    ends_line = data[end : end + 1] in (b"", b"\n", b"\r")
    return start, start + _literal_length(data[start:end], ends_line, may_be_code)


@remembered
def _literal_length(run: bytes, ends_line: bool, may_be_code: bool) -> int:
    value = re.split(_NEXT_FIELD, run.decode("latin-1"), maxsplit=1)[0]
    if not (ends_line and is_jumble(value)):
        value = re.split(r"[,;)\]}]", value, maxsplit=1)[0].rstrip(".:")
        if re.search(_SYNTAX, value) and not is_jumble(value):
            return 0
    return 0 if may_be_code and _is_variable(value) else len(value)


def _is_variable(value: str) -> bool:
    if not re.fullmatch(_IDENTIFIER, value) or re.fullmatch(_DATED_WORD, value):
        return False
    if len(value) >= 8 and looks_random(value, wordiness=0.4):
        return False
    if re.search(r"[_.]|^\D*$|^[a-z]{1,5}\d$", value):
        return not looks_random(value)
    return re.search(CREDENTIAL_WORDS, value) is not None

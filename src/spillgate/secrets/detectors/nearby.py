"""Something shaped like a credential close to a word for one, in a syntax that nothing else knows."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal

from spillgate.secrets.detectors.base import (
    Detector,
    Span,
    compiled,
    line_before,
    text_of,
    without_grep_context,
)
from spillgate.secrets.detectors.surroundings import (
    AHEAD,
    BEHIND,
    HINT_WORDS,
    SURE_WORDS,
    Surroundings,
    is_labelled_otherwise,
)
from spillgate.secrets.detectors.values import is_credential
from spillgate.secrets.engine import Matcher, cached_matcher
from spillgate.secrets.memory import remembered
from spillgate.secrets.randomness import is_jumble, looks_random
from spillgate.secrets.vocabulary import Grade

_REACH = 130
_CHARACTER = "[A-Za-z0-9!#$%&*+/@^~_-]"
_NAME_AND_NUMBER = "[A-Z][a-z][A-Za-z]{3,}[!#$%&*@_-]?[0-9]{2}"
_MADE_UP = _NAME_AND_NUMBER + r"\d{,2}[!#$%&*@]?"
_MIXED = f"(?:[a-z][A-Z]{_CHARACTER}*[0-9]|[0-9]{_CHARACTER}*[a-z][A-Z])"
# What password rules make people choose. Little else looks like it, so it needs no word nearby.
_NUMBER_AND_BANG = "[0-9]{2}!"
_TRIGGER = f"(?i:{SURE_WORDS})[^_-](?s:.{{0,100}})(?:{_NAME_AND_NUMBER}|{_MIXED})|{_NUMBER_AND_BANG}"
_VALUE = (
    r"(?:(?<![^\s\"'`:=>,({])|(?<=\xef\xbc\x9a|\xe2\x86\x92)|(?<=\n[+-]))(?<!\w\()(?![+-])"
    rf"{_CHARACTER}{{10,100}}+=?=?(?![\w(\[=]|[.:]\w|\\(?![nr]))"
)


def _confirm(data: bytes, first: int, last: int) -> Iterator[Span]:
    offset = max(first - _REACH - BEHIND, 0)
    text = data[offset : last + _REACH + AHEAD]
    if not _telling_words().search(text):
        return
    text = without_grep_context(text)
    for run in compiled(_CHARACTER + "{10,}").finditer(text, max(first - _REACH - offset, 0)):
        if run.start() >= last - offset:
            return
        # A diff's mark is one of the characters too.
        found = compiled(_VALUE).match(text, run.start() + run[0].startswith((b"+", b"-")))
        if found and _is_meant_as_one(text, *found.span()):
            yield offset + found.start(), offset + found.end()


@cache
def _telling_words() -> Matcher:
    """A lock file has random runs on every line, and `re` would take ten times as long to pass them."""
    words = f"(?i){SURE_WORDS}|(?:^|[^a-z])(?:{HINT_WORDS})[^a-z_-]|{_NUMBER_AND_BANG}"
    return cached_matcher([(words, False)])


def _is_meant_as_one(text: bytes, start: int, end: int) -> bool:
    """The more that else could have its shape, the more a value's surroundings must say."""
    value = text_of(text, start, end)
    if is_labelled_otherwise(text, start) or (shape := _shape(value)) == "none":
        return False
    # After an escaped line break, it is left to the layer in which that is undone.
    if b"\\n" in line_before(text, start):
        return False
    around = Surroundings.of(text, start, end)
    if shape != "hex" and around.follows_a_sure_word():
        is_meant = True
    elif shape != "long" and ("_" in value or not around.stands_alone()):
        is_meant = False
    else:
        is_meant = shape == "exclaimed" or around.speak_of_a_credential(is_hex=shape == "hex")
    return is_meant and is_credential(value, Grade.SURE)


@remembered
def _shape(value: str) -> Literal["none", "hex", "exclaimed", "short", "long"]:
    """Short ones are those that a name in code or prose could pass for."""
    if re.fullmatch("[0-9a-f]{32,64}", value):
        return "hex"
    if re.fullmatch(_MADE_UP, value):
        return "exclaimed" if value.endswith("!") else "short"
    if re.match(r"[a-z]+[_-]|AAAA", value) or not is_jumble(value):  # An id, or a public key.
        return "none"
    if len(value) >= 16 and looks_random(value, wordiness=0.35):
        return "short" if re.search("[#@]", value) else "long"
    return "short" if re.search(r"\d", value) else "none"


DETECTOR = Detector("named-secret", _TRIGGER, _confirm, _REACH)
"""It also looks at each random run that has no prefix."""

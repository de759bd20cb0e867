"""Fingerprints by which the answer to a held request is known again, alone or inside another text.

A fingerprint is the last letters and digits before a sentence ends, so case, spacing and markup do not count.
"""

import json
import re
import string
from collections.abc import Iterable, Iterator
from contextlib import suppress

# About nine words. Fewer would be shared by texts that have nothing to do with each other.
_LETTERS = 40
_LETTERS_OF_SHORT_ANSWER = 20
# A longer message is mostly files.
_LONGEST_PROSE = 20_000
_SENTENCE_END = re.compile(r"[.!?。！？](?:(?<![.!?])|(?!\w))")  # noqa: RUF001
_SENTENCE_OR_LINE_END = re.compile(_SENTENCE_END.pattern.replace("[", "[\n", 1))
_NOT_LETTERS = (string.punctuation + string.whitespace).encode()
_CODE = re.compile(r"(?ms)^ *```.*?(?:^ *```|\Z)")
# Aider puts these in the assistant's mouth.
_STOCK_ANSWERS = (b"", b"ok", b"okay")
_DELEGATING_KEYS = ("prompt", "message", "task")


def of_answer(texts: Iterable[str], request_texts: Iterable[str]) -> set[str]:
    """The answer's own words. Code, and what it quotes from the request, turn up in other work too."""
    keys, own = set(), set()
    for text in texts:
        whole = _letters(text)
        length = _LETTERS if len(whole) >= _LETTERS else _LETTERS_OF_SHORT_ANSWER
        prose = _CODE.split(text) if length == _LETTERS else [text]
        endings = [end for part in prose for end in _endings(part, _SENTENCE_OR_LINE_END, length)]
        own.update(endings if length == _LETTERS else endings[-1:])
        if whole not in _STOCK_ANSWERS:
            keys.add(_key("whole", whole))
    quotable = _letters("\n".join(request_texts)) if own else b""
    return keys | {_key("ending", ending) for ending in own if ending not in quotable}


def in_message(text: str, is_assistant: bool) -> set[str]:
    ends = _SENTENCE_OR_LINE_END if len(text) <= _LONGEST_PROSE else _SENTENCE_END
    keys = {
        _key("ending", ending[-length:])
        for ending in _endings(text, ends, _LETTERS_OF_SHORT_ANSWER, _LETTERS)
        for length in (_LETTERS, _LETTERS_OF_SHORT_ANSWER)
    }
    return keys | {_key("whole", _letters(text))} if is_assistant else keys


def in_result(text: str) -> set[str]:
    """Only where sentences end, since most of a result's many lines are code."""
    return {_key("ending", ending) for ending in _endings(text, _SENTENCE_END, _LETTERS)}


def of_call(call_id: str) -> str:
    return f"call {call_id}"


def of_state(value: str) -> str:
    return f"state {value}"


def delegated(arguments: str) -> list[str]:
    """What a tool call tells another agent."""
    with suppress(ValueError, RecursionError, AttributeError):
        return [text for text in map(json.loads(arguments).get, _DELEGATING_KEYS) if isinstance(text, str)]
    return []


def _endings(text: str, end: re.Pattern[str], least: int, most: int = 0) -> Iterator[bytes]:
    ending = b""
    for part in end.split(text):
        if letters := _letters(part):
            ending = (ending + letters)[-max(least, most) :]
            if len(ending) >= least:
                yield ending


def _letters(text: str) -> bytes:
    return text.encode(errors="replace").translate(None, _NOT_LETTERS).lower()


def _key(kind: str, letters: bytes) -> str:
    return f"answer {kind} {letters.decode('latin-1')}"

"""Fingerprints by which the answer to a held request is known again, alone or inside another text.

A fingerprint is the last letters and digits before a sentence ends, so case, spacing and markup do not count.
"""

import re
import string
from collections.abc import Iterable, Iterator

from spillgate.proxy.answer import Answer
from spillgate.proxy.json_objects import as_object, decode
from spillgate.proxy.messages import Message

# About nine words. Fewer would be shared by texts that have nothing to do with each other.
_LETTERS = 40
_LETTERS_OF_SHORT_ANSWER = 20
# A longer message is mostly files.
_LONGEST_PROSE = 20_000
_SENTENCE_END = re.compile(r"[.!?。！？](?<![.!?](?=\w))")  # noqa: RUF001
_SENTENCE_OR_LINE_END = re.compile(r"[\n.!?。！？](?<![.!?](?=\w))")  # noqa: RUF001
_NOT_LETTERS = (string.punctuation + string.whitespace).encode()
_CODE = re.compile(r"(?ms)^ *```.*?(?:^ *```|\Z)")
# Aider puts these in the assistant's mouth.
_STOCK_ANSWERS = (b"", b"ok", b"okay")
_DELEGATING_KEYS = ("prompt", "message", "task")


def of_held(answer: Answer, request_texts: Iterable[str]) -> set[str]:
    """The answer's own words. Code, and what it quotes from the request, turn up in other work too."""
    keys, own = set(map(of_state, answer.issued)), set()
    for text in _texts(answer):
        whole = _letters(text)
        if whole not in _STOCK_ANSWERS:
            keys.add(_key("whole", whole))
        if len(whole) >= _LETTERS:
            own |= {end for prose in _CODE.split(text) for end in _endings(prose, _SENTENCE_OR_LINE_END)}
        elif len(whole) >= _LETTERS_OF_SHORT_ANSWER:
            own.add(whole[-_LETTERS_OF_SHORT_ANSWER:])
    quotable = _letters("\n".join(request_texts)) if own else b""
    return keys | {_key("ending", ending) for ending in own if ending not in quotable}


def of_cleared(answer: Answer) -> set[str]:
    """All that a later request could be held by for repeating it."""
    keys = {key for text in _texts(answer) for key in _in_prose(text, is_assistant=True)}
    return keys.union(map(of_state, answer.issued), (of_call(call_id) for call_id, _, _ in answer.calls))


def in_message(message: Message) -> set[str]:
    keys: set[str] = set()
    for piece in message.pieces:
        if piece.kind == "result":
            # Not at the ends of its lines, most of which are code.
            keys.update(_key("ending", ending) for ending in _endings(piece.text, _SENTENCE_END))
        elif piece.kind != "structure":
            for text in _delegated(piece.text) if piece.kind == "call" else [piece.text]:
                keys |= _in_prose(text, message.is_assistant)
    return keys


def of_call(call_id: str) -> str:
    return f"call {call_id}"


def of_state(value: str) -> str:
    return f"state {value}"


def _in_prose(text: str, is_assistant: bool) -> set[str]:
    ends = _SENTENCE_OR_LINE_END if len(text) <= _LONGEST_PROSE else _SENTENCE_END
    keys = {
        _key("ending", ending[-length:])
        for ending in _endings(text, ends, _LETTERS_OF_SHORT_ANSWER)
        for length in (_LETTERS, _LETTERS_OF_SHORT_ANSWER)
    }
    return keys | {_key("whole", _letters(text))} if is_assistant else keys


def _texts(answer: Answer) -> list[str]:
    return [*answer.texts, *(text for _, _, arguments in answer.calls for text in _delegated(arguments))]


def _delegated(arguments: str) -> list[str]:
    """What a tool call tells another agent."""
    fields = as_object(decode(arguments))
    return [text for text in map(fields.get, _DELEGATING_KEYS) if isinstance(text, str)]


def _endings(text: str, end: re.Pattern[str], least: int = _LETTERS) -> Iterator[bytes]:
    ending = b""
    for part in end.split(text):
        if letters := _letters(part):
            ending = (ending + letters)[-_LETTERS:]
            if len(ending) >= least:
                yield ending


def _letters(text: str) -> bytes:
    return text.encode(errors="replace").translate(None, _NOT_LETTERS).lower()


def _key(kind: str, letters: bytes) -> str:
    return f"answer {kind} {letters.decode('latin-1')}"

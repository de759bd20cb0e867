"""Cutting a request's JSON into its fields and messages without parsing them, since most were seen before."""

import json
import re
from typing import Any, NamedTuple

import msgspec

_HISTORY_FIELDS = ("messages", "input")
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])
_KEY = re.compile(rb'\s*[{,]\s*"(?:[^"\\]|\\.)*+"\s*:\s*')
_END = re.compile(rb"(\s*\{)?\s*\}\s*")


class Body(NamedTuple):
    fields: dict[str, memoryview]
    """All but the history."""
    messages: list[memoryview]
    history: slice | None = None
    """Where the messages stand in the bytes, between the brackets. None unless they are in one list."""

    def before_last(self, count: int, body: bytes) -> int:
        """The position after the comma that comes before the last messages. It needs `history`."""
        assert self.history
        end: int = self.history.stop
        for raw in reversed(self.messages[-count:]):
            end = body.rindex(b",", 0, body.rindex(raw, 0, end))
        return end + 1


def split(body: bytes) -> Body:
    """Raises ValueError or RecursionError unless it is one JSON object."""
    try:
        return _split(body)
    except msgspec.DecodeError:
        # msgspec refuses half of a surrogate pair, which an agent leaves when it cuts a text short.
        whole = json.dumps(parse(body), ensure_ascii=False).encode(errors="replace")
        return _split(whole)._replace(history=None)


def parse(text: bytes | memoryview) -> Any:
    """Raises ValueError or RecursionError."""
    return _STRICT.decode(str(text, "utf-8"))


def _split(body: bytes) -> Body:
    fields = {key: memoryview(raw) for key, raw in _FIELDS.decode(body).items()}
    # Of a repeated key msgspec keeps one value, and then the values do not add up to the body.
    position, lists = 0, {}
    for name, raw in fields.items():
        key = _KEY.match(body, position)
        if key is None or not body.startswith(raw, key.end()):
            raise ValueError
        position = key.end() + len(raw)
        if name in _HISTORY_FIELDS and raw[0] == ord("["):
            lists[name] = slice(key.end() + 1, position - 1)
    if not _END.fullmatch(body, position):
        raise ValueError
    messages = [memoryview(item) for name in lists for item in _ITEMS.decode(fields.pop(name))]
    return Body(fields, messages, next(iter(lists.values())) if len(lists) == 1 else None)


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers disagree about a repeated key, so the remote might act on the value that was not read."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError
    return fields


# NaN and Infinity are not JSON, and int() refuses them.
_STRICT = json.JSONDecoder(object_pairs_hook=_unambiguous, parse_constant=int)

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


def split(body: bytes) -> Body:
    """Raises ValueError or RecursionError unless it is one JSON object."""
    try:
        return _split(body)
    except msgspec.DecodeError:
        # msgspec refuses half of a surrogate pair, which an agent leaves when it cuts a text short.
        return _split(json.dumps(parse(body), ensure_ascii=False).encode(errors="replace"))


def parse(text: bytes | memoryview) -> Any:
    """Raises ValueError or RecursionError."""
    return _STRICT.decode(str(text, "utf-8"))


def _split(body: bytes) -> Body:
    fields = {key: memoryview(raw) for key, raw in _FIELDS.decode(body).items()}
    # Of a repeated key msgspec keeps one value, and then the values do not add up to the body.
    position = 0
    for raw in fields.values():
        key = _KEY.match(body, position)
        if key is None or not body.startswith(raw, key.end()):
            raise ValueError
        position = key.end() + len(raw)
    if not _END.fullmatch(body, position):
        raise ValueError
    lists = [fields.pop(key) for key in _HISTORY_FIELDS if key in fields and fields[key][0] == ord("[")]
    return Body(fields, [memoryview(item) for raw in lists for item in _ITEMS.decode(raw)])


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers disagree about a repeated key, so the remote might act on the value that was not read."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError
    return fields


# NaN and Infinity are not JSON, and int() refuses them.
_STRICT = json.JSONDecoder(object_pairs_hook=_unambiguous, parse_constant=int)

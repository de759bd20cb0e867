"""JSON from clients and lanes, which may have any shape."""

import json
from typing import Any

import msgspec

Json = dict[str, Any]


def decode(data: bytes | str) -> Any:
    """None if it is not JSON."""
    try:
        return msgspec.json.decode(data)
    except (ValueError, RecursionError):
        # msgspec refuses half of a surrogate pair, which is left when a text is cut short.
        try:
            return json.loads(data)
        except (ValueError, RecursionError):
            return None


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.dumps(value).encode()


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects_in(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def without(fields: Json, *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}

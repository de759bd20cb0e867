"""Server-sent events, as the three APIs use them."""

import re
from typing import NamedTuple

from spillgate.providers import Api
from spillgate.proxy.json_objects import Json, as_object, decode, encode

_BLANK_LINE = re.compile(rb"\n\r?\n")
_LAST_TYPES = ("message_stop", "response.completed", "response.incomplete")


class Event(NamedTuple):
    raw: bytes
    data: Json
    """Empty for a comment, and for what is not a JSON object."""
    is_done: bool = False
    """Chat's closing `data: [DONE]`."""

    @property
    def is_keep_alive(self) -> bool:
        return not self.data or self.data.get("type") in ("ping", "keepalive")

    @property
    def is_error(self) -> bool:
        return bool(self.data.get("error")) or self.data.get("type") in ("error", "response.failed")

    @property
    def is_last(self) -> bool:
        return self.is_done or self.is_error or self.data.get("type") in _LAST_TYPES


DONE = Event(b"data: [DONE]\n\n", {}, is_done=True)
KEEP_ALIVE = Event(b": keep-alive\n\n", {})


class EventSplitter:
    """Cuts a stream into whole events, whatever its chunks. Every byte is in exactly one `raw`."""

    def __init__(self) -> None:
        self.unfinished = bytearray()

    def feed(self, chunk: bytes) -> list[Event]:
        """An empty chunk is the end. A last event counts without its blank line, but not cut short."""
        if not chunk:
            last, self.unfinished = _parsed(bytes(self.unfinished)), bytearray()
            return [last] if last.data or last.is_done else []
        searched, start, events = max(len(self.unfinished) - 2, 0), 0, []
        self.unfinished += chunk
        for end in [blank.end() for blank in _BLANK_LINE.finditer(self.unfinished, searched)]:
            events.append(_parsed(bytes(self.unfinished[start:end])))
            start = end
        del self.unfinished[:start]
        return events


def event_of(api: Api | None, data: Json) -> Event:
    name = b"" if api == "chat" else b"event: %s\n" % data["type"].encode()
    return Event(b"%sdata: %s\n\n" % (name, encode(data)), data)


def error_event(api: Api | None, error: Json) -> Event:
    """What makes this API's clients raise the error."""
    if api == "responses":
        response = {"status": "failed", "error": error}
        return event_of(api, {"type": "response.failed", "response": response, "error": error})
    return event_of(api, {"type": "error", "error": error})


def _parsed(raw: bytes) -> Event:
    lines = raw.removeprefix(b"\xef\xbb\xbf").splitlines()
    text = b"\n".join(line[5:] for line in lines if line.startswith(b"data:")).strip()
    if text == b"[DONE]":
        return Event(raw, {}, is_done=True)
    data = as_object(decode(text)) if text else {}
    names = [line[6:].strip().decode(errors="replace") for line in lines if line.startswith(b"event:")]
    if names and "type" not in data:
        data = data | {"type": names[-1]}
    return Event(raw, data)

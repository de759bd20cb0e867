"""Watching a reply go by: did it end as it should, and what state did it hand out?"""

import json
import re

from spillgate.proxy.endpoints import Dialect
from spillgate.proxy.refusal import error_body

_LONGEST_LINE = 8_000_000
# Generated text cannot match these, since its quotes and line breaks are escaped.
_ENDS = {
    "chat": re.compile(rb'(?m)^data: ?\[DONE\]|"finish_reason": ?"\w|^data: ?\{ ?"error"'),
    "messages": re.compile(rb'(?m)(^event: ?|"type": ?")(message_stop|error)\b'),
    "responses": re.compile(rb'(?m)(^event: ?|"type": ?")(response\.(completed|incomplete|failed)|error)\b'),
}
_STATE = re.compile(rb'"(?:id|file_id|signature|encrypted_content|data)": ?("(?:[^"\\\n]|\\.)++")')


class ReplyWatcher:
    def __init__(self, dialect: Dialect | None, is_event_stream: bool, notes_state: bool) -> None:
        self._dialect = dialect
        self._is_event_stream = is_event_stream
        self._end = _ENDS[dialect] if dialect and is_event_stream else None
        self._notes_state = notes_state and dialect in ("messages", "responses")
        self._line = b""
        self.saw_last_event = False

    @property
    def is_complete(self) -> bool:
        return self.saw_last_event or self._end is None

    def feed(self, chunk: bytes) -> set[str]:
        """The state that this chunk hands out."""
        if self.is_complete and not self._notes_state:
            return set()
        text = self._line + chunk
        self._line = text.rpartition(b"\n")[2][-_LONGEST_LINE:]
        if self._end and self._end.search(text):
            self.saw_last_event = True
        return set(filter(None, map(_decoded, _STATE.findall(text)))) if self._notes_state else set()

    def error_event(self, message: str) -> bytes:
        """What makes this dialect's clients raise an error."""
        if not self._is_event_stream:
            return b""
        name, data = "event: error\n", error_body("api_error", message)
        if self._dialect == "responses":
            error = json.loads(data)["error"]
            failure = {"type": "response.failed", "response": {"status": "failed", "error": error}}
            name, data = "event: response.failed\n", json.dumps(failure | {"error": error})
        # The blank line closes an event that was cut short.
        return f"\n\n{'' if self._dialect == 'chat' else name}data: {data}\n\n".encode()


def _decoded(literal: bytes) -> str | None:
    try:
        return str(json.loads(literal))
    except ValueError:
        return None

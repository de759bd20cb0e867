"""The start of a lane's reply: enough of it to tell an answer from an error."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import aiohttp

from spillgate.proxy.endpoints import Endpoint
from spillgate.proxy.events import Event, EventSplitter
from spillgate.proxy.incoming import MAX_BODY_BYTES
from spillgate.proxy.json_objects import Json, as_object, decode
from spillgate.proxy.lane_errors import LaneError, LaneFault
from spillgate.proxy.outgoing.body import Outgoing

TRANSPORT_ERRORS = (aiohttp.ClientError, TimeoutError)
# OpenAI opens a Responses stream with these, and only then reports a rate limit or no credit.
_OPENING_TYPES = ("response.created", "response.in_progress", "response.queued")
_AFTER_OPENING_S = 1


class LaneFailed(Exception):
    """The client has not been sent a byte yet."""

    def __init__(self, fault: LaneFault) -> None:
        self.fault = fault


class LaneReply:
    """Either `body` holds all of it, or `batches` gives it piece by piece."""

    def __init__(self, response: aiohttp.ClientResponse, outgoing: Outgoing) -> None:
        self.response = response
        self.outgoing = outgoing
        self.body: bytes | None = None
        self.data: Json = {}
        self._events: list[Event] = []
        self.error: LaneError | None = None
        self.late_error: LaneError | None = None
        """One that came after the answer had begun."""
        self.is_event_stream = self.was_cut = False
        self._splitter = EventSplitter()

    async def begin(self, endpoint: Endpoint, streams: bool) -> None:
        response = self.response
        # A client would follow a redirect with the whole request, to wherever it points.
        if 300 <= response.status < 400:
            raise LaneFailed(LaneFault(f"status {response.status}", lasts=True))
        kind = response.content_type
        self.is_event_stream = response.ok and (
            kind == "text/event-stream" or (streams and endpoint.api is not None and "json" not in kind)
        )
        if self.is_event_stream:
            await self._begin_stream()
        elif endpoint.api or not response.ok:
            await self._read_whole()
        else:
            self._events = await self._more() or []

    async def batches(self) -> AsyncIterator[list[Event]]:
        """The events as they arrive, from the first. A broken connection ends them, and sets `was_cut`."""
        yield self._events
        try:
            while (events := await self._more()) is not None:
                yield events
        except TRANSPORT_ERRORS:
            self.was_cut = True

    async def _more(self) -> list[Event] | None:
        """None at the end. What is no stream of events comes as one event for each chunk."""
        chunk = await self.response.content.readany()
        if not self.is_event_stream:
            return [Event(chunk, {})] if chunk else None
        events = self._splitter.feed(chunk)
        if len(self._splitter.unfinished) > MAX_BODY_BYTES:
            raise aiohttp.ClientPayloadError
        for event in events:
            if event.is_error:
                self.late_error = LaneError.of_event(event.data)
        return events if chunk or events else None

    async def _begin_stream(self) -> None:
        while all(event.is_keep_alive for event in self._events):
            if (events := await self._more()) is None:
                raise LaneFailed(LaneFault("an empty reply"))
            self._events = events
        if self._is_only_opened():
            with suppress(TimeoutError):
                async with asyncio.timeout(_AFTER_OPENING_S):
                    while self._is_only_opened() and (events := await self._more()) is not None:
                        self._events += events
        first = next((event for event in self._events if not _says_nothing(event)), None)
        if first and first.is_error:
            self.error, self.late_error = LaneError.of_event(first.data), None

    def _is_only_opened(self) -> bool:
        return all(event.is_keep_alive or event.data.get("type") in _OPENING_TYPES for event in self._events)

    async def _read_whole(self) -> None:
        response, body = self.response, bytearray()
        while chunk := await response.content.readany():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise LaneFailed(LaneFault("a reply past the size limit"))
        self.body = bytes(body)
        if not response.ok:
            self.error = LaneError.of_reply(response.status, self.body, response.headers)
            return
        # DeepSeek and OpenRouter keep a connection alive with blanks, and may end it with an error.
        if not body.strip():
            raise LaneFailed(LaneFault("an empty reply"))
        self.data = as_object(decode(self.body))
        if not self.data and response.content_type == "text/html":
            raise LaneFailed(LaneFault("a web page in place of an answer"))
        if self.data.get("error"):
            self.error = LaneError.of_event(self.data)


def _says_nothing(event: Event) -> bool:
    return event.is_keep_alive or event.data.get("type") in (*_OPENING_TYPES, "message_start")

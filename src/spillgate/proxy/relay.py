"""Carrying one reply back to the client, as it comes."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
from aiohttp import web

from spillgate.proxy.contents import Contents
from spillgate.proxy.incoming import MAX_BODY_BYTES, Incoming
from spillgate.proxy.refusal import Refusal
from spillgate.proxy.replies import ReplyWatcher
from spillgate.proxy.upstream import Upstream
from spillgate.state.conversations import Conversations
from spillgate.state.records import Decision, Outcome

CLIENT_LEFT = 499
_GIVE_UP_CHECK_S = 0.5
# Any other error from the remote is about the remote, not about the request.
_REQUEST_AT_FAULT = (400, 413, 422)
_DROPPED_HEADERS = re.compile(
    r"(?i)connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|content-(length|encoding)"
    r"|set-cookie|location|alt-svc|access-control-.*|x-spillgate-.*"
)
_UPSTREAM_ERRORS = (aiohttp.ClientError, TimeoutError)


class LaneFailed(Refusal):
    """The client has not been sent a byte yet."""

    def __init__(self, lane: str, cause: str) -> None:
        super().__init__(502, f"the {lane} lane failed: {cause}")


class Relay:
    """One request's way out and back, and what came of it."""

    def __init__(self, client: web.BaseRequest, request: Incoming, conversations: Conversations) -> None:
        self._client = client
        self.request = request
        self._conversations = conversations
        self._started = time.perf_counter()
        self._first_byte_ms: float | None = None
        self._status = CLIENT_LEFT
        self._has_ended = False
        self.lane = "refuse"
        self.notes: list[str] = []
        self.marks: dict[str, str] = {}

    async def carry(
        self, upstream: Upstream, contents: Contents, give_up: Callable[[], bool] | None = None
    ) -> web.StreamResponse:
        """`give_up` is for when another lane could stand in. It is asked until the first byte comes."""
        self.lane = upstream.lane
        try:
            async with AsyncExitStack() as connection:
                async with _until(give_up):
                    reply = await connection.enter_async_context(await upstream.send(self.request, contents))
                    self._check_status(reply.status, has_stand_in=give_up is not None)
                    is_whole = reply.content_length is not None and reply.content_length <= MAX_BODY_BYTES
                    first = await (reply.read() if is_whole else reply.content.readany())
                if not first and reply.status == 200 and self.request.endpoint.dialect:
                    raise LaneFailed(self.lane, "an empty reply")
                return await self._pass_on(reply, first, is_whole)
        except _UPSTREAM_ERRORS as error:
            cause = "time-out" if isinstance(error, TimeoutError) else "no reply"
            raise LaneFailed(self.lane, cause) from None

    def refuse(self, refusal: Refusal) -> web.StreamResponse:
        if not isinstance(refusal, LaneFailed):
            self.lane = "refuse"
        self.notes.append(str(refusal))
        self._has_ended = True
        return self._marked(refusal.response())

    def outcome(self, decision: Decision) -> Outcome:
        notes = self.notes if self._has_ended else [*self.notes, "the client left, or the router stopped"]
        return Outcome(
            id=decision.id,
            event="request",
            lane=self.lane,
            status=self._status,
            first_byte_ms=self._first_byte_ms,
            total_ms=self._elapsed_ms(),
            note="; ".join(notes) or None,
        )

    def _check_status(self, status: int, has_stand_in: bool) -> None:
        # A client would follow a redirect with the whole request, to wherever it points.
        is_redirect = 300 <= status < 400
        # Such a reply may quote the remote's key.
        rejects_key = self.lane == "remote" and status in (401, 403)
        is_lanes_fault = status >= 400 and status not in _REQUEST_AT_FAULT
        if is_redirect or rejects_key or (has_stand_in and is_lanes_fault):
            raise LaneFailed(self.lane, f"status {status}")

    async def _pass_on(
        self, reply: aiohttp.ClientResponse, first: bytes, is_whole: bool
    ) -> web.StreamResponse:
        is_event_stream = reply.ok and reply.content_type == "text/event-stream"
        watcher = ReplyWatcher(self.request.endpoint.dialect, is_event_stream, self.lane == "remote")
        headers = [
            (name, value) for name, value in reply.headers.items() if not _DROPPED_HEADERS.fullmatch(name)
        ]
        self._first_byte_ms = self._elapsed_ms()
        response = self._marked(web.StreamResponse(status=reply.status, headers=headers))
        if is_whole and not is_event_stream:
            response.content_length = len(first)
        try:
            await response.prepare(self._client)
            if not await self._stream(reply, response, watcher, first):
                self.notes.append(f"the {self.lane} lane broke off in mid-reply")
                await response.write(watcher.error_event(self.notes[-1]))
                self._hang_up()
            self._has_ended = True
        except ConnectionError:
            self._hang_up()
        return response

    async def _stream(
        self, reply: aiohttp.ClientResponse, response: web.StreamResponse, watcher: ReplyWatcher, chunk: bytes
    ) -> bool:
        """Whether the reply came to its proper end."""
        while chunk:
            await self._watch(watcher, chunk)
            await response.write(chunk)
            # Clients hang up as soon as they have the last event.
            self._has_ended = watcher.saw_last_event
            try:
                chunk = await reply.content.readany()
            except _UPSTREAM_ERRORS:
                return watcher.saw_last_event
        return watcher.is_complete

    async def _watch(self, watcher: ReplyWatcher, chunk: bytes) -> None:
        # Before the client has the state, or its next request could come first.
        if state := watcher.feed(chunk):
            await asyncio.to_thread(self._conversations.note_remote_state, state)

    def _hang_up(self) -> None:
        """Without the closing chunk, because a clean end looks like success."""
        if self._client.transport:
            self._client.transport.close()

    def _marked(self, response: web.StreamResponse) -> web.StreamResponse:
        self._status = response.status
        response.headers.update(self.marks | {"x-spillgate-lane": self.lane})
        return response

    def _elapsed_ms(self) -> float:
        return round((time.perf_counter() - self._started) * 1000, 1)


@asynccontextmanager
async def _until(give_up: Callable[[], bool] | None) -> AsyncIterator[None]:
    """Raises TimeoutError once `give_up` says so."""

    async def watch(deadline: asyncio.Timeout) -> None:
        while give_up:
            await asyncio.sleep(_GIVE_UP_CHECK_S)
            if give_up():
                deadline.reschedule(0)
                return

    async with asyncio.timeout(None) as deadline:
        watching = asyncio.create_task(watch(deadline))
        try:
            yield
        finally:
            watching.cancel()

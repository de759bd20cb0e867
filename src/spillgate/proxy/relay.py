"""Carrying one reply back to the client as it comes, and keeping track of what came of the request."""

import re
import time

from aiohttp import web

from spillgate.proxy.answer import Answer
from spillgate.proxy.answer_record import AnswerRecord
from spillgate.proxy.events import KEEP_ALIVE, Event, error_event
from spillgate.proxy.incoming import Incoming
from spillgate.proxy.json_objects import as_object, decode, encode
from spillgate.proxy.lane_client import LaneClient
from spillgate.proxy.lane_errors import LaneFault
from spillgate.proxy.lane_reply import LaneFailed, LaneReply
from spillgate.proxy.refusal import Refusal, error_body
from spillgate.state.records import Decision, Outcome

CLIENT_LEFT = 499
_KEEP_ALIVE_S = 5
_DROPPED_HEADERS = re.compile(
    r"(?i)connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|content-(length|encoding)"
    r"|set-cookie|location|alt-svc|access-control-.*|x-spillgate-.*"
)


class Relay:
    def __init__(self, client: web.BaseRequest, request: Incoming) -> None:
        self._client = client
        self.request = request
        self._started = self._last_written = time.perf_counter()
        self._first_byte_ms: float | None = None
        self._status = CLIENT_LEFT
        self._has_ended = False
        self.lane = "refuse"
        self.reason: str | None = None
        """Why the request went elsewhere than its decision said."""
        self.notes: list[str] = []
        self.answer: Answer | None = None
        self.decision: Decision

    async def pass_on(self, lane: LaneClient, reply: LaneReply, record: AnswerRecord) -> web.StreamResponse:
        headers = [
            (name, lane.masked(value.encode(errors="replace"), is_error=True).decode())
            for name, value in reply.response.headers.items()
            if not _DROPPED_HEADERS.fullmatch(name)
        ]
        response = web.StreamResponse(status=reply.response.status, headers=headers)
        if reply.body is not None:
            body = lane.masked(_whole_body(reply, record.answer), is_error=reply.error is not None)
            response.content_length = len(body)
        if reply.outgoing.translation:
            response.content_type = "text/event-stream" if reply.is_event_stream else "application/json"
        self.answer = record.answer
        self._first_byte_ms = self._elapsed_ms()
        try:
            if reply.body is not None:
                await record.close()
            await self._marked(response).prepare(self._client)
            if reply.body is not None:
                await response.write(body)
            elif not await self._stream(lane, reply, response, record):
                await self._break_off(response, reply.is_event_stream)
            self._has_ended = True
        except ConnectionError:
            self._hang_up()
        return response

    def respond(self, response: web.StreamResponse) -> web.StreamResponse:
        """With a reply of the router's own."""
        self._has_ended = True
        return self._marked(response)

    def refuse(self, refusal: Refusal, lane: str = "refuse") -> web.StreamResponse:
        self.lane = lane
        self.notes.append(str(refusal))
        return self.respond(refusal.response())

    def outcome(self) -> Outcome:
        notes = self.notes if self._has_ended else [*self.notes, "the client left, or the router stopped"]
        return Outcome(
            id=self.decision.id,
            event="request",
            lane=self.lane,
            status=self._status,
            first_byte_ms=self._first_byte_ms,
            total_ms=self._elapsed_ms(),
            input_tokens=self.answer.input_tokens if self.answer else None,
            output_tokens=self.answer.output_tokens if self.answer else None,
            reason=self.reason,
            note="; ".join(notes) or None,
        )

    async def _stream(
        self, lane: LaneClient, reply: LaneReply, response: web.StreamResponse, record: AnswerRecord
    ) -> bool:
        """Whether the reply came to its proper end."""
        batches = reply.batches()
        if reply.outgoing.translation:
            batches = reply.outgoing.translation.stream().of(batches)
        try:
            async for events in batches:
                for event in events:
                    record.answer.read(event.data)
                if is_last := any(event.is_last for event in events):
                    await record.close()
                elif record.answer.has_finished:
                    await record.note_content()
                await self._write(lane, response, events, reply)
                # Clients hang up as soon as they have the last event.
                self._has_ended |= is_last
        except ConnectionError:
            raise
        except Exception:
            # An event that cannot be translated ends the stream as a cut does.
            return False
        names_its_end = reply.is_event_stream and self.request.endpoint.api is not None
        return self._has_ended or record.answer.has_finished or not (names_its_end or reply.was_cut)

    async def _write(
        self, lane: LaneClient, response: web.StreamResponse, events: list[Event], reply: LaneReply
    ) -> None:
        if reply.outgoing.hides_usage:
            events = [event for event in events if event.data.get("choices") or not event.data.get("usage")]
        now = time.perf_counter()
        if not events and reply.outgoing.translation and now - self._last_written > _KEEP_ALIVE_S:
            events = [KEEP_ALIVE]
        if events:
            self._last_written = now
            await response.write(b"".join(lane.masked(event.raw, event.is_error) for event in events))

    async def _break_off(self, response: web.StreamResponse, is_event_stream: bool) -> None:
        self.notes.append(f"the {self.lane} lane broke off in mid-reply")
        if is_event_stream:
            error = as_object(decode(error_body("api_error", self.notes[-1])))["error"]
            await response.write(error_event(self.request.endpoint.api, error).raw)
        self._hang_up()

    def _hang_up(self) -> None:
        """Without the closing chunk, because a clean end looks like success."""
        if self._client.transport:
            self._client.transport.close()

    def _marked(self, response: web.StreamResponse) -> web.StreamResponse:
        self._status = response.status
        response.headers["x-spillgate-lane"] = self.lane
        response.headers["x-spillgate-reason"] = self.reason or self.decision.reason
        response.headers["x-spillgate-id"] = self.decision.id
        return response

    def _elapsed_ms(self) -> float:
        return round((time.perf_counter() - self._started) * 1000, 1)


def _whole_body(reply: LaneReply, answer: Answer) -> bytes:
    translation = reply.outgoing.translation
    if translation is None:
        answer.read(reply.data)
        return reply.body or b""
    if reply.error:
        return encode({"type": "error", "error": reply.error.for_any_client()})
    try:
        data = translation.reply(reply.data)
    except Exception:
        raise LaneFailed(LaneFault("a reply that is not in its API")) from None
    answer.read(data)
    return encode(data)

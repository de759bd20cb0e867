"""A stream in the client's API.

llm-rosetta reads the lane's events and writes the client's. Between the two, this puts them in the one
order that its writers get right: a start, one block at a time, usage, a finish reason, an end.
"""

from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

from spillgate.providers import Api
from spillgate.proxy.events import DONE, Event, error_event, event_of
from spillgate.proxy.json_objects import Json, as_object, objects_in
from spillgate.proxy.lane_errors import LaneError
from spillgate.proxy.translation import reply
from spillgate.proxy.translation.converters import CONVERTERS
from spillgate.proxy.translation.tools import Tools, item_id


@dataclass
class _Call:
    id: str
    name: str
    index: int | None
    arguments: str = ""


class StreamTranslation:
    """Text and reasoning pass at once. Tool calls pass when whole, since Chat may interleave their pieces."""

    def __init__(self, lane: Api, client: Api, tools: Tools) -> None:
        self._lane, self._client, self._tools = lane, client, tools
        self._reading = CONVERTERS[lane].create_stream_context()
        self._writing = CONVERTERS[client].create_stream_context()
        self._calls: list[_Call] = []
        self._items: list[Json] = []
        self._usage: Json = {}
        self._reason: str | None = None
        self._block: str | None = None
        self._blocks = 0
        self._has_started = self._has_text = self._has_ended = False

    async def of(self, batches: AsyncIterator[list[Event]]) -> AsyncIterator[list[Event]]:
        async for events in batches:
            yield [translated for event in events for translated in self._feed(event)]
        yield self._end()

    def _feed(self, event: Event) -> list[Event]:
        if self._has_ended:
            return []
        if event.is_error:
            self._has_ended = True
            return [error_event(self._client, LaneError.of_event(event.data).for_any_client())]
        events = [] if event.is_keep_alive else self._written(self._read(event.data))
        if event.is_last:
            self._reason = self._reason or "stop"
            events += self._end()
        return events

    def _end(self) -> list[Event]:
        """Nothing, if the lane did not finish its answer."""
        if self._has_ended or self._reason is None:
            return []
        self._has_ended = True
        return self._written(self._ending(self._reason)) + [DONE] * (self._client == "chat")

    def _read(self, data: Json) -> Iterator[Json]:
        read = CONVERTERS[self._lane].stream_response_from_provider
        for step in read(reply.in_usual_spelling(self._lane, data), self._reading):
            kind = step["type"]
            if kind in ("text_delta", "refusal_delta"):
                self._has_text = True
                yield from self._text(step.get("text") or step.get("refusal"))
            elif kind == "reasoning_delta":
                yield from self._reasoning(step)
            elif kind in ("tool_call_start", "tool_call_delta"):
                self._gather_call(step)
            elif kind == "usage":
                self._usage |= {name: count for name, count in step["usage"].items() if count}
            elif kind == "finish":
                self._reason = step["finish_reason"]["reason"]
            elif kind == "stream_start":
                yield from self._start()
        if data.get("type") == "response.output_item.done":
            self._items.append(data["item"])
        elif output := objects_in(as_object(data.get("response")).get("output")):
            self._items = output

    def _missed(self) -> Iterator[Json]:
        """Some Responses servers give a text or a call only in the finished item."""
        for item in self._items:
            if item.get("type") == "function_call":
                call = next((call for call in self._calls if call.id == item["call_id"]), None)
                if call is None:
                    self._calls.append(call := _Call(item["call_id"], item["name"], None))
                call.arguments = item.get("arguments") or call.arguments
            elif item.get("type") == "message" and not self._has_text:
                for part in objects_in(item.get("content")):
                    yield from self._text(part.get("text") or part.get("refusal"))

    def _text(self, text: str | None) -> Iterator[Json]:
        if text:
            yield from self._in_block("text", {"type": "text_delta", "text": text})

    def _start(self) -> Iterator[Json]:
        if not self._has_started:
            self._has_started = True
            model, created = self._reading.model or "unknown", self._reading.created
            yield {"type": "stream_start", "response_id": reply.new_id(), "model": model, "created": created}

    def _reasoning(self, step: Json) -> Iterator[Json]:
        if step["reasoning"]:
            yield from self._in_block("thinking", {"type": "reasoning_delta", "reasoning": step["reasoning"]})
        seal = step.get("signature") or step.get("encrypted_content")
        if not seal or self._client == "chat":
            return
        sealing: Json = {"type": "reasoning_delta", "reasoning": ""}
        if self._client == "messages":
            own_id = as_object(step.get("provider_metadata")).get("responses_reasoning_id")
            sealing["signature"] = reply.signature_for(own_id, seal)
        else:
            own = {"responses_reasoning_id": f"rs_{reply.new_id()}"}
            sealing |= {"encrypted_content": seal, "provider_metadata": own}
        yield from self._in_block("thinking", sealing)
        yield from self._close_block()

    def _gather_call(self, step: Json) -> None:
        call_id, index = step["tool_call_id"], step.get("tool_call_index")
        if step["type"] == "tool_call_start":
            # Some servers repeat the id with every piece.
            if not any((call.id, call.index) == (call_id, index) for call in self._calls):
                self._calls.append(_Call(call_id, step["tool_name"], index))
            return
        with_index = [call for call in self._calls if call.index == index]
        for call in (with_index or self._calls)[-1:]:
            call.arguments += step["arguments_delta"]

    def _ending(self, reason: str) -> Iterator[Json]:
        yield from self._start()
        yield from self._missed()
        for index, call in enumerate(self._calls):
            is_free_text = self._tools.is_free_text(call.name)
            arguments = self._tools.free_text_of(call.arguments) if is_free_text else call.arguments or "{}"
            own = {"tool_call_id": call.id, "tool_call_index": index}
            start = own | {"type": "tool_call_start", "tool_name": self._tools.name_for_client(call.name)}
            yield from self._close_block()
            yield from self._in_block(
                "tool_use", start | {"tool_type": "custom" if is_free_text else "function"}
            )
            yield own | {"type": "tool_call_delta", "arguments_delta": arguments}
        yield from self._close_block()
        yield {"type": "usage", "usage": reply.usage_for(self._lane, self._client, self._usage)}
        yield {"type": "finish", "finish_reason": {"reason": reply.finish_reason(reason, bool(self._calls))}}
        yield {"type": "stream_end"}

    def _in_block(self, block: str, step: Json) -> Iterator[Json]:
        """Only Messages has blocks."""
        yield from self._start()
        if self._client == "messages" and self._block != block:
            yield from self._close_block()
            self._block = block
            yield {"type": "content_block_start", "block_index": self._blocks, "block_type": block}
        yield step

    def _close_block(self) -> Iterator[Json]:
        if self._block:
            yield {"type": "content_block_end", "block_index": self._blocks}
            self._block, self._blocks = None, self._blocks + 1

    def _written(self, steps: Iterator[Json]) -> list[Event]:
        events = []
        for step in steps:
            written = CONVERTERS[self._client].stream_response_to_provider(step, self._writing)
            for data in filter(None, written if isinstance(written, list) else [written]):
                events.append(event_of(self._client, self._completed(data)))
        return events

    def _completed(self, data: Json) -> Json:
        """With what clients need and llm-rosetta leaves out."""
        if as_object(data.get("content_block")).get("type") == "thinking":
            data["content_block"]["signature"] = ""
        if self._client != "responses":
            return data
        if "item" in data:
            data["item"] = self._tools.for_client(data["item"])
        if "call" in data["type"]:
            data["item_id"] = item_id("ctc_" if "custom" in data["type"] else "fc_", data["item_id"])
        if response := data.get("response"):
            output = list(map(self._tools.for_client, response["output"]))
            data["response"] = reply.RESPONSE_DEFAULTS | response | {"output": output}
        return data

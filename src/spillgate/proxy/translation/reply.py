"""A whole reply in the client's API, and what a streamed one shares with it."""

import os

from spillgate.providers import Api
from spillgate.proxy.answer import completion_tokens
from spillgate.proxy.json_objects import Json, as_object, encode, objects_in, without
from spillgate.proxy.translation.converters import CONVERTERS
from spillgate.proxy.translation.history import SEAL_SEPARATOR
from spillgate.proxy.translation.tools import Tools


def whole_reply(lane: Api, client: Api, body: Json, tools: Tools) -> Json:
    """Raises ValueError if the body is not a reply in the lane's API."""
    if not isinstance(
        body.get({"chat": "choices", "messages": "content", "responses": "output"}[lane]), list
    ):
        raise ValueError
    neutral = CONVERTERS[lane].response_from_provider(in_usual_spelling(lane, body))
    reason = "length" if body.get("status") == "incomplete" else "stop"
    nothing = {"finish_reason": {"reason": reason}, "message": {"content": []}}
    choice: Json = next(iter(neutral["choices"]), nothing)
    parts = [part for each in choice["message"]["content"] if (part := _part(each, lane, client, tools))]
    reason = finish_reason(choice["finish_reason"]["reason"], any(p["type"] == "tool_call" for p in parts))
    message = {"role": "assistant", "content": parts}
    neutral["choices"] = [{"index": 0, "message": message, "finish_reason": {"reason": reason}}]
    neutral |= {"id": new_id(), "usage": usage_for(lane, client, neutral.get("usage", {}))}
    reply: Json = CONVERTERS[client].response_to_provider(neutral)
    if client == "responses":
        # llm-rosetta puts the text after the calls.
        output = sorted(reply["output"], key=lambda item: "call_id" in item)
        reply |= RESPONSE_DEFAULTS | {"output": list(map(tools.for_client, output))}
    return reply


RESPONSE_DEFAULTS: Json = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
"""The openai SDK declares these as required."""


def new_id() -> str:
    """Item ids are made from a reply's, and some servers give every reply the same one, or none."""
    return os.urandom(12).hex()


def finish_reason(reason: str, has_calls: bool) -> str:
    """Gemini and the Responses API say `stop` after tool calls."""
    return "tool_calls" if has_calls and reason == "stop" else reason


def usage_for(lane: Api, client: Api, usage: Json) -> Json:
    """Messages counts cached input apart from the rest, and the other two within it."""
    counts = {name: count for name, count in usage.items() if type(count) is int}
    if lane == "chat":
        counts["completion_tokens"] = completion_tokens(counts)
    cached = counts.get("cache_read_tokens", 0) + counts.get("cache_creation_tokens", 0)
    prompt = max(counts.get("prompt_tokens", 0) + cached * ((lane == "messages") - (client == "messages")), 0)
    return counts | {"prompt_tokens": prompt, "total_tokens": prompt + counts.get("completion_tokens", 0)}


def in_usual_spelling(lane: Api, data: Json) -> Json:
    """A reply or an event, with what some servers spell differently put as llm-rosetta reads it."""
    if lane == "chat":
        return data | {"choices": list(map(_usual_choice, objects_in(data.get("choices"))))}
    if lane == "responses":
        if data.get("type") in _SAME_EVENTS:
            return data | {"type": _SAME_EVENTS[data["type"]]}
        if "output" in data:
            return data | {"output": list(map(_usual_item, objects_in(data["output"])))}
    if data.get("stop_reason") == "model_context_window_exceeded":
        return data | {"stop_reason": "max_tokens"}
    if data.get("type") == "message_delta":
        return data | {"delta": in_usual_spelling(lane, data["delta"])}
    return data


# How Mistral, OpenRouter and DeepSeek end an answer that failed.
_FAILED = ("error", "insufficient_system_resource")
_SAME_EVENTS = {
    "response.incomplete": "response.completed",
    "response.reasoning_text.delta": "response.reasoning_summary_text.delta",
}


def _usual_item(item: Json) -> Json:
    if item.get("type") != "reasoning" or item.get("summary"):
        return item
    return item | {"summary": [part | {"type": "summary_text"} for part in objects_in(item.get("content"))]}


def _usual_choice(choice: Json) -> Json:
    """vLLM, Groq and OpenRouter write `reasoning`. Mistral may give the content in parts."""
    if choice.get("finish_reason") in _FAILED:
        raise ValueError
    key = "message" if "message" in choice else "delta"
    said: Json = {"role": "assistant"} | as_object(choice.get(key))
    said["reasoning_content"] = said.get("reasoning_content") or said.get("reasoning") or None
    said["tool_calls"] = list(map(_usual_call, objects_in(said.get("tool_calls"))))
    if isinstance(said.get("content"), list):
        said["content"] = "".join(part.get("text", "") for part in said["content"])
    return choice | {key: said}


def _usual_call(call: Json) -> Json:
    """Gemini may give a call no id, and TGI gives its arguments as an object."""
    function = as_object(call.get("function"))
    if isinstance(function.get("arguments"), dict):
        call = call | {"function": function | {"arguments": encode(function["arguments"]).decode()}}
    return call | {"id": f"call_{new_id()}"} if function.get("name") and not call.get("id") else call


def signature_for(item_id: object, encrypted: str) -> str:
    return f"{item_id}{SEAL_SEPARATOR}{encrypted}"


def _part(part: Json, lane: Api, client: Api, tools: Tools) -> Json | None:
    item_id = as_object(part.get("provider_metadata")).get("responses_reasoning_id")
    part = without(part, "provider_metadata")
    if part["type"] == "tool_call":
        if tools.is_free_text(part["tool_name"]):
            text = tools.free_text_of(encode(part["tool_input"]).decode())
            part |= {"tool_type": "custom", "tool_input": {"input": text}}
        return part | {"tool_name": tools.name_for_client(part["tool_name"])}
    if part["type"] == "refusal" and client == "messages":
        return {"type": "text", "text": part["refusal"]}
    if part["type"] != "reasoning":
        return part
    seal = part.get("signature") or ""
    signature = signature_for(item_id, seal) if seal and lane == "responses" else seal
    return part | {"signature": signature} if part.get("reasoning") or seal else None

"""An answer in each API: whole, and as the events of a stream.

A remote seals its reasoning, as the providers do. The local lane does not, like llama.cpp.
"""

import base64
import hashlib
import json

INPUT_TOKENS, OUTPUT_TOKENS = 1200, 30


def seal(text):
    return base64.b64encode(hashlib.shake_256(text.encode()).digest(180)).decode()


def _id(prefix, answer, is_remote):
    return prefix + hashlib.sha256(f"{prefix}{answer.step}{is_remote}".encode()).hexdigest()[:24]


def _call_id(prefix, answer, is_remote):
    # Kimi's models write ids like this one, which Anthropic does not accept.
    return _id(prefix, answer, True) if is_remote else f"functions.{answer.call[0]}:{answer.step}"


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def chat(answer, request, is_remote):
    message = {"role": "assistant", "content": answer.text}
    deltas = [{"role": "assistant", "content": None}]
    if answer.thought:
        message["reasoning_content"] = answer.thought
        deltas += [{"reasoning_content": half} for half in _halves(answer.thought)]
    deltas += [{"content": half} for half in _halves(answer.text)]
    if answer.call:
        name, arguments = answer.call[0], json.dumps(answer.call[1])
        call = {"id": _call_id("call_", answer, is_remote), "type": "function"}
        message["tool_calls"] = [call | {"function": {"name": name, "arguments": arguments}}]
        parts = [call | {"function": {"name": name, "arguments": ""}}]
        parts += [{"function": {"arguments": half}} for half in _halves(arguments)]
        deltas += [{"tool_calls": [{"index": 0} | part]} for part in parts]
    end = {"index": 0, "finish_reason": "tool_calls" if answer.call else "stop"}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    head = {"id": _id("chatcmpl-", answer, is_remote), "created": 1, "model": request["model"]}
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks.append({"choices": [end | {"delta": {}}]})
    if (request.get("stream_options") or {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    whole = head | {"object": "chat.completion", "choices": [end | {"message": message}], "usage": usage}
    return whole, [head | {"object": "chat.completion.chunk"} | chunk for chunk in chunks]


def messages(answer, request, is_remote):
    # Each block: whole, as it starts, and its deltas.
    blocks = []
    if answer.thought:
        signature = seal(answer.thought) if is_remote else ""
        deltas = [{"type": "thinking_delta", "thinking": half} for half in _halves(answer.thought)]
        deltas.append({"type": "signature_delta", "signature": signature})
        block = {"type": "thinking", "thinking": answer.thought, "signature": signature}
        blocks.append((block, {"thinking": "", "signature": ""}, deltas))
    deltas = [{"type": "text_delta", "text": half} for half in _halves(answer.text)]
    blocks.append(({"type": "text", "text": answer.text}, {"text": ""}, deltas))
    if answer.call:
        name, arguments = answer.call
        block = {"type": "tool_use", "id": _call_id("toolu_", answer, is_remote), "name": name}
        deltas = [
            {"type": "input_json_delta", "partial_json": half} for half in _halves(json.dumps(arguments))
        ]
        blocks.append((block | {"input": arguments}, {"input": {}}, deltas))
    head = {"id": _id("msg_", answer, is_remote), "type": "message", "role": "assistant"}
    head |= {"model": request["model"], "content": [], "stop_reason": None, "stop_sequence": None}
    end = {"stop_reason": "tool_use" if answer.call else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    events = [{"type": "message_start", "message": head | {"usage": usage | {"output_tokens": 1}}}]
    for index, (block, emptied, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block | emptied})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": end, "usage": {"output_tokens": OUTPUT_TOKENS}})
    events.append({"type": "message_stop"})
    return head | end | {"content": [block for block, _, _ in blocks], "usage": usage}, events


def responses(answer, request, is_remote):
    # Each item: whole, as it starts, and the events between the two.
    items = [_reasoning_item(answer, is_remote)] if answer.thought else []
    part = {"type": "output_text", "text": answer.text, "annotations": []}
    item = {"type": "message", "id": _id("msg_", answer, is_remote), "role": "assistant"}
    inner = _text_events("output_text", "content_part", part, {"content_index": 0})
    items.append((item | {"status": "completed", "content": [part]}, {"content": []}, inner))
    if answer.call:
        name, arguments = answer.call[0], json.dumps(answer.call[1])
        item = {"type": "function_call", "id": _id("fc_", answer, is_remote), "status": "completed"}
        item |= {"call_id": _call_id("call_", answer, is_remote), "name": name, "arguments": arguments}
        inner = [
            {"type": "response.function_call_arguments.delta", "delta": half} for half in _halves(arguments)
        ]
        inner.append({"type": "response.function_call_arguments.done", "arguments": arguments})
        items.append((item, {"arguments": "", "status": "in_progress"}, inner))
    head = {"id": _id("resp_", answer, is_remote), "object": "response", "created_at": 1}
    head |= {"model": request["model"], "status": "in_progress", "output": []}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    whole = head | {"status": "completed", "output": [item for item, _, _ in items], "usage": usage}
    events = [{"type": f"response.{kind}", "response": head} for kind in ("created", "in_progress")]
    for index, (item, emptied, inner) in enumerate(items):
        events.append({"type": "response.output_item.added", "output_index": index, "item": item | emptied})
        events += [event | {"output_index": index, "item_id": item["id"]} for event in inner]
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def _reasoning_item(answer, is_remote):
    item = {"type": "reasoning", "id": _id("rs_", answer, is_remote), "summary": []}
    if is_remote:
        part = {"type": "summary_text", "text": answer.thought}
        inner = _text_events("reasoning_summary_text", "reasoning_summary_part", part, {"summary_index": 0})
        return (
            item | {"summary": [part], "encrypted_content": seal(f"rs_{answer.step}")},
            {"summary": []},
            inner,
        )
    part = {"type": "reasoning_text", "text": answer.thought}
    inner = [{"type": "response.reasoning_text.delta", "content_index": 0, "delta": answer.thought}]
    return item | {"content": [part], "encrypted_content": ""}, {"content": []}, inner


def _text_events(text_kind, part_kind, part, place):
    events = [{"type": f"response.{part_kind}.added", "part": part | {"text": ""}}]
    events += [{"type": f"response.{text_kind}.delta", "delta": half} for half in _halves(part["text"])]
    events.append({"type": f"response.{text_kind}.done", "text": part["text"]})
    events.append({"type": f"response.{part_kind}.done", "part": part})
    return [event | place for event in events]


def as_stream(events):
    """Chat's events have no type, and a last line of their own."""
    named = "type" in events[0]
    lines = [
        (f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n" for event in events
    ]
    return lines if named else [*lines, "data: [DONE]\n\n"]


BY_API = {"chat": chat, "messages": messages, "responses": responses}

"""A conversation's turns on their way through the neutral form."""

from collections.abc import Iterable
from typing import Any

from spillgate.providers import Api
from spillgate.proxy.json_objects import Json, as_object, encode, objects_in, without
from spillgate.proxy.translation.tools import Tools, accepted_name

SEAL_SEPARATOR = "|"
"""Between a Responses reasoning item's id and its encrypted content, which travel as one signature."""


def ready_to_convert(api: Api, fields: Json, tools: Tools) -> Json:
    """Without the tools, which `Tools` carries over."""
    fields = {name: value for name, value in fields.items() if value is not None and name != "tools"}
    if api == "responses" and isinstance(fields.get("input"), list):
        return fields | {"input": [_ready_item(item, tools) for item in objects_in(fields["input"])]}
    if api == "messages":
        return fields | {"messages": list(map(_with_plain_blocks, fields["messages"]))}
    return fields


def tidied(turns: Iterable[Json], target: Api) -> list[Json]:
    """Neutral turns as strict vendors want them: nothing empty, and no two in a row of one role."""
    result: list[Json] = []
    for turn in turns:
        role = turn.get("role")
        parts = [part for each in turn.get("content", ()) if (part := _tidied_part(each, target))]
        if parts and result and role == result[-1]["role"]:
            result[-1]["content"] += parts
        elif parts:
            result.append({"role": role, "content": parts})
    return result


def for_lane(api: Api, body: Json) -> Json:
    """Without the fields that the converters add and some vendors refuse."""
    if api == "chat":
        return body | {"messages": list(map(_chat_message, body["messages"]))}
    if api == "responses":
        items = (
            item if item["type"] == "reasoning" else without(item, "id", "status") for item in body["input"]
        )
        return body | {"input": list(items)}
    messages: list[Json] = []
    for message in body["messages"]:
        blocks = [without(block, "caller") for block in message["content"]]
        if messages and messages[-1]["role"] == message["role"]:
            messages[-1]["content"] += blocks
        else:
            messages.append(message | {"content": blocks})
    for message in messages:
        # Anthropic wants a turn's results before its text.
        message["content"].sort(key=lambda block: block["type"] != "tool_result")
    # The next turn then reads the whole history from Anthropic's cache, at a tenth of the price.
    for blocks in (body.get("system", []), messages[-1]["content"] if messages else []):
        if blocks and blocks[-1]["type"] != "thinking":
            blocks[-1] |= {"cache_control": {"type": "ephemeral"}}
    return body | {"messages": messages}


def _ready_item(item: Json, tools: Tools) -> Json:
    kind = item.get("type")
    if kind == "custom_tool_call":
        kind, item = "function_call", item | {"arguments": encode({"input": item.get("input")}).decode()}
    if kind == "function_call":
        return item | {"type": kind, "name": tools.name_for_lane(item)}
    if isinstance(item.get("output"), str):
        # llm-rosetta would parse an output that happens to be JSON, and lose parts of it.
        return item | {"output": [{"type": "input_text", "text": item["output"]}]}
    return item


def _with_plain_blocks(holder: Json) -> Json:
    """Of a message or a tool's result. llm-rosetta drops a document that is text, and a search result."""
    blocks = holder.get("content")
    if not isinstance(blocks, list):
        return holder
    return holder | {"content": [plain for block in blocks for plain in _plain_blocks(block)]}


def _plain_blocks(block: Json) -> list[Json]:
    source = as_object(block.get("source"))
    if block["type"] != "search_result" and source.get("type") not in ("text", "content"):
        return [_with_plain_blocks(block)]
    given = [block.get(key) for key in ("title", "context", "source")]
    content = source.get("data") or source.get("content") or block.get("content")
    texts = [{"type": "text", "text": text} for text in (*given, content) if isinstance(text, str)]
    return [*texts, *objects_in(content)]


def _tidied_part(part: Json, target: Api) -> Json | None:
    kind = part.get("type")
    part = without(part, "provider_metadata", "cache_hint")
    if kind == "text":
        return part if part["text"].strip() else None
    if kind == "refusal":
        return {"type": "text", "text": part["refusal"]}
    if kind == "tool_call":
        name, arguments = accepted_name(part["tool_name"]), as_object(part.get("tool_input"))
        return part | {"tool_type": "function", "tool_name": name, "tool_input": arguments}
    if kind == "tool_result" and isinstance(part.get("result"), list):
        return part | {"result": _result(objects_in(part["result"]))}
    return _reasoning(part, target) if kind == "reasoning" else part


def _result(blocks: list[Json]) -> Any:
    """Not every vendor takes a list where there is only text. Claude Code's tool search gives references."""
    if any(block.get("type") in ("image", "file") for block in blocks):
        return blocks
    return "\n".join(block["text"] if "text" in block else encode(block).decode() for block in blocks)


def _reasoning(part: Json, target: Api) -> Json | None:
    """Chat takes back the text, and the other two only what they sealed."""
    if target == "chat":
        return part if part.get("reasoning") else None
    if target == "messages":
        return part if part.get("signature") else None
    item_id, _, sealed = part.get("signature", "").partition(SEAL_SEPARATOR)
    return (
        part | {"signature": sealed, "provider_metadata": {"responses_reasoning_id": item_id}}
        if sealed
        else None
    )


def _chat_message(message: Json) -> Json:
    content = message.get("content")
    if isinstance(content, list) and all(part["type"] == "text" for part in content):
        content = "\n\n".join(part["text"] for part in content)
    return without(message, "refusal") | {"content": content}

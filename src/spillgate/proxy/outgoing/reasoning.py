"""Reasoning goes back to the lane that made it, and is left out for the other."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from spillgate.providers import Api, Need
from spillgate.proxy.json_objects import Json, as_object, objects_in, without

_BLOCK_TYPES = ("thinking", "redacted_thinking")
_CHAT_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
# LiteLLM's DeepSeek provider gives this as the least that DeepSeek accepts.
_NO_REASONING = " "
# ai.google.dev/gemini-api/docs/thought-signatures gives this for calls that another model made.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class ReasoningKey(NamedTuple):
    """By what one piece of reasoning is known, among the values that an `Answer` says were issued."""

    value: str
    is_sealed: bool
    """Whether only its maker can read it."""


Chooser = Callable[[Collection[ReasoningKey]], set[ReasoningKey]]
"""Of these, the ones that the receiving lane is to get."""


def own_reasoning_only(api: Api, history: list[Json], choose: Chooser) -> list[Json]:
    """The same list if nothing is left out."""
    keys: set[ReasoningKey] = set()

    def gather(key: ReasoningKey) -> bool:
        keys.add(key)
        return True

    list(_FILTERS[api](history, gather))
    kept = choose(keys) if keys else keys
    return history if kept == keys else list(_FILTERS[api](history, kept.__contains__))


def with_stand_ins(api: Api, history: list[Json], needs: Collection[Need]) -> list[Json]:
    """Some vendors refuse a tool call that comes back without their reasoning, whoever made the call."""
    if "thought_signature" in needs and api == "chat":
        history = list(map(_with_signature, history))
    if "reasoning_text" not in needs:
        return history
    if api == "responses":
        return list(_with_reasoning_items(history))
    return [_with_reasoning(api, turn) if turn.get("role") == "assistant" else turn for turn in history]


def resumes_without_thinking(messages: list[Json]) -> bool:
    """Anthropic refuses `thinking: enabled` in the midst of a tool loop that began without it."""
    first = None
    for message in reversed(messages):
        kinds = [block.get("type") for block in objects_in(message.get("content"))]
        if message.get("role") == "user" and "tool_result" not in kinds:
            break
        if message.get("role") == "assistant":
            first = kinds[:1] or ["text"]
    return first is not None and first[0] not in _BLOCK_TYPES


def _filter_messages(history: list[Json], keeps: Callable[[ReasoningKey], bool]) -> Iterator[Json]:
    for message in history:
        blocks = message.get("content")
        if not isinstance(blocks, list):
            yield message
            continue
        kept = [
            block
            for block in objects_in(blocks)
            if block.get("type") not in _BLOCK_TYPES
            or keeps(_key(block.get("signature") or block.get("data"), block.get("thinking")))
        ]
        # Anthropic refuses a message without content.
        if kept or not blocks:
            yield message | {"content": kept}


def _filter_responses(history: list[Json], keeps: Callable[[ReasoningKey], bool]) -> Iterator[Json]:
    follows_dropped = False
    for item in history:
        if item.get("type") == "reasoning":
            text = "".join(str(p.get("text")) for p in objects_in(item.get("content") or item.get("summary")))
            seal = item.get("encrypted_content") or (None if item.get("content") else item.get("id"))
            key = _key(seal, text)
            # llama.cpp refuses an item without `content`, so such a one counts as sealed.
            follows_dropped = not keeps(key._replace(is_sealed=key.is_sealed or not item.get("content")))
            if not follows_dropped:
                yield item
        elif follows_dropped and (item.get("type") == "function_call" or item.get("role") == "assistant"):
            # By an item's id, OpenAI looks for the reasoning that went with it.
            yield without(item, "id")
        else:
            follows_dropped = False
            yield item


def _filter_chat(history: list[Json], keeps: Callable[[ReasoningKey], bool]) -> Iterator[Json]:
    for message in history:
        details = objects_in(message.get("reasoning_details"))
        seals = list(filter(None, (each.get("signature") or each.get("data") for each in details)))
        text = message.get("reasoning_content") or message.get("reasoning")
        keys = [_key(seal, text) for seal in seals or [None] if text or details]
        if not all(map(keeps, keys)):
            message = without(message, *_CHAT_FIELDS)
        calls = objects_in(message.get("tool_calls"))
        if any(map(_signature_of, calls)):
            is_kept = [not (seal := _signature_of(call)) or keeps(_key(seal, None)) for call in calls]
            calls = [
                call if kept else without(call, "extra_content")
                for call, kept in zip(calls, is_kept, strict=True)
            ]
            message = message | {"tool_calls": calls}
        yield message


_FILTERS = {"messages": _filter_messages, "responses": _filter_responses, "chat": _filter_chat}


def _key(seal: object, text: object) -> ReasoningKey:
    return ReasoningKey(str(seal), True) if seal else ReasoningKey(str(text or "").strip(), False)


def _signature_of(call: Json) -> Any:
    return as_object(as_object(call.get("extra_content")).get("google")).get("thought_signature")


def _with_signature(message: Json) -> Json:
    """Gemini signs only the first of a message's calls."""
    calls = objects_in(message.get("tool_calls"))
    if not calls or _signature_of(calls[0]):
        return message
    return message | {"tool_calls": [calls[0] | {"extra_content": _NO_SIGNATURE}, *calls[1:]]}


def _with_reasoning(api: Api, message: Json) -> Json:
    if api == "chat":
        return message | {"reasoning_content": message.get("reasoning_content") or _NO_REASONING}
    blocks = objects_in(message.get("content"))
    kinds = [block.get("type") for block in blocks]
    if "tool_use" not in kinds or "thinking" in kinds:
        return message
    return message | {"content": [{"type": "thinking", "thinking": _NO_REASONING, "signature": ""}, *blocks]}


def _with_reasoning_items(history: list[Json]) -> Iterator[Json]:
    was_models = False
    for item in history:
        kind = item.get("type")
        is_models = (
            kind in ("reasoning", "function_call", "custom_tool_call") or item.get("role") == "assistant"
        )
        if is_models and not was_models and kind != "reasoning":
            content = [{"type": "reasoning_text", "text": _NO_REASONING}]
            yield {"type": "reasoning", "summary": [], "content": content}
        was_models = is_models
        yield item

"""What the scripted lanes reject, in the real servers' words.

The Messages remote is as strict as Anthropic, and the Responses remote as OpenAI. The Chat remote has
OpenAI's schema and DeepSeek's rules for reasoning. The local lane is as strict as llama.cpp.
"""

import json
import re

from anthropic.types import message_create_params
from anthropic.types.beta import message_create_params as beta_create_params
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params
from real_agents.replies import seal
from real_agents.sdk_shapes import Leniency, mismatch

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
MESSAGES_OUTPUT_LIMIT, CHAT_OUTPUT_LIMIT = 64000, 16384


class Rejected(Exception):
    def __init__(self, message, status=400, **details):
        super().__init__(message)
        self.status, self.error = status, {"type": "invalid_request_error", "message": message} | details


def require(condition, message, status=400, **details):
    if not condition:
        raise Rejected(message, status, **details)


def check_key(headers, key):
    sent = [headers[name] for name in ("authorization", "x-api-key", "api-key") if name in headers]
    # Bedrock answers 401 to two such headers.
    require(sent in ([key], [f"Bearer {key}"]), "invalid authentication", 401, type="authentication_error")


def _check_shape(body, kind, leniency, unknown):
    if problem := mismatch(body | {"stream": True}, kind, leniency):
        path, words = ".".join(map(str, problem[0])), problem[1]
        raise Rejected(unknown.format(path) if words == "is unknown" else f"{path} {words}", param=path)


def _blocks(message, kind):
    content = message["content"]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [block for block in blocks if block["type"] == kind]


def anthropic(body, headers):
    require("anthropic-version" in headers, "anthropic-version: header is required")
    params = beta_create_params if "anthropic-beta" in headers else message_create_params
    _check_shape(body, params.MessageCreateParamsStreaming, Leniency(), "{}: Extra inputs are not permitted")
    limit = body["max_tokens"]
    require(
        limit <= MESSAGES_OUTPUT_LIMIT,
        f"max_tokens: {limit} > {MESSAGES_OUTPUT_LIMIT}, which is the maximum allowed number of output "
        f"tokens for {body['model']}",
    )
    budget = (body.get("thinking") or {}).get("budget_tokens")
    require(
        budget is None or 1024 <= budget < limit, "`max_tokens` must be greater than `thinking.budget_tokens`"
    )
    names = [tool["name"] for tool in body.get("tools", ())]
    require(all(map(NAME.fullmatch, names)), "tools.custom.name: String should match pattern")
    require(len(set(names)) == len(names), "tools: Tool names must be unique.")
    require(body["messages"][-1]["role"] != "assistant", "The conversation must end with a user message.")
    waiting, seen = [], []
    for index, message in enumerate(body["messages"]):
        at = f"messages.{index}"
        require(message["content"], f"{at}: all messages must have non-empty content")
        require(
            all(b["text"].strip() for b in _blocks(message, "text")), f"{at}: text blocks must be non-empty"
        )
        for block in _blocks(message, "thinking"):
            require(
                block["signature"] == seal(block["thinking"]),
                f"{at}: Invalid `signature` in `thinking` block",
            )
        require(
            not _blocks(message, "redacted_thinking"), f"{at}: Invalid `data` in `redacted_thinking` block"
        )
        results = [block["tool_use_id"] for block in _blocks(message, "tool_result")]
        require(
            sorted(results) == sorted(waiting)
            and all(block["type"] == "tool_result" for block in message["content"][: len(results)]),
            f"{at}: `tool_use` ids were found without `tool_result` blocks immediately after",
        )
        waiting = [block["id"] for block in _blocks(message, "tool_use")]
        seen += waiting
        require(
            all(map(NAME.fullmatch, waiting)),
            f"{at}.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'",
        )
        require(len(set(seen)) == len(seen), f"{at}: `tool_use` ids must be unique")


def openai_responses(body, headers):
    # Codex sends OpenAI the extra fields, and leaves out the optional ones.
    leniency = Leniency(
        frozenset({"client_metadata", "id"}), frozenset({"id", "status", "annotations", "strict"})
    )
    _check_shape(
        body, response_create_params.ResponseCreateParamsStreaming, leniency, "Unknown parameter: '{}'."
    )
    require(not body.get("previous_response_id"), "Previous response not found.")
    require(
        (body.get("max_output_tokens") or 16) >= 16,
        "Invalid 'max_output_tokens': integer below minimum value.",
    )
    names = [tool["name"] for tool in body.get("tools", ()) if tool["type"] == "function"]
    require(all(map(NAME.fullmatch, names)), "Invalid 'tools.name': string does not match pattern.")
    items = [] if isinstance(body["input"], str) else body["input"]
    for index, item in enumerate(items):
        at, kind, name = f"input[{index}]", item.get("type", "message"), item.get("id")
        prefix = {"message": "msg", "reasoning": "rs", "function_call": "fc"}.get(kind, "")
        require(
            name is None or name.startswith(prefix),
            f"Invalid '{at}.id': Expected an ID that begins with '{prefix}'.",
        )
        require(kind != "item_reference", f"Item with id '{name}' not found.", 404)
        require(len(item.get("call_id", "")) <= 64, f"Invalid '{at}.call_id': string too long.")
        if kind == "reasoning":
            require(
                not item.get("content"),
                f"Invalid '{at}.content': array too long.",
            )
            require(item.get("encrypted_content"), f"Item with id '{name}' not found.", 404)
            require(
                item["encrypted_content"] in {seal(f"rs_{step}") for step in range(100)},
                f"The encrypted content for item {name} could not be verified.",
                code="invalid_encrypted_content",
            )
        if kind == "message" and isinstance(item["content"], list):
            wrong = "input_text" if item["role"] == "assistant" else "output_text"
            require(not _blocks(item, wrong), f"Invalid value: '{wrong}'.", param=f"{at}.content")
    calls, outputs = (
        [i["call_id"] for i in items if i.get("type") == k] for k in ("function_call", "function_call_output")
    )
    require(set(calls) <= set(outputs), "No tool output found for function call.")
    require(set(outputs) <= set(calls), "No tool call found for function call output.")


def openai_chat(body, headers):
    leniency = Leniency(frozenset({"reasoning_content"}))
    kind = completion_create_params.CompletionCreateParamsStreaming
    _check_shape(body, kind, leniency, "Unrecognized request argument supplied: {}")
    limit = body.get("max_tokens") or body.get("max_completion_tokens") or 0
    require(
        limit <= CHAT_OUTPUT_LIMIT,
        f"max_tokens is too large: {limit}. This model supports at most {CHAT_OUTPUT_LIMIT} completion "
        f"tokens, whereas you provided {limit}.",
        param="max_tokens",
    )
    require(
        body.get("stream") or not body.get("stream_options"),
        "'stream_options' is only allowed when 'stream' is enabled.",
    )
    for name in ("tool_choice", "parallel_tool_calls"):
        require(
            body.get("tools") or name not in body, f"'{name}' is only allowed when 'tools' are specified."
        )
    for tool in body.get("tools", ()):
        require(
            tool["type"] == "function", f"tools.type: unknown variant `{tool['type']}`, expected `function`"
        )
        require(
            NAME.fullmatch(tool["function"]["name"]),
            "Invalid 'tools.function.name': string does not match pattern.",
        )
    waiting = set()
    for index, message in enumerate(body["messages"]):
        if message["role"] == "tool":
            require(
                message["tool_call_id"] in waiting,
                "A message with role 'tool' must be a response to a message with 'tool_calls'.",
            )
            waiting.remove(message["tool_call_id"])
            continue
        require(
            not waiting,
            "An assistant message with 'tool_calls' must be followed by tool messages.",
        )
        waiting = {call["id"] for call in message.get("tool_calls") or ()}
        require(
            waiting or message.get("content") is not None,
            f"Invalid value for 'messages[{index}].content': expected a string, got null.",
        )
        require(
            all(len(name) <= 40 for name in waiting),
            f"Invalid 'messages[{index}].tool_calls.id': string too long.",
        )
        require(
            not waiting or "reasoning_content" in message,
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        )
    require(not waiting, "An assistant message with 'tool_calls' must be followed by tool messages.")


REMOTES = {"chat": openai_chat, "messages": anthropic, "responses": openai_responses}


def llama_cpp(body, context_tokens):
    require(not body.get("previous_response_id"), "llama.cpp does not support 'previous_response_id'.")
    for item in body["input"] if isinstance(body.get("input"), list) else ():
        kind = item.get("type", "message")
        require(
            kind in ("message", "reasoning", "function_call", "function_call_output"),
            "Cannot determine type of 'item'",
        )
        require(kind != "reasoning" or item.get("content"), "item['content'] is not an array")
        # It takes an assistant's message for one only if the item says so.
        require(item.get("role") != "assistant" or "type" in item, "Cannot determine type of 'item'")
    tokens = len(json.dumps(body)) // 4
    require(
        tokens < context_tokens,
        f"request ({tokens} tokens) exceeds the available context size ({context_tokens} tokens)",
        type="exceed_context_size_error",
        code=400,
        n_prompt_tokens=tokens,
        n_ctx=context_tokens,
    )

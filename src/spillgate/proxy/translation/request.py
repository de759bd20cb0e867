"""One request in another API."""

from llm_rosetta.converters.base.helpers.system_message_hoist import hoist_late_system_messages_ir

from spillgate.providers import Api
from spillgate.proxy.json_objects import Json, as_object, without
from spillgate.proxy.translation import history
from spillgate.proxy.translation.converters import CACHES_LOCK, CONVERTERS
from spillgate.proxy.translation.reply import whole_reply
from spillgate.proxy.translation.stream import StreamTranslation
from spillgate.proxy.translation.tools import Tools, accepted_name, with_schema

# Messages requires a limit. A model that allows less says so, and is asked again.
_OUTPUT_TOKENS_UNLESS_GIVEN = 32_000
_LEAST_RESPONSES_OUTPUT_TOKENS = 16


class Translation:
    """`request` comes first, since the reply's tool calls are read by the request's tools."""

    def __init__(self, client: Api, lane: Api) -> None:
        self._client = client
        self._lane = lane
        self._tools = Tools(client, {})

    def request(self, fields: Json, plain_schemas: bool = False) -> Json:
        """`plain_schemas` cuts the tools' schemas down to the part of JSON Schema that Gemini takes.

        Raises ValueError for a request that would not mean the same in the other API.
        """
        if fields.get("functions") or (fields.get("n") or 1) > 1:
            raise ValueError
        self._tools = tools = Tools(self._client, fields)
        with CACHES_LOCK:
            given = CONVERTERS[self._client].request_from_provider(
                history.ready_to_convert(self._client, fields, tools)
            )
            body, _ = CONVERTERS[self._lane].request_to_provider(self._neutral(given, plain_schemas))
        if tools.functions and not plain_schemas:
            schemas = (tool["parameters"] for tool in tools.functions.values())
            body["tools"] = [
                with_schema(self._lane, *pair) for pair in zip(body["tools"], schemas, strict=True)
            ]
        body = _with_format(self._lane, history.for_lane(self._lane, body), _format_of(self._client, fields))
        return _with_lane_defaults(self._lane, body)

    def reply(self, body: Json) -> Json:
        return whole_reply(self._lane, self._client, body, self._tools)

    def stream(self) -> StreamTranslation:
        return StreamTranslation(self._lane, self._client, self._tools)

    def _neutral(self, given: Json, plain_schemas: bool) -> Json:
        neutral = without(
            hoist_late_system_messages_ir(given), "cache", "response_format", "provider_extensions"
        )
        neutral["messages"] = history.tidied(neutral["messages"], self._lane)
        texts = [part["text"] for part in neutral.get("system_instruction", ()) if part["text"].strip()]
        neutral["system_instruction"] = [{"type": "text", "text": "\n\n".join(texts)}] if texts else []
        if not neutral["messages"]:
            # Only OpenAI takes a system prompt alone.
            neutral["messages"] = [{"role": "user", "content": neutral.pop("system_instruction")}]
        functions = self._tools.functions.values()
        neutral["tools"] = [tool if plain_schemas else tool | {"parameters": {}} for tool in functions]
        if name := neutral.get("tool_choice", {}).get("tool_name"):
            neutral["tool_choice"] = {"mode": "tool", "tool_name": accepted_name(name)}
        if self._lane == "messages":
            neutral["generation"] = {"max_tokens": _OUTPUT_TOKENS_UNLESS_GIVEN} | neutral.get(
                "generation", {}
            )
        return neutral


def _with_lane_defaults(api: Api, body: Json) -> Json:
    if api == "chat":
        # Only OpenAI knows the newer name, and Chat has no `reasoning`.
        limit = {"max_tokens": body["max_completion_tokens"]} if "max_completion_tokens" in body else {}
        return without(body, "max_completion_tokens", "reasoning") | limit
    if api == "responses":
        if "max_output_tokens" in body:
            body["max_output_tokens"] = max(body["max_output_tokens"], _LEAST_RESPONSES_OUTPUT_TOKENS)
        # The client cannot refer to a stored response, so it carries the reasoning itself.
        return body | {"store": False, "include": ["reasoning.encrypted_content"]}
    return body


def _format_of(api: Api, fields: Json) -> Json:
    """The shape that the answer must have, as Responses writes it. llm-rosetta misplaces it."""
    if api == "chat":
        shape = as_object(fields.get("response_format"))
        return without(shape, "json_schema") | as_object(shape.get("json_schema"))
    return as_object(as_object(fields.get("text" if api == "responses" else "output_config")).get("format"))


def _with_format(api: Api, body: Json, shape: Json) -> Json:
    if shape.get("type") not in ("json_schema", "json_object"):
        return body
    if api == "messages":
        wanted = {"format": {"type": "json_schema", "schema": shape["schema"]}} if "schema" in shape else {}
        return body | {"output_config": body.get("output_config", {}) | wanted} if wanted else body
    shape = {"name": "answer"} | shape if "schema" in shape else shape
    if api == "responses":
        return body | {"text": {"format": shape}}
    details = {"json_schema": without(shape, "type")} if "schema" in shape else {}
    return body | {"response_format": {"type": shape["type"]} | details}

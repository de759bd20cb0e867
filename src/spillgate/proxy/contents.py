"""What the structure of a request says, beyond the text that the classifier reads."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from spillgate.secrets.verdict import SecretClass

_MEDIA_TYPE = re.compile(r"image|audio|video|file(?!_search)|screenshot|upload|^(base64|url)$")
_MEDIA_KEYS = frozenset(
    ("image_url", "input_audio", "file_data", "file_url", "images", "image_data", "multimodal_data")
)
# These hold a client's own names, which may be spelt like the API's.
_FREE_FORM_KEYS = frozenset(("schema", "json_schema", "functions", "tool_choice", "metadata"))
_CALL_KEYS = ("input", "action", "operation", "custom")
_CLIENT_TOOL = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|(bash|text_editor|memory|computer)(_.*)?"
)
_TOOL_VERSION = re.compile(r"(_preview|_toolset)?(_[\d_]{8,10})?$")
_TOOL_FIELDS = {"mcp_servers": "mcp", "web_search_options": "web_search", "plugins": "plugins"}
_STATE_FIELDS = ("previous_response_id", "conversation", "container")
_STATE_KEYS = {
    "compaction": ("encrypted_content", "id"),
    "item_reference": ("id",),
}
_MODEL_FIELD = re.compile(rb'(?i)"model"\s*:\s*"([^"]*)"')


@dataclass
class Contents:
    body: bytes = b""
    reasoning: bool = False
    is_object: bool = False
    streams: bool = False
    models: dict[str, str] = field(default_factory=dict)
    """By the key that names them. Ollama reads "Model" as "model"."""
    holds: dict[str, SecretClass] = field(default_factory=dict)
    """By rule: what no scan of the text could clear."""
    hosted_tools: set[str] = field(default_factory=set)
    tool_calls: list[object] = field(default_factory=list)
    """The arguments of each."""
    state: set[str] = field(default_factory=set)
    """Ids and sealed values that mean something only to the lane that issued them."""
    conversation_id: str | None = None

    @cached_property
    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(self.body) if self.is_object else {}
        return fields


def read_contents(body: bytes) -> Contents:
    contents = Contents(body)
    try:
        fields = _DECODER.decode(body.decode())
        if not isinstance(fields, dict):
            raise ValueError
        _read_fields(fields, contents)
        _walk(fields, contents)
    except (ValueError, RecursionError):
        # A more lenient parser may still find a model in it.
        models = {
            str(at): name.decode(errors="replace") for at, name in enumerate(_MODEL_FIELD.findall(body))
        }
        return Contents(models=models, holds={"unparsable": "unknown"})
    return contents


def tool_family(kind: str) -> str:
    """`web_search` for `web_search_20250305` and `web_search_preview`."""
    return _TOOL_VERSION.sub("", kind, count=1)


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers disagree about a repeated key, so the remote might act on the value that was not read."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError
    return fields


# NaN and Infinity are not JSON, and int() refuses them.
_DECODER = json.JSONDecoder(object_pairs_hook=_unambiguous, parse_constant=int)


def _read_fields(fields: dict[str, Any], contents: Contents) -> None:
    contents.is_object = True
    contents.streams = fields.get("stream") is True
    contents.models = {key: str(value) for key, value in fields.items() if key.lower() == "model"}
    contents.hosted_tools.update(
        tool for key, tool in _TOOL_FIELDS.items() if fields.get(key) not in (None, [])
    )
    if key := fields.get("prompt_cache_key"):
        contents.conversation_id = str(key)
    for value in filter(None, map(fields.get, _STATE_FIELDS)):
        contents.state.add(str(value.get("id") if isinstance(value, dict) else value))
    for prompt in map(fields.get, ("prompt", "input")):
        if isinstance(prompt, list) and any(isinstance(item, int | list) for item in prompt):
            contents.holds["token-ids"] = "unknown"


def _walk(node: object, contents: Contents) -> None:
    if isinstance(node, list):
        for item in node:
            _walk(item, contents)
    elif isinstance(node, dict):
        kind = node["type"] if isinstance(node.get("type"), str) else ""
        if _MEDIA_TYPE.search(kind) or any(map(node.get, _MEDIA_KEYS & node.keys())):
            contents.holds["attachment"] = "unknown"
        if "thinking" in kind or any(key.startswith("reasoning") for key in (kind, *node)):
            contents.reasoning = True
        if kind == "continue" and "previous_message_id" in node:
            contents.state.add(str(node["previous_message_id"]))
        if kind in _STATE_KEYS:
            contents.state.add(str(next(filter(None, map(node.get, _STATE_KEYS[kind])), "")))
        is_call = kind == "custom" or kind.endswith(("tool_use", "_call"))
        for key, value in node.items():
            if key == "arguments" or (is_call and key in _CALL_KEYS):
                contents.tool_calls.append(value)
            elif key in ("tools", "mcp_servers"):
                _read_tools(value, contents, declared_by_type=key == "tools")
            elif key == "file_id" and value:
                contents.state.add(str(value))
            elif isinstance(value, dict | list) and key not in _FREE_FORM_KEYS:
                _walk(value, contents)


def _read_tools(tools: object, contents: Contents, declared_by_type: bool = True) -> None:
    for tool in tools if isinstance(tools, list) else [tools]:
        if not isinstance(tool, dict):
            continue
        if declared_by_type and not _runs_on_client(tool):
            contents.hosted_tools.add(str(tool["type"]))
        if any(map(tool.get, ("authorization", "authorization_token", "headers"))):
            contents.holds["tool-credential"] = "secret"
        _read_tools(tool.get("tools", []), contents)


def _runs_on_client(tool: dict[str, Any]) -> bool:
    if tool.get("execution") == "client" or tool.get("environment") == {"type": "local"}:
        return True
    return _CLIENT_TOOL.fullmatch(str(tool.get("type") or "custom")) is not None

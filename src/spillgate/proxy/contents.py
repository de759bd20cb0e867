"""What the structure of a request says, beyond its text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from spillgate.providers import HOSTED_TOOL_FIELDS, hosted_tools_of_model
from spillgate.proxy.json_objects import Json, as_object, decode

_MEDIA_TYPE = re.compile(r"image|audio|video|file(?!_search)|screenshot|upload|^(base64|url)$")
_MEDIA_KEYS = frozenset(
    ("image_url", "input_audio", "file_data", "file_url", "images", "image_data", "multimodal_data")
)
_CLIENT_TOOL = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|(bash|text_editor|memory|computer)(_.*)?"
)
_TOOL_VERSION = re.compile(r"(_preview|_toolset)?(_[\d_]{8,10})?$")
_REASONING = frozenset(
    ("thinking", "redacted_thinking", "reasoning", "reasoning_content", "reasoning_details", "extra_content")
)
_TELLING_KEYS = _MEDIA_KEYS | _REASONING | {"file_id", "tools", "mcp_servers"}
_PLAIN_KINDS = ("", "text", "tool_use", "tool_result", "message", "function")
_STATE_FIELDS = ("previous_response_id", "conversation", "container")
_STATE_ITEMS = {"compaction": ("encrypted_content", "id"), "item_reference": ("id",)}
_MODEL_FIELD = re.compile(rb'(?i)"model"\s*:\s*"([^"]*)"')


@dataclass
class Contents:
    """Of a whole request, or of one of its fields or messages."""

    body: bytes = b""
    is_object: bool = False
    streams: bool = False
    reasoning: bool = False
    """Whether its history holds a model's reasoning."""
    has_thread: bool = False
    is_stored: bool = True
    """Whether a Responses server may keep the answer, so that the next request need not repeat it."""
    models: dict[str, str] = field(default_factory=dict)
    """By the key that names them. Ollama reads "Model" as "model"."""
    holds: set[str] = field(default_factory=set)
    """The rules of what no scan of the text could clear."""
    hosted_tools: set[str] = field(default_factory=set)
    state: set[str] = field(default_factory=set)
    """Ids of what a server holds. They mean something only to the lane that issued them."""
    conversation_ids: set[str] = field(default_factory=set)

    @classmethod
    def unparsable(cls, body: bytes) -> "Contents":
        # A more lenient parser may still find a model in it.
        names = _MODEL_FIELD.findall(body)
        return cls(body, models={str(at): name.decode(errors="replace") for at, name in enumerate(names)})

    @cached_property
    def fields(self) -> Json:
        """The parsed body. It is slow for a long history, so it is for requests that must be rewritten."""
        return as_object(decode(self.body)) if self.is_object else {}

    def add(self, part: "Contents") -> None:
        self.streams |= part.streams
        self.reasoning |= part.reasoning
        self.has_thread |= part.has_thread
        self.is_stored &= part.is_stored
        self.models |= part.models
        self.hosted_tools |= part.hosted_tools
        self.state |= part.state
        self.conversation_ids |= part.conversation_ids

    def note_field(self, key: str, value: Any) -> None:
        """A field at the top of the request."""
        if key.lower() == "model":
            self.models[key] = str(value)
        elif key == "models" and isinstance(value, list):
            # OpenRouter falls back to these.
            self.hosted_tools.update(*(hosted_tools_of_model(str(name)) for name in value))
        elif key.lower() == "tools":
            self._note_tools(value)
        elif key == "stream":
            self.streams = value is True
        elif key in HOSTED_TOOL_FIELDS and value not in (None, [], False):
            self.hosted_tools.add(HOSTED_TOOL_FIELDS[key])
        elif key in _STATE_FIELDS and value:
            self.state.add(str(value.get("id") if isinstance(value, dict) else value))
        elif key == "store":
            self.is_stored = value is not False
        elif key == "thread" and isinstance(value, dict):
            self.has_thread = True
            if value.get("type") != "create":
                self.state.add(str(value.get("previous_message_id")))
        elif key == "prompt_cache_key" and value:
            self.conversation_ids.add(str(value))
        elif key == "prompt" and isinstance(value, dict):
            # OpenAI's stored prompts can bring tools of their own.
            self.state.add(str(value.get("id")))
        elif key == "prompt" and isinstance(value, list) and any(isinstance(x, int | list) for x in value):
            self.holds.add("token-ids")

    def note_object(self, kind: str, node: Mapping[str, Any]) -> None:
        """An object of the API's own, at any depth. `kind` is its type."""
        if kind in _PLAIN_KINDS and _TELLING_KEYS.isdisjoint(node):
            return
        if _MEDIA_TYPE.search(kind) or any(map(node.get, _MEDIA_KEYS.intersection(node))):
            self.holds.add("attachment")
        if kind in _REASONING or not _REASONING.isdisjoint(node):
            self.reasoning = True
        if kind in _STATE_ITEMS and (node.get("encrypted_content") or not node.get("content")):
            self.state.add(str(next(filter(None, map(node.get, _STATE_ITEMS[kind])), "")))
        if node.get("file_id"):
            self.state.add(str(node["file_id"]))
        if kind == "tool_definition":
            self._note_tools(node.get("definition"))
        elif kind == "tool_addition" and not _is_by_name_or_definition(node.get("tool")):
            self._note_tools(node.get("tool"))
        self._note_tools(node.get("tools"))
        self._note_tools(node.get("mcp_servers"), declared_by_type=False)

    def _note_tools(self, tools: object, declared_by_type: bool = True) -> None:
        for tool in tools if isinstance(tools, list) else [tools]:
            if not isinstance(tool, dict):
                continue
            if declared_by_type and not _runs_on_client(tool):
                # Gemini names a tool by its one key, as in {"google_search": {}}.
                self.hosted_tools.add(str(tool.get("type") or next(iter(tool))))
            if any(map(tool.get, ("authorization", "authorization_token", "headers"))):
                self.holds.add("tool-credential")
            self._note_tools(tool.get("tools"))


def tool_family(kind: str) -> str:
    """`web_search` for `web_search_20250305` and `web_search_preview`."""
    return _TOOL_VERSION.sub("", kind, count=1)


def _is_by_name_or_definition(tool: object) -> bool:
    return isinstance(tool, dict) and str(tool.get("type")).endswith(("reference", "tool_definition"))


def _runs_on_client(tool: dict[str, Any]) -> bool:
    if tool.get("execution") == "client" or tool.get("environment") == {"type": "local"}:
        return True
    if not tool.get("type"):
        return not tool or "name" in tool or "function" in tool
    return _CLIENT_TOOL.fullmatch(str(tool["type"])) is not None

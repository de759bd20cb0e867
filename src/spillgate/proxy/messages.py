"""Reading one message of any of the three APIs into its texts, calls and results."""

from typing import Any, Literal, NamedTuple

from spillgate.proxy.body import parse
from spillgate.proxy.contents import Contents
from spillgate.proxy.json_objects import encode

_TEXT_KEYS = frozenset((
    "text", "content", "output", "stdout", "stderr", "thinking", "reasoning", "reasoning_content", "system",
    "instructions", "prompt", "input", "suffix", "data",
))  # fmt: skip
_ARGUMENT_KEYS = ("input", "action", "operation")
# These hold a client's own names, which may be spelt like the API's.
_FREE_FORM_KEYS = frozenset((
    "schema", "json_schema", "input_schema", "parameters", "functions", "tools", "mcp_servers", "definition",
    "tool_choice", "metadata", "client_metadata",
))  # fmt: skip
_ID_KEYS = ("call_id", "tool_use_id", "tool_call_id", "id")


class Piece(NamedTuple):
    kind: Literal["text", "call", "result", "structure"]
    text: str
    call_id: str = ""
    tool: str = ""


class Message:
    """Its pieces hold all of it: what is not taken out as a text, call or result is the last piece."""

    def __init__(self, raw: memoryview, field: str | None = None) -> None:
        """Also reads a top-level `field`. Raises ValueError or RecursionError if `raw` is not strict JSON."""
        self.contents = Contents()
        self.pieces: list[Piece] = []
        node = parse(raw)
        if field is not None:
            self.contents.note_field(field, node)
            node = {field: node}
        elif isinstance(node, str):
            node = {"text": node}
        elif not isinstance(node, dict):
            self.contents.holds.add("token-ids")
        self.is_assistant = isinstance(node, dict) and node.get("role") == "assistant"
        self.pieces += [Piece("text", text) for text in self._take(node, "")]
        # At the top of a request, "reasoning" and "thinking" are settings.
        self.contents.reasoning &= field is None
        self.pieces.append(Piece("structure", encode(node).decode()))

    def _take(self, node: object, call_id: str) -> list[str]:
        """Takes calls and results out of `node` as pieces, and returns the other texts."""
        if isinstance(node, list):
            return [text for item in node for text in self._take(item, call_id)]
        if not isinstance(node, dict):
            return []
        kind = node["type"] if isinstance(node.get("type"), str) else ""
        self.contents.note_object(kind, node)
        # Chat Completions has a call's id one level above its arguments.
        call_id = str(next(filter(None, map(node.get, _ID_KEYS)), call_id))
        self._take_call(kind, node, call_id)
        texts = []
        for key, value in list(node.items()):
            if isinstance(value, str):
                if key in _TEXT_KEYS and (key != "data" or kind == "text"):
                    texts.append(node.pop(key))
            elif isinstance(value, dict | list) and key not in _FREE_FORM_KEYS:
                texts += self._take(value, call_id)
        if kind.endswith(("tool_result", "_call_output")) or node.get("role") in ("tool", "function"):
            other = node.get("content") or node.get("output")
            text = encode(other).decode() if other and not texts else "\n".join(texts)
            self.pieces.append(Piece("result", text, call_id))
            return []
        return texts

    def _take_call(self, kind: str, node: dict[str, Any], call_id: str) -> None:
        if kind == "custom" and isinstance(node.get("custom"), dict):
            node = node["custom"]
        is_call = kind == "custom" or kind.endswith(("tool_use", "_call"))
        for key in ("arguments", *(_ARGUMENT_KEYS if is_call else ())):
            if key in node:
                arguments = node.pop(key)
                text = arguments if isinstance(arguments, str) else encode(arguments).decode()
                self.pieces.append(Piece("call", text, call_id, str(node.get("name") or kind)))

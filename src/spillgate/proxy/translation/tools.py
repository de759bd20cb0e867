"""A request's tools in another API, and the calls to them on their way back."""

import hashlib
import re
from collections.abc import Iterator

from spillgate.providers import Api
from spillgate.proxy.json_objects import Json, as_object, decode, objects_in

_NO_PARAMETERS = {"type": "object", "properties": {}}
_FREE_TEXT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}
# The client runs these, and only one vendor's models know what to pass them.
_BUILT_IN = re.compile(r"local_shell|shell|apply_patch|(bash|text_editor|memory|computer)(_.*)?")


class Tools:
    """Plain functions, which every API has. A tool that the provider would run is left out."""

    def __init__(self, api: Api, fields: Json) -> None:
        self.functions: dict[str, Json] = {}
        """In the neutral form, by the name that the lane knows."""
        self._free_text: set[str] = set()
        self._namespaced: dict[str, Json] = {}
        self._shortened: dict[str, str] = {}
        declared = list(_declared(api, fields))
        for namespace, tool in sorted(declared, key=lambda pair: pair[0] is not None):
            self._add(namespace, tool)

    def name_for_lane(self, item: Json) -> str:
        """Of a call in a Responses history."""
        given = {"namespace": item.get("namespace"), "name": item.get("name")}
        return next((name for name, own in self._namespaced.items() if own == given), str(item.get("name")))

    def name_for_client(self, name: str) -> str:
        return self._shortened.get(name, name)

    def is_free_text(self, name: str) -> bool:
        return name in self._free_text

    def free_text_of(self, arguments: str) -> str:
        text = as_object(decode(arguments)).get("input")
        return text if isinstance(text, str) else arguments

    def for_client(self, item: Json) -> Json:
        """A Responses item. Codex finds a tool by its namespace, and OpenAI checks how an id begins."""
        prefix = {"function_call": "fc_", "custom_tool_call": "ctc_"}.get(item.get("type", ""))
        if prefix is None:
            return item
        return item | self._namespaced.get(item["name"], {}) | {"id": item_id(prefix, item["call_id"])}

    def _add(self, namespace: str | None, tool: Json) -> None:
        kind = tool.get("type") or "function"
        inner = as_object(tool.get(kind)) or tool
        name, description = inner.get("name"), inner.get("description") or ""
        if _BUILT_IN.fullmatch(kind):
            raise ValueError
        if kind not in ("function", "custom") or not isinstance(name, str):
            return
        if namespace:
            own, name = name, accepted_name(f"{namespace}_{name}" if name in self.functions else name)
            self._namespaced[name] = {"namespace": namespace, "name": own}
        elif name != accepted_name(name):
            own, name = name, accepted_name(name)
            self._shortened[name] = own
        schema = as_object(inner.get("parameters") or inner.get("input_schema"))
        if kind == "custom" and "input_schema" not in inner:
            self._free_text.add(name)
            shape = as_object(inner.get("format"))
            if grammar := (as_object(shape.get("grammar")) or shape).get("definition"):
                description += f"\n\nThe input follows this grammar:\n{grammar}"
            schema = _FREE_TEXT
        parameters = schema if "properties" in schema or "$ref" in schema else _NO_PARAMETERS | schema
        self.functions[name] = {
            "type": "function", "name": name, "description": description,
            "parameters": {"type": "object"} | parameters,
        }  # fmt: skip


def accepted_name(name: str) -> str:
    """Anthropic takes the long names of MCP tools, and OpenAI takes 64 letters, digits, `_` and `-`."""
    if re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
        return name
    digest = hashlib.sha256(ascii(name).encode()).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[-55:]}_{digest}"


def item_id(prefix: str, call_id: str) -> str:
    return (prefix + call_id)[:64]


def with_schema(api: Api, tool: Json, schema: Json) -> Json:
    """llm-rosetta would drop each parameter called `title` or `ref`, and all but one branch of an `anyOf`."""
    if api == "chat":
        return tool | {"function": tool["function"] | {"parameters": schema}}
    return tool | {"input_schema" if api == "messages" else "parameters": schema}


def _declared(api: Api, fields: Json) -> Iterator[tuple[str | None, Json]]:
    """With each one's namespace. Codex and Claude Code also declare tools in the midst of the history."""
    tools = objects_in(fields.get("tools"))
    for turn in objects_in(fields.get("input" if api == "responses" else "messages")):
        tools += objects_in(turn.get("tools"))
        for block in objects_in(turn.get("content")) if turn.get("role") == "system" else ():
            tools += objects_in([as_object(block.get("tool")).get("definition")])
    for tool in tools:
        if tool.get("type") == "namespace":
            yield from ((str(tool.get("name")), inner) for inner in objects_in(tool.get("tools")))
        else:
            yield None, tool

"""Crush's Bash configuration, read into the shape of its JSON one.

Source: the README of charmbracelet/crush.
"""

from dataclasses import replace

from spillgate.agents.launch import Launch
from spillgate.agents.scripts.shell import Shell
from spillgate.agents.setting import Setting
from spillgate.documents.node import Node, Scalar

_Fields = dict[tuple[str, ...], Setting]


def crushrc_config(launch: Launch, path: str) -> Setting:
    root = Node({}, 1, 1, 0, 0)
    for call in Shell(launch.configs, launch.env, launch.folder).run_file(path):
        for keys, word in _fields(replace(launch, args=call.words)).items():
            _put(root, keys, word)
    return Setting(path).with_node(root)


def _fields(line: Launch) -> _Fields:
    """What one command sets."""
    words = line.args
    match [word.text for word in words]:
        case ["provider", "add", name, *_]:
            options = {"type": "--type", "base_url": "--base-url", "disable": "--disable"}
            named: _Fields = {("providers", name, key): line.option(flag) for key, flag in options.items()}
            return {("providers", name, "id"): words[2], **named}
        case ["model", "add", name, *_]:
            provider, _, model = name.partition("/")
            return {("providers", provider, "models", model, "id"): words[2].with_text(model)}
        case ["model", "large" | "small" as slot, name, *_]:
            provider, _, model = name.partition("/")
            parts = {"provider": provider, "model": model}
            return {("models", slot, key): words[2].with_text(text) for key, text in parts.items()}
        case ["mcp", "add", name, *_]:
            fields: _Fields = {("mcp", name, key): line.option(f"--{key}") for key in ("url", "disabled")}
            command = [line.option("--command"), *line.options("--args")]
            return fields | {("mcp", name, "command"): words[2].with_text(" ".join(w.text for w in command))}
        case ["option", "default-providers", _]:
            return {("options", "disable_default_providers"): words[2].with_text(str(words[2].is_off))}
    return {}


def _put(node: Node, keys: tuple[str, ...], word: Setting) -> None:
    for depth, key in enumerate(keys if word else (), 1):
        value: Scalar | dict[str, Node] = word.text if depth == len(keys) else {}
        if isinstance(node.value, dict):
            fresh = Node(value, word.line, word.column, 0, 0)
            node.value[key] = fresh if depth == len(keys) else node.value.get(key, fresh)
            node = node.value[key]

"""Setting one value in a file's text, leaving every other character as it is."""

import json
import re
from typing import Any

from spillgate.documents.node import Node
from spillgate.documents.syntax import Syntax, parse
from spillgate.errors import Unreadable

Keys = tuple[str | int, ...]


def set_value(text: str, syntax: Syntax, keys: Keys, value: Any) -> str:
    """Missing parents are added. Raises `Unreadable` unless the result reads as intended."""
    root = parse(text, syntax)
    depth = next(depth for depth in range(len(keys), -1, -1) if root.get(*keys[:depth]))
    node, missing = root.nearest(*keys), keys[depth:]
    if not missing or node.value is None:
        edited, depth = _replace(text, syntax, node, _nested(missing, value)), depth - 1
    elif isinstance(node.value, dict) != isinstance(missing[0], str) or not isinstance(
        node.value, dict | list
    ):
        raise Unreadable("a value has an unexpected type", node.line)
    else:
        edited = _insert(text, syntax, node, keys, _nested(missing, value), value)
    after = parse(edited, syntax)
    written = after.get(*keys)
    edited_keys = keys[: depth + 1]
    if not written or written.plain() != value or _others(after, edited_keys) != _others(root, edited_keys):
        raise Unreadable("the edit would change something else", node.line)
    return edited


def _others(root: Node, keys: Keys) -> Any:
    """The data without the edited value. YAML aliases of it, which change along, are left out too."""
    target = root.get(*keys)

    def plain(node: Node) -> Any:
        kept = [child for child in node.children() if not (target and child.start == target.start)]
        return [plain(child) for child in kept] if isinstance(node.value, dict | list) else node.value

    return plain(root)


def _nested(keys: Keys, value: Any) -> Any:
    for key in reversed(keys):
        value = {key: value} if isinstance(key, str) else [value]
    return value


def _replace(text: str, syntax: Syntax, node: Node, value: Any) -> str:
    old = text[node.start : node.end]
    anchor = "".join(re.findall(r"^&\S+\s+", old)) if syntax == "yaml" else ""
    quote = old[len(anchor) :][:1]
    if quote == "'" and isinstance(value, str) and "'" not in value:
        new = f"'{value}'"
    elif quote != '"' and syntax not in ("json", "jsonc", "toml"):
        new = _bare(value)
    else:
        new = _json(value)
    space = " " if not old and syntax == "yaml" else ""
    return text[: node.start] + space + anchor + new + old[len(old.rstrip()) :] + text[node.end :]


def _insert(text: str, syntax: Syntax, parent: Node, keys: Keys, addition: Any, value: Any) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if syntax == "toml":
        offset, lines = _toml_lines(text, parent, keys, addition, value)
    elif text[parent.start : parent.end].startswith(("{", "[")):
        return _insert_in_brackets(text, parent, addition, newline)
    elif syntax == "yaml":
        offset, lines = _yaml_lines(text, parent, addition)
    elif syntax in ("json", "jsonc"):
        offset, lines = len(text), _json(addition, "  ").split("\n")
    elif syntax in ("dotenv", "shell"):
        offset, lines = len(text), [f"{'export ' * (syntax == 'shell')}{keys[0]}={_bare(value)}"]
    else:
        raise Unreadable("only a value that is already there can be set")
    if text[:offset].endswith("\n") or not offset:
        return text[:offset] + "".join(line + newline for line in lines) + text[offset:]
    return text[:offset] + "".join(newline + line for line in lines) + text[offset:]


def _insert_in_brackets(text: str, parent: Node, addition: Any, newline: str) -> str:
    last = max(parent.children(), key=lambda child: child.end, default=None)
    close = parent.end - 1
    if last and "\n" not in text[last.end : close]:
        return f"{text[: last.end]}, {_json(addition)[1:-1]}{text[last.end :]}"
    outer = _indent_at(text, parent.start)
    unit = [*re.findall(r'(?m)^[ \t]+(?=")', text), "  "][0]
    inner = _indent_at(text, (last.key or last).start) if last else outer + unit
    members = "".join(newline + inner + line[len(unit) :] for line in _json(addition, unit).split("\n")[1:-1])
    end = len(text[:close].rstrip())
    if not last:
        return text[:end] + members + newline + outer + text[close:]
    if text[last.end :].lstrip().startswith(","):
        return f"{text[:end]}{members},{text[end:]}"
    return f"{text[: last.end]},{text[last.end : end]}{members}{text[end:]}"


def _yaml_lines(text: str, parent: Node, addition: Any) -> tuple[int, list[str]]:
    """The new lines go after the block's last line that is not a comment."""
    block = text[parent.start : parent.end]
    first_member = parent.end - len(re.sub(r"\A(?:[&!]\S*\s+|#.*\s+)*", "", block))
    column = first_member - text.rfind("\n", 0, first_member) - 1 if block else 0
    content = [*re.finditer(rf"(?m)^(?! {{0,{column}}}#)[ \t]*\S.*\n?", block)]
    offset = parent.start + content[-1].end() if content else len(text)
    return offset, [" " * column + line for line in _yaml(addition)]


def _yaml(value: Any) -> list[str]:
    if isinstance(value, list):
        return [f"- {_bare(item)}" for item in value]
    lines = []
    for key, member in value.items():
        if isinstance(member, dict | list) and member:
            lines += [f"{key}:", *(f"  {line}" for line in _yaml(member))]
        else:
            lines.append(f"{key}: {_bare(member)}")
    return lines


def _toml_lines(text: str, parent: Node, keys: Keys, addition: Any, value: Any) -> tuple[int, list[str]]:
    pair = f"{keys[-1]} = {_json(value)}"
    if addition != {keys[-1]: value}:
        return len(text), [*([""] if text.strip() else []), f"[{'.'.join(map(str, keys[:-1]))}]", pair]
    inside = [child.end for child in parent.children() if parent.start < child.end <= parent.end]
    return text.find("\n", max(inside, default=parent.start)) + 1 or len(text), [pair]


def _indent_at(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip())]


def _bare(value: Any) -> str:
    """Without quotes where YAML, dotenv and the shell all read it as the same text."""
    plain = isinstance(value, str) and re.fullmatch(r"(?!(?i:true|false|null)$)[A-Za-z][\w./:=-]*\w", value)
    return str(value) if plain else _json(value)


def _json(value: Any, indent: str | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)

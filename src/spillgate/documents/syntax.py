"""The formats by name. Each parser is imported when a file first needs it."""

import re
from typing import Literal

from spillgate.documents.node import Node

Syntax = Literal["json", "jsonc", "json5", "yaml", "toml", "dotenv", "shell", "front matter"]


def parse(text: str, syntax: Syntax) -> Node:
    """A file that holds nothing is an empty mapping. The mappings of a YAML stream are read as one."""
    empty = Node({}, 1, 1, len(text), len(text))
    if syntax == "dotenv":
        from spillgate.documents.dotenv_file import parse_dotenv

        return parse_dotenv(text)
    if syntax == "shell":
        from spillgate.documents.shell import parse_assignments

        return parse_assignments(text)
    if syntax == "front matter":
        return _front_matter(text.replace("\r\n", " \n").replace("\r", "\n"))
    if syntax == "toml":
        from spillgate.documents.toml_file import parse_toml

        return parse_toml(text)
    if syntax == "json5":
        return _json5(text)
    if syntax in ("json", "jsonc"):
        from spillgate.documents.json_file import parse_json

        lenient = syntax == "jsonc"
        if re.fullmatch(r"(?:\s|//.*+)*+" if lenient else r"\s*", text):
            return empty
        return parse_json(text, comments=lenient, trailing_commas=lenient)
    from spillgate.documents.yaml_file import parse_yaml

    *earlier, last = [document for document in parse_yaml(text) if document.value is not None] or [empty]
    for document in reversed(earlier):
        if isinstance(document.value, dict) and isinstance(last.value, dict):
            last.value = document.value | last.value
    return last


def _json5(text: str) -> Node:
    """Without its comments, JSON5 is YAML's flow style once each colon has a space after it."""
    strings_and_comments = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(//.*|/\*(?s:.*?)\*/|\t)|(:)(?=\S)"""

    def for_yaml(token: re.Match[str]) -> str:
        return re.sub(r".", " ", token[1]) if token[1] else ": " if token[2] else token[0]

    return parse(re.sub(strings_and_comments, for_yaml, text), "yaml")


def _front_matter(text: str) -> Node:
    """The one-word values of a Markdown header. Tools accept headers that are not valid YAML."""
    header = re.match(r"(?ms)---\s*?\n.*?^---", text)
    values = {}
    for pair in re.finditer(r"""(?m)^([\w-]+):[ \t]*(["']?([^\s"']+)["']?)""", header[0] if header else ""):
        line, column = text.count("\n", 0, pair.start()) + 1, pair.start(2) - pair.start() + 1
        values[pair[1]] = Node(pair[3], line, column, *pair.span(2))
    return Node(values, 1, 1, 0, len(text))

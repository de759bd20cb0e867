"""The formats by name. Each parser is imported when a file first needs it."""

import re
from typing import Literal

from spillgate.documents.node import Node

Syntax = Literal["json", "jsonc", "yaml", "toml", "dotenv", "front matter"]


def parse(text: str, syntax: Syntax) -> Node:
    """A file that holds nothing is an empty mapping. The mappings of a YAML stream are read as one."""
    empty = Node({}, 1, 1, len(text), len(text))
    if syntax == "dotenv":
        from spillgate.documents.dotenv_file import parse_dotenv

        return parse_dotenv(text)
    if syntax == "toml":
        from spillgate.documents.toml_file import parse_toml

        return parse_toml(text)
    if syntax in ("json", "jsonc"):
        from spillgate.documents.json_file import parse_json

        lenient = syntax == "jsonc"
        if re.fullmatch(r"(?:\s|//.*+)*+" if lenient else r"\s*", text):
            return empty
        return parse_json(text, comments=lenient, trailing_commas=lenient)
    from spillgate.documents.yaml_file import parse_yaml

    if syntax == "front matter":
        header = re.match(r"---\s*?\n.*?^(?=---)", text, re.DOTALL | re.MULTILINE)
        text = header[0] if header else ""
    *earlier, last = [document for document in parse_yaml(text) if document.value is not None] or [empty]
    for document in reversed(earlier):
        if isinstance(document.value, dict) and isinstance(last.value, dict):
            last.value = document.value | last.value
    return last

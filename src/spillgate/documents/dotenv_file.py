"""Dotenv files, as python-dotenv reads them."""

import io
import re

from dotenv.parser import parse_stream

from spillgate.documents.node import Node

_BEFORE_VALUE = re.compile(r"[^=]*=[ \t]*")
_VALUE = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL)


def parse_dotenv(text: str) -> Node:
    """A mapping of variables, not expanded. Like the tools, it skips lines that assign nothing."""
    variables: dict[str, Node] = {}
    offset, line = 0, 1
    for binding in parse_stream(io.StringIO(text, newline="")):
        source = binding.original.string
        if binding.key and binding.value is not None and (before := _BEFORE_VALUE.match(source)):
            start = before.end()
            quoted = _VALUE.match(source, start)
            end = quoted.end() if quoted else start + len(binding.value)
            row, column = line + source.count("\n", 0, start), start - source.rfind("\n", 0, start)
            variables.pop(binding.key, None)
            variables[binding.key] = Node(binding.value, row, column, offset + start, offset + end)
        offset += len(source)
        line += source.count("\n")
    return Node(variables, 1, 1, 0, len(text))

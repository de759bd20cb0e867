"""JSON, and JSON with comments and trailing commas."""

import json
from collections.abc import Iterator
from typing import Any

import tree_sitter
import tree_sitter_json

from spillgate.documents.node import MAX_DEPTH, Node
from spillgate.errors import Unreadable

_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


def parse_json(text: str, *, comments: bool = False, trailing_commas: bool = False) -> Node:
    if comments or trailing_commas:
        text = _blank_extras(text, comments, trailing_commas)
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        raise Unreadable(f"not valid JSON: {_cause(error)}", error.lineno, error.colno) from None
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except ValueError:
        raise Unreadable("not valid JSON: a number is too long") from None
    root = _syntax(text)
    if root.has_error:
        wrong = next((token for token in _tokens(root) if token.is_error), root)
        raise Unreadable("not valid JSON: NaN and Infinity are not numbers", wrong.start_point.row + 1)
    return _node(root.named_children[0], text, 0)


def _cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if not error.doc.strip():
        return "the file is empty"
    if rest.startswith(("//", "/*", "#")):
        return "comments are not allowed here"
    if rest.lstrip(", \t\r\n").startswith(("}", "]")) and "," in (
        error.doc[: error.pos].rstrip()[-1:],
        rest[0],
    ):
        return "a trailing comma is not allowed here"
    if rest.startswith(("\u201c", "\u201d", "'")):
        return 'strings need straight double quotes (")'
    return error.msg[0].lower() + error.msg[1:].removesuffix(" at")


def _syntax(text: str) -> tree_sitter.Node:
    # One byte per character, so that the parser's offsets are offsets in `text`.
    source = text.encode("ascii", "replace").replace(b"e+", b"e0").replace(b"E+", b"E0")
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_json.language())).parse(source).root_node


def _tokens(root: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.child_count and node.type != "string":
            pending.extend(reversed(node.children))
        elif not node.is_missing:
            yield node


def _blank_extras(text: str, comments: bool, trailing_commas: bool) -> str:
    """Spaces in place of what strict JSON forbids, so that every position stays."""
    chars = list(text)
    previous = None
    for token in _tokens(_syntax(text)):
        start, end = token.byte_range
        if token.type == "comment":
            if comments:
                chars[start:end] = (char if char == "\n" else " " for char in text[start:end])
            continue
        if trailing_commas and token.type in ("}", "]") and previous and previous.type == ",":
            chars[previous.start_byte] = " "
        previous = token
    return "".join(chars)


def _node(syntax: tree_sitter.Node, text: str, depth: int) -> Node:
    row, column = syntax.start_point
    if depth > MAX_DEPTH:
        raise Unreadable(_TOO_DEEP, row + 1, column + 1)
    value: Any
    repeated = []
    if syntax.type == "object":
        value = {}
        for pair in syntax.named_children:
            key, child = (_node(part, text, depth + 1) for part in pair.named_children)
            child.key = key
            if key.value in value:
                repeated.append(key)
            value[key.value] = child
    elif syntax.type == "array":
        value = [_node(child, text, depth + 1) for child in syntax.named_children]
    else:
        value = json.loads(text[syntax.start_byte : syntax.end_byte])
    return Node(value, row + 1, column + 1, syntax.start_byte, syntax.end_byte, None, tuple(repeated))

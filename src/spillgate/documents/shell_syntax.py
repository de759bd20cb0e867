"""Reading tree-sitter's Bash syntax tree."""

import re

import tree_sitter

from spillgate.documents.node import Node

COMPUTED = ("command_substitution", "process_substitution", "arithmetic_expansion")


def word_of(syntax: tree_sitter.Node, script: str) -> Node:
    row, column = syntax.start_point
    return Node(text_of(syntax, script), row + 1, column + 1, syntax.start_byte, syntax.end_byte)


def text_of(syntax: tree_sitter.Node, script: str) -> str:
    """Without quotes. A command's output is `${command}`, unless it only looks a program up."""
    source = script[syntax.start_byte : syntax.end_byte]
    if syntax.type in COMPUTED:
        found = re.match(r"(?:\$\(|`)(?:which|command -v) ([\w.-]+)", source)
        return found[1] if found else "${command}"
    if syntax.type in ("concatenation", "command_name", "variable_assignment"):
        return "".join(text_of(child, script) for child in syntax.children)
    if syntax.type == "string":
        return re.sub(r'\\(["\\])', r"\1", source[1:-1])
    if syntax.type == "word":
        return re.sub(r"\\([^$])", r"\1", source)
    return source[1:-1] if syntax.type == "raw_string" else source


def parts_of(syntax: tree_sitter.Node) -> list[tree_sitter.Node]:
    return [child for child in syntax.named_children if child.type != "comment"]


def joined_by(syntax: tree_sitter.Node, operator: str) -> bool:
    return any(child.type == operator for child in syntax.children)


def keyword_start(syntax: tree_sitter.Node, keyword: str) -> int:
    return next((child.start_byte for child in syntax.children if child.type == keyword), syntax.end_byte)

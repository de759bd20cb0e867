"""TOML. The standard library gives the values, and tree-sitter their positions."""

import re
import tomllib
from collections import Counter
from typing import Any

import tree_sitter
import tree_sitter_toml

from spillgate.documents.node import MAX_DEPTH, Node, Scalar
from spillgate.errors import Unreadable

_Keys = tuple[str | int, ...]


def parse_toml(text: str) -> Node:
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        # The parser's message may go on to quote the file.
        cause = re.split(r""" ?[('"]""", cause)[0] if "xpected" not in cause else cause
        position = [int(number) for number in re.findall(r"\d+", place)] or [text.count("\n") + 1]
        raise Unreadable(f"not valid TOML: {cause[0].lower()}{cause[1:]}", *position) from None
    except (RecursionError, ValueError):
        raise Unreadable("not valid TOML: a value is too long or too deeply nested") from None
    # One byte per character, so that the parser's offsets are offsets in `text`.
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_toml.language()))
    root = parser.parse(text.encode("ascii", "replace")).root_node
    return _Places(text, root).node(data, (), root)


class _Places:
    """The syntax that stands for each path of keys."""

    def __init__(self, text: str, root: tree_sitter.Node) -> None:
        self.text = text
        self.syntax: dict[_Keys, tree_sitter.Node] = {}
        self.lengths: Counter[_Keys] = Counter()
        self._visit(root, ())

    def node(self, data: Any, keys: _Keys, parent: tree_sitter.Node) -> Node:
        syntax = self.syntax.get(keys, parent)
        row, column = syntax.start_point
        if len(keys) > MAX_DEPTH:
            raise Unreadable(f"nested more than {MAX_DEPTH} levels deep", row + 1)
        node = Node(None, row + 1, column + 1, syntax.start_byte, syntax.end_byte)
        if isinstance(data, dict):
            node.value = {key: self.node(member, (*keys, key), syntax) for key, member in data.items()}
        elif isinstance(data, list):
            node.value = [self.node(item, (*keys, index), syntax) for index, item in enumerate(data)]
        else:
            node.value = data if isinstance(data, Scalar) else str(data)
        return node

    def _visit(self, syntax: tree_sitter.Node, keys: _Keys) -> None:
        if len(keys) > MAX_DEPTH:
            return
        self.syntax[keys] = syntax
        children = [child for child in syntax.named_children if child.type != "comment"]
        for index, child in enumerate(children):
            if syntax.type == "array":
                self._visit(child, (*keys, index))
            elif child.type == "pair":
                value = [part for part in child.named_children if part.type != "comment"][-1]
                self._visit(value, self._descend(keys, child))
            elif child.type in ("table", "table_array_element"):
                self._visit(child, self._descend((), child))

    def _descend(self, keys: _Keys, owner: tree_sitter.Node) -> _Keys:
        """Follows the dotted key of a pair or a table, through the latest element of each array of tables."""
        key = owner.named_children[0]
        try:
            steps = tomllib.loads(f"{self.text[key.start_byte : key.end_byte]} = 0")
        except tomllib.TOMLDecodeError:
            raise Unreadable("a TOML key cannot be placed", key.start_point.row + 1) from None
        while steps:
            ((name, steps),) = steps.items()
            keys = (*keys, name)
            self.syntax.setdefault(keys, owner)
            if not steps and owner.type == "table_array_element":
                self.lengths[keys] += 1
            if keys in self.lengths:
                keys = (*keys, self.lengths[keys] - 1)
        return keys

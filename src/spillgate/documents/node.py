"""A parsed value with its position."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

MAX_DEPTH = 100
Scalar = str | int | float | bool | None


@dataclass(slots=True)
class Node:
    """`line` and `column` count from 1; `start` and `end` are offsets in the decoded text."""

    value: "Scalar | list[Node] | dict[str, Node]"
    line: int
    column: int
    start: int
    end: int
    key: "Node | None" = None
    """The key that this value stands under."""
    repeated: "tuple[Node, ...]" = ()
    """In a mapping: the keys that repeat an earlier one. The last value wins."""

    def get(self, *path: str | int) -> "Node | None":
        node: Node | None = self
        for step in path:
            if node is None:
                break
            if isinstance(step, str):
                node = node.value.get(step) if isinstance(node.value, dict) else None
            else:
                node = node.value[step] if isinstance(node.value, list) and step < len(node.value) else None
        return node

    def nearest(self, *path: str | int) -> "Node":
        """The node at `path`, or its deepest ancestor that exists."""
        return self.get(*path) or self.nearest(*path[:-1])

    def children(self) -> "list[Node]":
        if isinstance(self.value, dict):
            return list(self.value.values())
        return self.value if isinstance(self.value, list) else []

    def walk(self) -> "Iterator[Node]":
        yield self
        for child in self.children():
            yield from child.walk()

    def plain(self) -> Any:
        """The value without positions."""
        if isinstance(self.value, dict):
            return {key: child.plain() for key, child in self.value.items()}
        if isinstance(self.value, list):
            return [child.plain() for child in self.value]
        return self.value

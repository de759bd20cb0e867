"""YAML, typed as version 1.2 types it: `on` and `1:30` are text, and unknown tags are ignored."""

from typing import Any

import yaml

from spillgate.documents.node import MAX_DEPTH, Node, Scalar
from spillgate.errors import Unreadable

MAX_NODES = 500_000
_WORDS: dict[str, Scalar] = {"true": True, "false": False, "null": None, "~": None, "": None}


def parse_yaml(text: str) -> list[Node]:
    """One node per document. Aliases and `<<` merges are expanded, up to `MAX_NODES` values."""
    try:
        _refuse_deep_nesting(text)
        builder = _Builder()
        return [builder.node(document, 0) for document in yaml.compose_all(text, yaml.CSafeLoader)]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line, column = (mark.line, mark.column) if mark else (0, 0)
        cause = "a tab is used for indentation" if mark and text[mark.index :][:1] == "\t" else error.problem
        raise Unreadable(f"not valid YAML: {cause}", line + 1, column + 1) from None
    except (yaml.YAMLError, UnicodeError):
        raise Unreadable("not valid YAML: it holds control characters") from None


def _refuse_deep_nesting(text: str) -> None:
    """The C composer recurses without a limit, and would crash the process."""
    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise Unreadable(f"nested more than {MAX_DEPTH} levels deep")


class _Builder:
    def __init__(self) -> None:
        self.budget = MAX_NODES

    def node(self, source: yaml.Node, depth: int) -> Node:
        start, end = source.start_mark, source.end_mark
        self.budget -= 1
        if self.budget < 0 or depth > MAX_DEPTH:
            limits = f"{MAX_NODES:,} values or {MAX_DEPTH} levels"
            raise Unreadable(f"with its aliases expanded it exceeds {limits}", start.line + 1)
        node = Node(None, start.line + 1, start.column + 1, start.index, end.index)
        if isinstance(source, yaml.MappingNode):
            self._fill_mapping(node, source, depth + 1)
        elif isinstance(source, yaml.SequenceNode):
            node.value = [self.node(child, depth + 1) for child in source.value]
        else:
            node.value = _scalar(source)
        return node

    def _fill_mapping(self, node: Node, source: yaml.MappingNode, depth: int) -> None:
        merged: dict[str, Node] = {}
        own: dict[str, Node] = {}
        for source_key, source_value in source.value:
            key, child = self.node(source_key, depth), self.node(source_value, depth)
            if source_key.tag == "tag:yaml.org,2002:merge":
                for parent in child.value if isinstance(child.value, list) else [child]:
                    if isinstance(parent.value, dict):
                        merged = parent.value | merged
            elif isinstance(source_key, yaml.ScalarNode):
                if source_key.value in own:
                    node.repeated += (key,)
                key.value, child.key = source_key.value, key
                own[source_key.value] = child
        node.value = merged | own


def _scalar(source: Any) -> Scalar:
    text: str = source.value
    if source.style:
        return text
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    # Only a number that prints as it was written, so that the model name 3.10 stays itself.
    for number in (int, float) if text[-1].isdigit() else ():
        try:
            if str(value := number(text)) == text:
                return value
        except ValueError:
            continue
    return text

"""A place in a config file, with the value that stands there, if any."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

from spillgate.display import quoted
from spillgate.documents.node import Node

_ITEM_NAMES = ("id", "name", "model_name", "title", "model", "uses")


@dataclass(frozen=True, slots=True)
class Setting:
    """Indexing never fails: an absent setting is false, and stands where its nearest parent does."""

    path: str = ""
    line: int = 1
    column: int = 1
    node: Node | None = None
    text: str = ""
    """A scalar as text, perhaps with its variables expanded."""
    keys: tuple[str | int, ...] = ()
    trail: tuple[str, ...] = ()
    """Like `keys`, but with list items by name, so that it survives a reordering."""
    prefix: str = ""
    """What stands before the value within the same scalar, as in `NAME=value`."""
    weaker: "Setting | None" = None
    """The same place in the layers that this one overrides."""

    def __bool__(self) -> bool:
        has_members = self.node and isinstance(self.node.value, dict | list) and self.node.value
        return bool(self.text or has_members or self.weaker)

    def __getitem__(self, keys: str | int | tuple[str | int, ...]) -> "Setting":
        return reduce(Setting._child, keys if isinstance(keys, tuple) else (keys,), self)

    def __iter__(self) -> "Iterator[Setting]":
        """A mapping's values, a list's items, or a scalar as a list of one."""
        if self.node and isinstance(self.node.value, list):
            return (self[index] for index in range(len(self.node.value)))
        return iter([self] if self.text else self.entries().values())

    def entries(self) -> "dict[str, Setting]":
        """A mapping's members, from all layers."""
        return {name: self[name] for name in self._names()}

    def texts(self) -> list[str]:
        return [item.text for item in self]

    def with_text(self, text: str) -> "Setting":
        return replace(self, text=text)

    def with_node(self, node: Node, name: str = "") -> "Setting":
        """This place, moved to a value that was parsed apart from its file's tree."""
        at = node.key if node.key and node.children() else node
        names = (name,) if name else ()
        return Setting(self.path, at.line, at.column, node, _as_text(node), names, (*self.trail, *names))

    def over(self, weaker: "Setting") -> "Setting":
        """Mappings merge key by key. Anything else hides what is beneath it."""
        if not self.exists:
            return weaker if weaker.exists else self
        if not (self.is_mapping and weaker.is_mapping):
            return self
        return replace(self, weaker=weaker if self.weaker is None else self.weaker.over(weaker))

    @property
    def next_item(self) -> "Setting":
        """The place just after a list's end."""
        return self[len(list(self))]

    @property
    def exists(self) -> bool:
        return self.node is not None

    @property
    def is_mapping(self) -> bool:
        return self.node is not None and isinstance(self.node.value, dict)

    @property
    def is_on(self) -> bool:
        return self.text.lower() in ("true", "1", "yes", "on")

    @property
    def is_off(self) -> bool:
        return self.text.lower() in ("false", "0", "no", "off")

    @property
    def name(self) -> str:
        """The keys that lead here, fit to show."""
        steps = (f"[{key}]" if isinstance(key, int) else f".{quoted(key)[1:-1]}" for key in self.keys)
        return self.prefix.rstrip("=") or "".join(steps).removeprefix(".") or "its command"

    def _names(self) -> list[str]:
        if not (self.node and isinstance(self.node.value, dict)):
            return []
        return [*([] if self.weaker is None else self.weaker._names()), *self.node.value]

    def _child(self, key: str | int) -> "Setting":
        node = self.node.get(key) if self.node else None
        place = self.with_node(node) if node else Setting(self.path, self.line, self.column)
        step = key if isinstance(key, str) else _item_name(node)
        child = replace(place, keys=(*self.keys, key), trail=(*self.trail, step))
        return child if self.weaker is None else child.over(self.weaker._child(key))


UNSET = Setting()


def merged(*layers: Setting) -> Setting:
    """`layers` come strongest first."""
    return reduce(Setting.over, layers) if layers else UNSET


def _as_text(node: Node) -> str:
    if node.value is None or isinstance(node.value, dict | list):
        return ""
    return str(node.value).lower() if isinstance(node.value, bool) else str(node.value).strip()


def _item_name(item: Node | None) -> str:
    if item is None:
        return ""
    return _as_text(next((name for key in _ITEM_NAMES if (name := item.get(key))), item))

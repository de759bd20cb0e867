"""The files of one tree as the tools' modules see them."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from spillgate.agents.setting import Setting
from spillgate.agents.variables import Env
from spillgate.documents.node import Node
from spillgate.documents.syntax import Syntax, parse
from spillgate.errors import Missing, TooLarge, Unreadable
from spillgate.files import MAX_CONFIG_BYTES, decode_text
from spillgate.policy.hosts import host_of, is_local
from spillgate.policy.model import Policy
from spillgate.trees import Tree

HOME = "~"
ENVIRONMENT = "(environment)"
UNNAMED_MODEL = "<your model>"
_MAX_SEARCHED_BYTES = 64_000_000


class Workspace:
    """Reads each file once, and keeps track of which were read and which could not be.

    With `environ`, it stands for one machine: the tree's paths under `~/` are home-level configs.
    """

    def __init__(self, tree: Tree, policy: Policy, environ: Mapping[str, str] | None = None) -> None:
        self.tree = tree
        self.policy = policy
        self.is_machine = environ is not None
        outside = Setting(ENVIRONMENT)
        self.environ = Env(
            {name: outside.holding(Node(value, 1, 1, 0, 0), name) for name, value in (environ or {}).items()}
        )
        self.router = policy.router
        self.model = policy.local.model or UNNAMED_MODEL
        self.texts: dict[str, str] = {}
        self.syntaxes: dict[str, Syntax] = {}
        self.unreadable: dict[str, Unreadable] = {}
        self._documents: dict[str, Setting] = {}

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(self.tree.paths)

    def is_local(self, url: str) -> bool:
        return is_local(host_of(url), self.policy.local_hosts)

    def text(self, path: str) -> str:
        """Empty if the file is not in the tree or cannot be read."""
        if path not in self.texts and path in self.paths:
            with self.reading(path):
                self.texts[path] = decode_text(self.tree.read(path))
        return self.texts.get(path, "")

    def mentions(self, path: str, marker: str) -> bool:
        """Whether a file of a common kind is worth parsing. One that is not never gets a finding."""
        try:
            data = self.tree.read(path, _MAX_SEARCHED_BYTES) if path in self.paths else b""
        except Unreadable:
            return False
        found = re.search(marker, decode_text(data, "replace")) is not None
        if found and len(data) > MAX_CONFIG_BYTES:
            self.unreadable[path] = TooLarge(MAX_CONFIG_BYTES)
        return found

    def load(self, path: str, syntax: Syntax, marker: str = "") -> Setting:
        """The root of a file. It does not exist if the file is missing, unreadable or without `marker`."""
        if path not in self._documents and (not marker or self.mentions(path, marker)):
            self._documents[path] = Setting(path)
            self.syntaxes[path] = syntax
            text = self.text(path)
            if path in self.texts:
                with self.reading(path):
                    self._documents[path] = Setting(path).holding(parse(text, syntax))
        return self._documents.get(path, Setting(path))

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """Records a failure to read `path`, so that the other files are still judged."""
        try:
            yield
        except Missing:
            pass
        except Unreadable as error:
            self.unreadable.setdefault(path, error)


def join(folder: str, name: str) -> str:
    """A root-relative path. One that starts at `~` stays there."""
    path = posixpath.normpath(name if name.startswith(f"{HOME}/") else posixpath.join(folder, name))
    return "" if path == "." else path


def upward(folder: str) -> list[str]:
    """`folder` and its parents, up to the root."""
    steps = folder.split("/") if folder else []
    return ["/".join(steps[:depth]) for depth in range(len(steps), -1, -1)]

"""The files of one tree as the tools' modules see them."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property

from spillgate.agents.setting import Setting
from spillgate.agents.variables import Env
from spillgate.documents.node import Node
from spillgate.documents.syntax import Syntax, parse
from spillgate.errors import Missing, TooLarge, Unreadable
from spillgate.files import decode_text
from spillgate.policy.hosts import host_of, is_local
from spillgate.policy.model import Policy
from spillgate.repo.trees import GitTree, Tree, WorkingTree

HOME = "~"
ENVIRONMENT = "(environment)"
UNNAMED_MODEL = "<your model>"
_MAX_SEARCHED_BYTES = 64_000_000
_CODE_ENDING = r"\.(sh|bash|ya?ml|py)$"
_MAX_DEPTH = 20
_MAX_REFERENCES = 500


class Configs:
    """Reads each file once, and keeps track of which were read and which could not be.

    With `environ`, it stands for one machine: the tree's paths under `~/` are home-level configs.
    """

    def __init__(self, tree: Tree, policy: Policy, environ: Mapping[str, str] | None = None) -> None:
        self.tree = tree
        self.policy = policy
        self.is_machine = environ is not None
        outside = Setting(ENVIRONMENT)
        self.environ = Env(
            {
                name: outside.with_node(Node(value, 1, 1, 0, 0), name)
                for name, value in (environ or {}).items()
            }
        )
        self.router = policy.router
        self.user_level_url = (policy.remote and policy.local.url) or f"{policy.router}/v1"
        """For a setting that all repositories share, which must not name a router that can offload."""
        self.model = policy.local.main_model or UNNAMED_MODEL
        self.read_without_router: set[str] = set()
        """The configs that a CI job reads without having started a router."""
        self.texts: dict[str, str] = {}
        self.syntaxes: dict[str, Syntax] = {}
        self.unreadable: dict[str, Unreadable] = {}
        self._documents: dict[tuple[str, Syntax], Setting] = {}
        self._glanced = ("", "")
        self._followed: Counter[tuple[str, str]] = Counter()
        self._mentions: dict[tuple[str, str], bool] = {}
        self._stack: list[tuple[str, str]] = []

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(self.listed)

    @cached_property
    def listed(self) -> list[str]:
        return [*self.tree.paths, *self._linked]

    @cached_property
    def _linked(self) -> dict[str, str]:
        """Where a dot-folder is a link to another folder: the files as a tool names them, and as git does."""
        tree = self.tree
        if not isinstance(tree, WorkingTree | GitTree):
            return {}
        dotted = (path for path in tree.paths if re.fullmatch(r"\.[\w-]+", path.rpartition("/")[2]))
        targets = {link: f"{target}/" for link in dotted if (target := tree.link_target(link))}
        return {
            f"{link}/{path.removeprefix(target)}": path
            for link, target in targets.items()
            for path in tree.paths
            if path.startswith(target)
        }

    def real(self, path: str) -> str:
        """The name under which the tree holds a file."""
        return self._linked.get(path, path)

    def is_local(self, url: str) -> bool:
        return is_local(host_of(url), self.policy.local_hosts)

    def text(self, path: str) -> str:
        """Empty if the file is not in the tree or cannot be read."""
        with self.reading(path):
            return self._read(path)
        return ""

    def glance(self, path: str) -> str:
        """The text, for a search. Neither its size nor its encoding is held against the file."""
        if self._glanced[0] != path:
            data = b""
            with self.reading(path), suppress(TooLarge):
                data = self.tree.read(self.real(path), _MAX_SEARCHED_BYTES) if path in self.paths else b""
            self._glanced = path, decode_text(data, "replace")
        return self._glanced[1]

    def mentions(self, path: str, marker: str) -> bool:
        if (path, marker) not in self._mentions:
            self._mentions[path, marker] = re.search(marker, self.glance(path)) is not None
        return self._mentions[path, marker]

    def load(self, path: str, syntax: Syntax) -> Setting:
        """The root of an agent's config. It does not exist if the file is missing or unreadable."""
        with self.reading(path):
            return self._parse(path, syntax)
        return Setting(path)

    def peek(self, path: str, syntax: Syntax) -> Setting:
        """The root of an ordinary file that an agent's config refers to. It is no finding if unreadable."""
        with suppress(Unreadable):
            return self._parse(path, syntax)
        return Setting(path)

    def load_if(self, path: str, syntax: Syntax, marker: str) -> Setting:
        """The root of a file that counts as an agent's config only if it holds `marker`."""
        return self.load(path, syntax) if self.mentions(path, marker) else self.peek(path, syntax)

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """Records a failure to read `path`, so that the other files are still judged."""
        try:
            yield
        except Missing:
            pass
        except Unreadable as error:
            self.unreadable.setdefault(self.real(path), error)

    @contextmanager
    def following(self, path: str, part: str = "") -> Iterator[bool]:
        """Gives false where a reference to `path` must not be followed: in a cycle, or past a limit."""
        self._followed[path, part] += 1
        if len(self._stack) >= _MAX_DEPTH or self._followed[path, part] > _MAX_REFERENCES:
            limits = f"more than {_MAX_DEPTH} levels deep or {_MAX_REFERENCES:,} times"
            self.unreadable.setdefault(path, Unreadable(f"it is referred to {limits}"))
        may_follow = (path, part) not in self._stack and path not in self.unreadable
        self._stack.append((path, part))
        try:
            yield may_follow
        finally:
            self._stack.pop()

    def exists(self, path: str) -> bool:
        """False for a tracked file that was deleted, and for a dangling link."""
        self.text(path)
        return self.real(path) in self.texts or self.real(path) in self.unreadable

    def may_be_code(self, path: str) -> bool:
        """For a path in a command, which may as well be a submodule or a link to a folder."""
        if path not in self.paths or re.search(_CODE_ENDING, path):
            return path in self.paths
        try:
            self.tree.read(self.real(path))
        except Unreadable:
            return False
        return True

    def _read(self, path: str) -> str:
        if path not in self.paths:
            raise Missing
        if (path := self.real(path)) not in self.texts:
            self.texts[path] = decode_text(self.tree.read(path))
        return self.texts[path]

    def _parse(self, path: str, syntax: Syntax) -> Setting:
        path = self.real(path)
        if (path, syntax) not in self._documents:
            self._documents[path, syntax] = Setting(path).with_node(parse(self._read(path), syntax))
            self.syntaxes.setdefault(path, syntax)
        return self._documents[path, syntax]


def join(folder: str, name: str) -> str:
    """A root-relative path. One that starts at `~` stays there."""
    path = posixpath.normpath(name if name.startswith(f"{HOME}/") else posixpath.join(folder, name))
    return "" if path == "." else path


def upward(folder: str) -> list[str]:
    """`folder` and its parents, up to the root."""
    steps = folder.split("/") if folder else []
    return ["/".join(steps[:depth]) for depth in range(len(steps), -1, -1)]

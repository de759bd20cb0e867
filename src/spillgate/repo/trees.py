"""One way to read a repository's files, whether from the working tree, the index or a commit."""

import os
import posixpath
import subprocess
import threading
import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import NamedTuple, Protocol

from spillgate.errors import Missing, TooLarge, Unreadable
from spillgate.files import MAX_CONFIG_BYTES, read_regular
from spillgate.repo.git import Repo, split_names
from spillgate.repo.inventory import Inventory, take_inventory

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
_MAX_LINK_HOPS = 8
_MOST_PATHSPECS = 100
_RECENT_COMMITS = 100

Select = Callable[[bytes], Collection[str]]
"""Picks among names that each end in NUL."""


class Tree(Protocol):
    @property
    def paths(self) -> list[str]:
        """Every file, root-relative."""

    def read(self, path: str, limit: int = MAX_CONFIG_BYTES) -> bytes:
        """The file's bytes, following links. Raises `Unreadable`, or its subclass `Missing`."""


class WorkingTree:
    """The files on disk that git does not ignore, without those of submodules."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @cached_property
    def inventory(self) -> Inventory:
        return take_inventory(self.repo, with_submodules=False)

    @property
    def paths(self) -> list[str]:
        return self.inventory.files

    def read(self, path: str, limit: int = MAX_CONFIG_BYTES) -> bytes:
        return read_regular(f"{self.repo.root}/{path}", limit)

    def link_target(self, path: str) -> str | None:
        """Where a link leads, if it is one and stays inside the repository."""
        link = self.repo.root / path
        return self.repo.relative(os.path.realpath(link)) if os.path.islink(link) else None


class Entry(NamedTuple):
    mode: str
    oid: str


class GitTree:
    """The files of a commit, or of the index when `commit` is None."""

    def __init__(self, repo: Repo, commit: str | None = None) -> None:
        self.repo = repo
        self.commit = commit
        self._lock = threading.Lock()
        self._readers: dict[int, subprocess.Popen[bytes]] = {}

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return self.entries_of()

    @cached_property
    def paths(self) -> list[str]:
        return list(self.entries)

    def entry(self, path: str) -> Entry | None:
        # One file should not cost the listing of a large repository.
        listed = self.entries if "entries" in vars(self) else self.entries_of(f":(literal){path}")
        return listed.get(path)

    def read(self, path: str, limit: int = MAX_CONFIG_BYTES) -> bytes:
        for _ in range(_MAX_LINK_HOPS):
            entry = self.entry(path)
            if entry is None:
                raise Missing
            if entry.mode == SUBMODULE_MODE:
                raise Unreadable("not a regular file")
            if entry.mode != LINK_MODE:
                return self.blob(entry.oid, limit)
            if not (target := self.link_target(path)):
                raise Unreadable("a link that leads out of the repository")
            path = target
        raise Unreadable("too many levels of symbolic links")

    def link_target(self, path: str) -> str | None:
        """Where a link leads, if it is one and stays inside the repository."""
        entry = self.entry(path)
        if entry is None or entry.mode != LINK_MODE:
            return None
        text = os.fsdecode(self.blob(entry.oid, MAX_CONFIG_BYTES))
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), text))
        return None if f"{target}/".startswith(("/", "../")) else "" if target == "." else target

    def blob(self, oid: str, limit: int) -> bytes:
        with self._lock:
            reader = self._reader()
            assert reader.stdin and reader.stdout
            reader.stdin.write(f"{oid}\n".encode())
            reader.stdin.flush()
            header = reader.stdout.readline().split()
            if len(header) != 3:
                raise Unreadable("git does not have its content")
            size = int(header[2])
            if size > limit:
                _stop(reader)
                del self._readers[os.getpid()]
                raise TooLarge(limit)
            data = reader.stdout.read(size)
            if reader.stdout.read(1) != b"\n":
                raise Unreadable("git gave only part of its content")
            return data

    def _reader(self) -> "subprocess.Popen[bytes]":
        """One for each process, since forked workers would garble a pipe that they shared."""
        if os.getpid() not in self._readers:
            self._readers[os.getpid()] = self.repo.start("cat-file", "--batch", errors=subprocess.DEVNULL)
            weakref.finalize(self, _stop, self._readers[os.getpid()])
        return self._readers[os.getpid()]

    def entries_of(self, *pathspec: str) -> dict[str, Entry]:
        command = ("ls-tree", "-r", self.commit) if self.commit else ("ls-files", "--stage")
        oid_field = 2 if self.commit else 1
        entries = {}
        for row in self.repo.names(command[0], "-z", *command[1:], "--", *pathspec):
            fields, _, path = row.partition("\t")
            entries[path] = Entry(fields[:6], fields.split(" ")[oid_field])
        return entries


@contextmanager
def stored_versions(
    repo: Repo, select: Select, base: str | None
) -> Iterator[Callable[[], Iterator[tuple[str, Entry]]]]:
    """Starts git, and gives a function for the files that `select` picks in the index, HEAD and `base`."""

    def versions() -> Iterator[tuple[str, Entry]]:
        if picked := select(index()):
            pathspecs = [f":(literal){path}" for path in picked] if len(picked) <= _MOST_PATHSPECS else []
            yield from (row for row in GitTree(repo).entries_of(*pathspecs).items() if row[0] in picked)
        for path, fields in (row for diff in diffs for row in _changed(diff(), select)):
            if fields[2].strip("0"):
                yield path, Entry(fields[0].removeprefix(":"), fields[2])

    with ExitStack() as stack:
        index = stack.enter_context(repo.running("ls-files", "-z"))
        command = ("diff-index", "-z", "--cached", "--no-renames", "--diff-filter=a")
        # HEAD names nothing before the first commit.
        diffs = [stack.enter_context(repo.running(*command, "HEAD", "--", ok=(0, 128)))]
        diffs += [stack.enter_context(repo.running(*command, base, "--"))] if base else []
        yield lambda: (row for row in versions() if row[1].mode not in (LINK_MODE, SUBMODULE_MODE))


def recent_versions(repo: Repo, select: Select) -> set[tuple[str, str]]:
    """The name and id of each file that `select` picks in the last changes of all branches and stashes."""
    options = "--all --raw -z --format= --no-abbrev --no-renames --no-show-signature --root -m"
    output = repo.git("log", f"-{_RECENT_COMMITS}", *options.split()) if repo.is_git else b""
    changed = _changed(output, select)
    return {(path, oid) for path, fields in changed for oid in fields[2:4] if oid.strip("0")}


def _changed(raw_diff: bytes, select: Select) -> Iterator[tuple[str, list[str]]]:
    """Each name with its old and new mode, and its old and new id."""
    picked, rows = set(select(raw_diff)), split_names(raw_diff)
    return ((path, row.split()) for row, path in zip(rows[::2], rows[1::2], strict=True) if path in picked)


def blob_id(data: bytes) -> str:
    """The id that git gives these bytes."""
    import hashlib  # Slow to import, and the hook can do without.

    digest = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def _stop(reader: "subprocess.Popen[bytes]") -> None:
    with reader:
        reader.kill()

"""What the paths of a payload stand for."""

import os
import sys
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from spillgate.errors import Unreadable
from spillgate.files import read_regular
from spillgate.repo.git import STATE_FOLDER, Repo
from spillgate.repo.trees import SUBMODULE_MODE
from spillgate.secrets.discovery import Discovery


class Listing:
    """One look at a repository: the files that git does not ignore, and the ignored secret ones."""

    def __init__(self, repo: Repo, discovery: Discovery) -> None:
        self._repo = repo
        self._discovery = discovery

    @cached_property
    def _files(self) -> tuple[list[str], set[str]]:
        """All names in order, and those that are known to be on disk."""
        from concurrent.futures import ThreadPoolExecutor

        seen: list[str] = []
        with ThreadPoolExecutor(1) as pool:  # git walks the tree while we do.
            listing = pool.submit(lambda: list(_not_ignored(self._repo))) if self._repo.is_git else None
            _, secret, unlistable, special = self._discovery.run(seen)
        # git passes over pipes and the folders that it cannot open, which must not pass as clean.
        unreadable = self._repo.not_ignored([*unlistable, *special])
        listed = listing.result() if listing else seen
        names = sorted(dict.fromkeys([*listed, *secret, *unreadable]))
        if is_private("/".join(names)):
            names = [name for name in names if not is_private(name)]
        return names, set(seen)

    def expand(self, path: str | os.PathLike[str]) -> list[str]:
        """What cannot be expanded stays as it is, and so comes out `unknown`."""
        name = self._repo.relative(path)
        if name is None:
            return [Path(os.path.normpath(path)).as_posix()]
        if not os.path.isdir(self._repo.root / name):
            return [name]
        target = self._repo.relative(os.path.realpath(self._repo.root / name))
        files = [] if target is None else self._under(target)
        if target != name:  # A link: each file keeps the name that it was asked for by.
            files = [f"{name}/{file.removeprefix(f'{target}/')}" for file in files]
        return files or [name or "."]

    def _under(self, folder: str) -> list[str]:
        names, seen = self._files
        if folder:  # "0" is the character after "/".
            names = names[bisect_left(names, f"{folder}/") : bisect_left(names, f"{folder}0")]
        return [name for name in names if name in seen or _is_present(f"{self._repo.root}/{name}")]


class Links:
    """Where names lead. It remembers the folders that have no link on their way, as resolving is slow."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._root = f"{repo.root}/"
        self._is_direct = {"": True}

    def target(self, name: str) -> str | None:
        """The root-relative name of the file itself, or None if that is outside the repository."""
        if os.path.isabs(name):
            return None
        if self._leads_directly(name):
            return name
        return self._repo.relative(os.path.realpath(self._root + name))

    def read_if_direct(self, name: str, limit: int) -> bytes | None:
        """The bytes of an ordinary file, for one system call less than `target` takes. None for any other."""
        if sys.platform == "win32" or name.startswith("/") or not self._is_in_direct_folder(name):
            return None
        try:
            return None if is_private(name) else read_regular(self._root + name, limit, os.O_NOFOLLOW)
        except Unreadable:
            return None

    def _leads_directly(self, name: str) -> bool:
        # Windows has junctions and short names too.
        return self._is_in_direct_folder(name) and not (os.name == "nt" or os.path.islink(self._root + name))

    def _is_in_direct_folder(self, name: str) -> bool:
        folder, _, last = name.rpartition("/")
        if folder not in self._is_direct:
            self._is_direct[folder] = self._leads_directly(folder)
        return self._is_direct[folder] and last not in ("", ".", "..")


def is_private(name: str) -> bool:
    """Whether it belongs to git or to spillgate, and so to no payload."""
    folded = f"/{name.lower()}/"
    return "/.git/" in folded or f"/{STATE_FOLDER}/" in folded


def _is_present(path: str) -> bool:
    try:
        os.lstat(path)
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return True


def _not_ignored(repo: Repo) -> Iterator[str]:
    if not repo.is_git:
        yield from repo.files()
        return
    for row in repo.names("ls-files", "-z", "--stage"):
        name = row.partition("\t")[2]
        if row.startswith(SUBMODULE_MODE):
            yield from _nested(repo, name)
        else:
            yield name
    for name in repo.names("ls-files", "-z", "--others", "--exclude-standard"):
        if name.endswith("/"):
            yield from _nested(repo, name[:-1])
        else:
            yield name


def _nested(repo: Repo, folder: str) -> Iterator[str]:
    root = repo.root / folder
    # In a hook, git's variables would make it answer for the outer repository.
    is_git = (root / ".git").exists() and not {"GIT_DIR", "GIT_INDEX_FILE"} & os.environ.keys()
    if root.is_dir():
        yield from (f"{folder}/{name}" for name in _not_ignored(Repo(root, is_git)))

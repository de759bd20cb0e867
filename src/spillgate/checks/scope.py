"""What a check looks at: the whole repository, or a change and what came before it."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from spillgate.display import printable, quoted
from spillgate.errors import SpillgateError
from spillgate.repo.git import Repo
from spillgate.repo.trees import LINK_MODE, SUBMODULE_MODE, GitTree, WorkingTree

_RAW_DIFF = ("--raw", "-z", "--no-abbrev", "--find-renames", "--no-relative", "--no-color")
_MOST_BOUNDARIES = 8


class Change(NamedTuple):
    """One file as a change leaves it. A file with no `blob` is read from disk."""

    path: str
    mode: str = "100644"
    blob: str | None = None
    old_path: str | None = None
    """None for a new file."""
    old_blobs: tuple[str, ...] = ()
    commit: str | None = None

    @property
    def is_deleted(self) -> bool:
        return self.mode == "000000"

    @property
    def has_content(self) -> bool:
        return not self.is_deleted and self.mode not in (LINK_MODE, SUBMODULE_MODE)


class Scope(NamedTuple):
    repo: Repo
    tree: GitTree | WorkingTree
    changes: list[Change] | None = None
    """None for the whole repository."""
    before: tuple[GitTree, ...] = ()
    against_base: bool = False
    paths: frozenset[str] = frozenset()
    """The files and folders that findings are limited to, if any."""

    def covers(self, path: str) -> bool:
        while self.paths and path not in self.paths:
            if not path:
                return False
            path = path.rpartition("/")[0]
        return True


def whole_scope(repo: Repo) -> Scope:
    return Scope(repo, WorkingTree(repo))


def staged_scope(repo: Repo) -> Scope:
    _require_git(repo, "--staged")
    changes = diff(repo, "--cached")
    parents = repo.git("rev-parse", "--revs-only", "HEAD", "MERGE_HEAD").decode().split()
    for other in parents[1:]:
        # What the other side of a merge already holds is not brought in by this commit.
        theirs = {change.path: change for change in diff(repo, "--cached", other)}
        changes = [_against_both(change, theirs[change.path]) for change in changes if change.path in theirs]
    return Scope(repo, GitTree(repo), changes, tuple(GitTree(repo, parent) for parent in parents))


def base_scope(repo: Repo, ref: str, staged: bool = False) -> Scope:
    _require_git(repo, "--base")
    base = repo.commit(ref)
    if base is None:
        raise SpillgateError(f"this clone has no commit {quoted(ref)}; fetch it, or check out more history")
    # A shallow clone may lack the point where the two parted.
    base = repo.git("merge-base", base, "HEAD", ok=(0, 1)).decode().strip() or base
    changes = diff(repo, "--cached", base) if staged else diff(repo, base)
    return Scope(repo, GitTree(repo) if staged else WorkingTree(repo), changes, (GitTree(repo, base),), True)


def pushed_scope(repo: Repo, tip: str, known: str | None, remote: str | None) -> Scope | None:
    """Each commit up to `tip` that the remote lacks: a secret that a later commit removes is pushed too."""
    commit = repo.commit(tip)
    if commit is None:
        raise SpillgateError(f"{quoted(tip)} is not a commit, so it cannot be checked")
    old = repo.commit(known) if known else None
    span = [commit, "--not", *([old] if old else []), *([f"--remotes={remote}"] if remote else []), "--"]
    commits = repo.git("rev-list", "--boundary", *span).decode().split()
    if not commits:
        return None
    log = repo.names("log", *_RAW_DIFF, "-c", "--root", "--no-show-signature", "--format=%H", *span)
    boundaries = [name[1:] for name in commits if name.startswith("-")][:_MOST_BOUNDARIES]
    return Scope(
        repo, GitTree(repo, commit), _parse_raw(log), tuple(GitTree(repo, name) for name in boundaries)
    )


def limited_to(scope: Scope, paths: Sequence[str]) -> Scope:
    """`paths` are as typed, from the working folder."""
    names = set()
    for path in paths:
        name = scope.repo.relative(os.path.abspath(path))
        if name is None:
            raise SpillgateError(f"{printable(path)} is outside the repository")
        if not os.path.lexists(path) and not _is_tracked(scope.repo, name):
            raise SpillgateError(f"{printable(path)} does not exist")
        names.add(name)
    return scope if "" in names else scope._replace(paths=frozenset(names))


def diff(repo: Repo, *args: str) -> list[Change]:
    return _parse_raw(repo.names("diff", *_RAW_DIFF, *args, "--"))


def _parse_raw(tokens: list[str]) -> list[Change]:
    """git's raw format: a colon per parent, their modes and ours, their blobs and ours, a status, paths."""
    changes = []
    commit = None
    stream = iter(tokens)
    for token in stream:
        header = token.strip()
        if not header.startswith(":"):
            commit = header or commit
            continue
        parents = header.count(":")
        *fields, status = header.lstrip(":").split()
        *old_blobs, blob = (oid if oid.strip("0") else None for oid in fields[parents + 1 :])
        old_path = next(stream)
        path = next(stream) if parents == 1 and status[0] in "RC" else old_path
        if status == "U":
            raise SpillgateError(f"{printable(path)} has an unresolved merge conflict")
        olds = tuple(
            old for old, mode in zip(old_blobs, fields, strict=False) if old and mode != SUBMODULE_MODE
        )
        changes.append(Change(path, fields[parents], blob, old_path if olds else None, olds, commit))
    return changes


def _against_both(ours: Change, theirs: Change) -> Change:
    return ours._replace(
        old_path=ours.old_path or theirs.old_path, old_blobs=ours.old_blobs + theirs.old_blobs
    )


def _is_tracked(repo: Repo, name: str) -> bool:
    return repo.is_git and GitTree(repo).entry(name) is not None


def _require_git(repo: Repo, option: str) -> None:
    if not repo.is_git:
        raise SpillgateError(f"{option} needs a git repository")

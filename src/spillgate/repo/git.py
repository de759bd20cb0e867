"""The repository: its root, its files, and running git in it."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from spillgate.display import masked, printable
from spillgate.errors import SpillgateError, Unreadable
from spillgate.files import read_regular

POLICY_NAME = "turn_deadline.json"
STATE_FOLDER = ".spillgate"
_GIT_TIMEOUT_S = 120
_HOOK_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY")


class GitError(SpillgateError):
    """git could not answer."""


class Repo:
    """A git work tree, or a plain folder when `is_git` is false. Paths are root-relative, with `/`."""

    def __init__(self, root: Path, is_git: bool = True, *, is_other: bool = False) -> None:
        self.root = root
        self.is_git = is_git
        self._is_other = is_other

    @classmethod
    def other(cls, root: Path) -> "Repo":
        """A submodule, a nested repository or another work tree. Without its git folder it is plain."""
        return cls(root, git_dir_of(root) is not None, is_other=True)

    @classmethod
    def find(cls, start: str | os.PathLike[str] = ".") -> "Repo":
        """The work tree around `start`. Outside git: the nearest folder with a policy, else `start`."""
        folder = Path(os.path.realpath(start))
        if not folder.is_dir():
            raise SpillgateError(f"{folder} is not a folder")
        upward = (folder, *folder.parents)
        if "GIT_DIR" in os.environ or any(os.path.lexists(above / ".git") for above in upward):
            # A hook's GIT_DIR makes git call any working folder the root, so ask from the real one.
            top = next((above for above in upward if os.path.lexists(above / ".git")), folder)
            answer = cls(top).git("rev-parse", "--show-toplevel")
            return cls(Path(os.path.realpath(os.fsdecode(answer.rstrip(b"\r\n")))))
        return cls(next((above for above in upward if (above / POLICY_NAME).exists()), folder), False)

    @cached_property
    def git_dir(self) -> Path | None:
        """Where git keeps this work tree's index and HEAD. None outside git."""
        return (git_dir_of(self.root) or self._ask_git_dir()) if self.is_git else None

    @cached_property
    def common_dir(self) -> Path | None:
        """The git folder that all work trees of the repository share. None outside git."""
        return self.git_dir and (_pointed_to(self.git_dir / "commondir") or self.git_dir)

    def worktrees(self) -> list[Path]:
        """The roots of the repository's work trees, this one first. Some may have been deleted."""
        if self.common_dir is None:
            return [self.root]
        dot_gits = [self.common_dir, *map(_pointed_to, sorted(self.common_dir.glob("worktrees/*/gitdir")))]
        roots = (path.parent for path in dot_gits if path and path.name == ".git")
        return list(dict.fromkeys([self.root, *roots]))

    def git(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        with self.running(*args, stdin=stdin, ok=ok) as output:
            return output()

    @contextmanager
    def running(
        self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)
    ) -> Iterator[Callable[[], bytes]]:
        """Starts git, and gives a function that waits for its output. Other work can be done meanwhile."""

        def output() -> bytes:
            try:
                answer, errors = process.communicate(stdin, _GIT_TIMEOUT_S)
            except subprocess.TimeoutExpired as error:
                raise GitError(f"cannot run git: {error}") from None
            if process.returncode not in ok:
                said = errors.decode(errors="replace").strip().partition("\n")[0]
                raise GitError(f"git failed: {printable(masked(said))}")
            return answer

        with self.start(*args) as process:
            try:
                yield output
            finally:
                process.kill()

    def start(self, *args: str, errors: int = subprocess.PIPE) -> "subprocess.Popen[bytes]":
        command, environment, pipe = ["git", *args], None, subprocess.PIPE
        if self._is_other:
            # A hook's variables would make git answer for the hook's repository. And this one's settings
            # may have come in an archive, so they must not start a program.
            environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
            command[1:1] = ["-c", "core.fsmonitor=false"]
        try:
            return subprocess.Popen(
                command, cwd=self.root, env=environment, stdin=pipe, stdout=pipe, stderr=errors
            )
        except OSError as error:
            raise GitError(f"cannot run git: {error}") from None

    def names(self, *args: str) -> list[str]:
        """The answer of a git command that was given `-z`."""
        return split_names(self.git(*args))

    def commit(self, ref: str) -> str | None:
        """The id of the commit that `ref` names, if this clone has it."""
        query = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        return self.git(*query, ok=(0, 1)).decode().strip() or None

    def is_shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository").strip() == b"true"

    def not_ignored(self, names: list[str]) -> list[str]:
        if not names or not self.is_git:
            return names
        asked = os.fsencode("\0".join(f"./{name}" for name in names))
        ignored = self.git("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, ok=(0, 1))
        unwanted = set(os.fsdecode(ignored).split("\0"))
        return [name for name in names if f"./{name}" not in unwanted]

    def relative(self, path: str | os.PathLike[str]) -> str | None:
        """The root-relative name of an absolute path (`""` for the root), or None if it is outside."""
        given = Path(path)
        # The system resolves link/.. by where the link leads, not by its spelling.
        if ".." in given.parts:
            up = next(each for each in (given, *given.parents) if each.name == "..")
            given = Path(os.path.realpath(up), given.relative_to(up))
        if given.is_relative_to(self.root):
            return "/".join(given.parts[len(self.root.parts) :])
        # The root may be reached through a link, as /tmp is on macOS.
        for above in (*reversed(given.parents), given):
            if Path(os.path.realpath(above)) == self.root:
                return "/".join(given.relative_to(above).parts)
        return None

    def _ask_git_dir(self) -> Path:
        return Path(os.fsdecode(self.git("rev-parse", "--absolute-git-dir").rstrip(b"\r\n")))


def split_names(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def git_dir_of(root: Path) -> Path | None:
    """Read from the files that gitrepository-layout(5) describes, which is quicker than starting git."""
    folder = _pointed_to(root / ".git") or root / ".git"
    return folder if os.path.lexists(folder / "HEAD") else None


def _pointed_to(file: Path) -> Path | None:
    try:
        path = os.fsdecode(read_regular(file)).removeprefix("gitdir: ").rstrip("\r\n")
        return Path(os.path.realpath(file.parent / path))
    except (Unreadable, ValueError):
        return None

"""The repository: its root, its files, and running git in it."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from spillgate.display import masked, printable
from spillgate.errors import SpillgateError

POLICY_NAME = "turn_deadline.json"
STATE_FOLDER = ".spillgate"
_GIT_TIMEOUT_S = 120


class GitError(SpillgateError):
    """git could not answer."""


def is_special(entry: "os.DirEntry[str]") -> bool:
    """For what is not a folder."""
    return not entry.is_file(follow_symlinks=False) and not entry.is_symlink()


class Repo:
    """A git work tree, or a plain folder when `is_git` is false. Paths are root-relative, with `/`."""

    def __init__(self, root: Path, is_git: bool = True) -> None:
        self.root = root
        self.is_git = is_git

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

    def git(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        try:
            done = subprocess.run(
                ["git", *args], cwd=self.root, input=stdin, capture_output=True, timeout=_GIT_TIMEOUT_S
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitError(f"cannot run git: {error}") from None
        if done.returncode not in ok:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise GitError(f"git failed: {printable(masked(said))}")
        return done.stdout

    def names(self, *args: str) -> list[str]:
        """The answer of a git command that was given `-z`."""
        return os.fsdecode(self.git(*args)).split("\0")[:-1]

    def commit(self, ref: str) -> str | None:
        """The id of the commit that `ref` names, if this clone has it."""
        query = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        return self.git(*query, ok=(0, 1)).decode().strip() or None

    def is_shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository").strip() == b"true"

    def files(self) -> list[str]:
        """Tracked and untracked files that git does not ignore. A submodule is one entry."""
        if not self.is_git:
            return self.walk("")
        listed = self.names("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
        return [name.rstrip("/") for name in listed]

    def ignored(self) -> list[str]:
        """What git ignores. A wholly ignored folder is one entry, ending in `/`."""
        if not self.is_git:
            return []
        return self.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")

    def special_files(self, ignored: list[str]) -> list[str]:
        """Pipes, sockets and devices outside what is `ignored`. git itself never lists them."""
        if not self.is_git:
            return []
        found = self.walk("", frozenset(f"/{name.rstrip('/')}" for name in ignored), is_special)
        return self.not_ignored(found)

    def not_ignored(self, names: list[str]) -> list[str]:
        if not names or not self.is_git:
            return names
        asked = os.fsencode("\0".join(f"./{name}" for name in names))
        ignored = self.git("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, ok=(0, 1))
        unwanted = set(os.fsdecode(ignored).split("\0"))
        return [name for name in names if f"./{name}" not in unwanted]

    def walk(
        self,
        folder: str,
        skip: frozenset[str] = frozenset(),
        wanted: "Callable[[os.DirEntry[str]], bool] | None" = None,
    ) -> list[str]:
        """Everything but folders under `folder`. A folder that cannot be listed is an entry itself.

        `skip` holds folders by name or, after a `/`, by path.
        """
        found: list[str] = []
        pending = [folder.rstrip("/")]
        while pending:
            current = pending.pop()
            try:
                entries = list(os.scandir(f"{self.root}/{current}"))
            except OSError:
                found.append(current)
                continue
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                if not (is_folder or wanted is None or wanted(entry)):
                    continue
                path = f"{current}/{entry.name}" if current else entry.name
                if entry.name == ".git" or path == STATE_FOLDER:
                    continue
                if not is_folder:
                    found.append(path)
                elif entry.name not in skip and f"/{path}" not in skip:
                    pending.append(path)
        return sorted(found)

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

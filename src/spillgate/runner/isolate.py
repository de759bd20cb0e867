"""A scratch copy of only the cleared files, and the patch of what a command did to it."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from spillgate.repo.git import GitError, Repo

# Bytes go into the patch as they are, whatever a .gitattributes file says.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !diff\n"


def detached_environment() -> dict[str, str]:
    """Without what leads from the copy back to the real repository, such as a hook's GIT_DIR."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "OLDPWD"))}


class ScratchCopy:
    """It is a repository of one commit, since agents expect one. The real history stays behind."""

    def __init__(self, repo: Repo, files: Mapping[str, bytes], scratch: Path) -> None:
        self.root = scratch / "work"
        self._repo = repo
        # The command may commit, or do worse, so the patch comes from a git folder that it was not given.
        self._git_folder = scratch / "original.git"
        self.root.mkdir()
        for name, data in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            if os.access(repo.root / name, os.X_OK):
                path.chmod(0o755)
        self._git("init", "--quiet", "--template=", "--initial-branch=main")
        self._git("config", "--unset", "core.worktree")
        (self._git_folder / "info").mkdir()
        (self._git_folder / "info" / "attributes").write_text(_ATTRIBUTES)
        self._git("add", "--all", "--force")
        self._git("commit", "--quiet", "--allow-empty", "--message=Cleared files")
        shutil.copytree(self._git_folder, self.root / ".git")

    def patch(self) -> bytes:
        """For `git apply` at the real root. New files that the repository ignores are left out."""
        self._git("add", "--all")
        return self._git("diff-index", "--cached", "--patch", "--binary", "HEAD")

    def _git(self, *args: str) -> bytes:
        settings = {
            "user.name": "spillgate",
            "user.email": "spillgate@example.com",
            "core.excludesFile": self._repo.root / ".gitignore",
            "maintenance.auto": "false",
        }
        options = [word for key, value in settings.items() for word in ("-c", f"{key}={value}")]
        places = {"GIT_DIR": str(self._git_folder), "GIT_WORK_TREE": str(self.root)}
        unconfigured = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        environment = detached_environment() | places | unconfigured
        done = subprocess.run(["git", *options, *args], cwd=self.root, env=environment, capture_output=True)
        if done.returncode:
            raise GitError(f"git {args[0]} failed in the scratch copy")
        return done.stdout

"""Finding the job's checkout, and a place for files outside it."""

import json
import os
import tempfile
from pathlib import Path

from spillgate.display import quoted
from spillgate.errors import SpillgateError
from spillgate.repo.git import POLICY_NAME


def scratch_folder() -> Path:
    """A new folder outside the checkout, which the runner clears after the job."""
    return Path(tempfile.mkdtemp(prefix="spillgate-", dir=os.environ.get("RUNNER_TEMP")))


def enter_checkout(working_directory: str) -> None:
    if not os.path.isdir(working_directory):
        raise SpillgateError(f"the input working-directory, {quoted(working_directory)}, is not a folder")
    os.chdir(working_directory)
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if os.path.lexists(folder / ".git")), None)
    if root is None:
        if not (here / POLICY_NAME).exists() and (below := sorted(here.glob(f"*/{POLICY_NAME}"))):
            name = quoted(os.path.normpath(os.path.join(working_directory, below[0].parent.name)))
            raise SpillgateError(f"the checkout is in a subfolder; set the input working-directory to {name}")
    elif root != here and working_directory != ".":
        # `check` takes the default of `paths` for the whole checkout, as later steps can read all of it.
        raise SpillgateError("working-directory must be the top of a checkout; name its subfolders in paths")
    elif root.is_relative_to(os.path.realpath(os.environ.get("GITHUB_WORKSPACE", here))):
        _trust_every_owner()


def _trust_every_owner() -> None:
    """In a `container:` job the workspace belongs to the runner's user, so git calls its ownership dubious.

    Before 2.38, git takes safe.directory only from a global or system file (git-config(1)). So this step gets
    a global file of its own, which includes the user's. actions/checkout does the same for its own step.
    """
    xdg = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git/config")
    given = os.environ.get("GIT_CONFIG_GLOBAL")
    files = [given] if given else [xdg, os.path.expanduser("~/.gitconfig")]
    includes = "".join(f"path = {json.dumps(file, ensure_ascii=False)}\n" for file in files)
    config = scratch_folder() / "gitconfig"
    config.write_text(f"[include]\n{includes}[safe]\ndirectory = *\n", encoding="utf-8")
    os.environ["GIT_CONFIG_GLOBAL"] = str(config)

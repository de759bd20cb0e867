"""The files in a job's sandbox: the copy at the checkout's path, its dependencies, and programs."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from spillgate.repo.git import STATE_FOLDER, Repo
from spillgate.runner.dependencies import CACHES
from spillgate.runner.isolate import ScratchCopy
from spillgate.sandbox.installations import Installations, private_parts
from spillgate.sandbox.mounts import MountTable
from spillgate.sandbox.process import INTERPRETER
from spillgate.sandbox.system import TEMPORARY_FOLDERS


def sandbox_home(repo: Repo) -> Path:
    """Empty and writable. It has the real home's path, so that `~` finds what is shown under it."""
    home = Path.home().resolve()
    is_usable = home.is_dir() and home != Path("/") and not home.is_relative_to(repo.root)
    return home if is_usable else Path("/home/sandbox")


def add_programs(mounts: MountTable, repo: Repo, packages: Sequence[str], command: str, folder: str) -> None:
    """Those on PATH, and the command itself, which starts in `folder`."""
    private = (*_private_folders(repo), *TEMPORARY_FOLDERS)
    installations = Installations(mounts, Path.home().resolve(), repo.root, private)
    for entry in filter(os.path.isabs, os.get_exec_path()):
        installations.add_folder(Path(entry))
    # A virtual environment's interpreter need not be on PATH.
    for name in packages:
        installations.add_folder(repo.root / name / "bin")
    installations.add_program(INTERPRETER)
    found = command if "/" in command else shutil.which(command) or command
    program = Path(os.path.normpath(os.path.join(folder, found)))
    # A script of the project must not choose what else is shown.
    if not program.is_relative_to(repo.root):
        installations.add_program(program)


def add_project(
    mounts: MountTable, copy: ScratchCopy, packages: Sequence[str], overlays: dict[Path, Path]
) -> None:
    """Call it last, so that what was not cleared stays hidden whatever else is shown."""
    root = copy.repo.root
    mounts.place(copy.root, root, writable=True)
    mounts.place(copy.objects, copy.objects, writable=False)
    for name in packages:
        folder = (root / name).resolve()
        if folder != root / name:
            (copy.root / name).parent.mkdir(parents=True, exist_ok=True)
            (copy.root / name).symlink_to(folder)
        mounts.place(overlays.get(folder, folder), folder, writable=folder in overlays, is_real=True)
        for part in (*CACHES, *private_parts(folder)):
            mounts.hide(folder / part)
    copy.ignore(packages)
    # The copy covers the rest of the checkout, which can be very many files.
    uncovered = tuple(str(path) for path in mounts.real_paths() if root in path.parents)
    held = (f"{root}/{name}" for name in copy.listing.expand([root]) if name not in copy.names)
    for path in (*(Path(each) for each in held if each.startswith(uncovered)), *_private_folders(copy.repo)):
        mounts.hide(path)


def _private_folders(repo: Repo) -> list[Path]:
    """Any of them may lie in a folder that is shown, as a checkout under /usr does."""
    around = [above for above in repo.root.parents if os.path.lexists(above / ".git")]
    folders = [*repo.worktrees(), *(above / ".git" for above in around), repo.root / STATE_FOLDER]
    folders += [repo.common_dir or repo.root / ".git", Path(tempfile.gettempdir())]
    return [folder.resolve() for folder in folders]

"""The files in a job's sandbox: the copy at the checkout's path, its dependencies, and programs."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from spillgate.repo.git import STATE_FOLDER, Repo
from spillgate.runner.dependencies import private_parts
from spillgate.runner.isolate import ScratchCopy
from spillgate.sandbox.installations import Installations
from spillgate.sandbox.mounts import Mounts
from spillgate.sandbox.process import INTERPRETER
from spillgate.sandbox.system import TEMPORARY_FOLDERS, add_system


def sandbox_home(repo: Repo) -> Path:
    """Empty and writable. It has the real home's path, so that `~` finds what is shown under it."""
    home = Path.home().resolve()
    is_usable = home.is_dir() and home != Path("/") and not home.is_relative_to(repo.root)
    return home if is_usable else Path("/home/sandbox")


def add_machine(
    mounts: Mounts, repo: Repo, read: Sequence[str], packages: Sequence[str], program: Path
) -> None:
    """`read` is the policy's `sandbox.read`. `program` is the command, in case it is not on PATH."""
    add_system(mounts)
    mounts.make_empty(sandbox_home(repo))
    private = _private_folders(repo)
    for folder in private:
        mounts.hide(folder)
    installations = Installations(mounts, Path.home().resolve(), repo.root, (*private, *TEMPORARY_FOLDERS))
    for entry in filter(os.path.isabs, os.get_exec_path()):
        installations.add_folder(Path(entry))
    # A virtual environment's interpreter need not be on PATH.
    for name in packages:
        installations.add_folder(repo.root / name / "bin")
    installations.add_program(INTERPRETER)
    installations.add_program(program)
    for path in read:
        mounts.show(Path(path).expanduser())


def add_project(
    mounts: Mounts,
    copy: ScratchCopy,
    overlays: dict[Path, Path],
    packages: Sequence[str],
    held: Sequence[str],
) -> None:
    """`held` names the checkout's files that are not in the copy. They stay hidden whatever else is shown."""
    root = copy.repo.root
    mounts.place(copy.root, root, writable=True)
    mounts.place(copy.objects, copy.objects, writable=False)
    for name in packages:
        folder = (root / name).resolve()
        if folder != root / name:
            (copy.root / name).parent.mkdir(parents=True, exist_ok=True)
            (copy.root / name).symlink_to(folder)
        mounts.place(overlays.get(folder, folder), folder, writable=folder in overlays, is_real=True)
        for part in private_parts(folder):
            mounts.hide(part)
    for name in held:
        mounts.hide(root / name)
    copy.ignore(packages)


def _private_folders(repo: Repo) -> list[Path]:
    """Any of them may lie in a folder that is shown, as a checkout under /usr does."""
    around = [above for above in repo.root.parents if os.path.lexists(above / ".git")]
    folders = [*repo.worktrees(), *(above / ".git" for above in around), repo.root / STATE_FOLDER]
    folders += [repo.common_dir or repo.root / ".git", Path(tempfile.gettempdir())]
    return [folder.resolve() for folder in folders]

"""The folders that state is kept in: private to their owner, and ignored by git."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from spillgate.repo.git import STATE_FOLDER, Repo

_FLAGS = (
    os.O_RDWR | os.O_CREAT | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
)


def state_folder(root: Path) -> Path:
    """A worktree's own folder, made if need be. Raises OSError."""
    return private_folder(root / STATE_FOLDER)


def shared_folder(repo: Repo) -> Path:
    """Where state goes that all worktrees share, and that `git clean` must not reach. It may not exist."""
    return repo.common_dir / "spillgate" if repo.common_dir else repo.root / STATE_FOLDER


def private_folder(folder: Path) -> Path:
    """The folder, made if need be. Raises OSError."""
    with suppress(FileExistsError):
        folder.mkdir(0o700)
    mode = folder.lstat().st_mode
    # A repository could commit a link here, to have its neighbours' files written over.
    if not stat.S_ISDIR(mode):
        raise OSError(0, f"{folder.name} is not a plain folder")
    if mode & 0o077:
        folder.chmod(mode & 0o700)
    with suppress(FileExistsError), open(folder / ".gitignore", "x") as ignore:
        ignore.write("*\n")
    return folder


def open_private(path: Path, flags: int = 0) -> int:
    """A descriptor of an owner-only regular file, made if need be. Raises OSError."""
    descriptor = os.open(path, _FLAGS | flags, 0o600)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(0, f"{path.name} is not a regular file")
    return descriptor

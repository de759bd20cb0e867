"""The `.spillgate/` folder: private to its owner, and ignored by git."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from spillgate.repo.git import STATE_FOLDER

_FLAGS = (
    os.O_RDWR | os.O_CREAT | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
)


def state_folder(root: Path) -> Path:
    """The folder, made if need be. Raises OSError."""
    folder = root / STATE_FOLDER
    with suppress(FileExistsError):
        folder.mkdir(0o700)
    mode = folder.lstat().st_mode
    # A repository could commit a link here, to have its neighbours' files written over.
    if not stat.S_ISDIR(mode):
        raise OSError(0, f"{STATE_FOLDER} is not a plain folder")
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

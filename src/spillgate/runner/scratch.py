"""A job's temporary folder. One that a killed job left behind is removed by a later job."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_PREFIX = "spillgate-job-"
_LOCK = "lock"


@contextmanager
def job_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        with open(folder / "unlocked", "wb") as lock:
            # It gets its name once it is locked, so that no other job takes this folder for a leftover.
            if _take(lock.fileno()):
                os.rename(lock.name, folder / _LOCK)
            yield folder
            _collect_leftovers(folder)


def _collect_leftovers(folder: Path) -> None:
    """Moves them into `folder`, to be removed with it."""
    for other in folder.parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if other != folder and other.lstat().st_uid == folder.stat().st_uid and not other.is_symlink():
                with open(other / _LOCK, "r+b") as lock:
                    if _take(lock.fileno()):
                        other.rename(folder / other.name)


def _take(descriptor: int) -> bool:
    """The kernel releases the lock when its process ends, however it ends."""
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False

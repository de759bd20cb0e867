"""Which of many files and folders have changed, as of the moment of asking."""

import os
import sys
import time
from contextlib import suppress
from typing import Any

# A path written this recently could be written again without its times changing.
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000
_ASKINGS_BEFORE_WATCHING = 8
# inotify(7) does not report what another machine, or a container's host, writes to these.
_SHARED_FILE_SYSTEMS = (
    "nfs", "cifs", "smb", "9p", "fuse", "virtiofs", "ceph", "lustre", "afs", "gpfs", "vboxsf", "vmhgfs",
    "prl_fs", "drvfs", "fakeowner",
)  # fmt: skip

_State = tuple[int, ...] | None


class Changes:
    """Not thread-safe. It compares each path's times, except where Linux's inotify vouches for them.

    The kernel queues an inotify event before the write returns, so reading the queue leaves no window.
    """

    def __init__(self) -> None:
        self._states: dict[str, _State] = {}
        self._polled: set[str] = set()
        self._unsettled: set[str] = set()
        self._watched: dict[int, set[str]] = {}
        self._askings = 0
        self._inotify: Any = None
        self._shared_devices: set[int] = set()
        self._pid = 0

    def track(self, path: str, even_if_missing: bool = False) -> bool:
        """Call it before reading the path, which ends in `/` for a folder. It says whether it is tracked."""
        state = _state(path)
        if state is None and not even_if_missing and not os.path.islink(path.removesuffix("/")):
            return False
        self._states[path] = state
        self._polled.add(path)
        if state and time.time_ns() - state[2] < (_TICK_NS if state[2] % 10**9 else _COARSE_TICK_NS):
            self._unsettled.add(path)
        return True

    def take(self) -> set[str]:
        """The paths that may have changed. They are tracked no longer."""
        self._askings += 1
        if self._askings > _ASKINGS_BEFORE_WATCHING:
            self.watch()
        changed, self._unsettled = self._unsettled | self._notified(), set()
        changed |= self._compared(set(self._polled))
        # The watches below a folder that was moved or replaced are on what used to be there.
        if self._watched and any(map(self._is_replaced_folder, changed)):
            changed |= self._compared(set(self._states))
        self._polled -= changed
        return {path for path in changed if self._states.pop(path, False) is not False}

    def watch(self) -> None:
        """Use inotify from now on, if it is to be had. It pays off only in a process that keeps asking."""
        if self._pid == os.getpid() or sys.platform != "linux":
            return
        self._pid, self._inotify = os.getpid(), None
        self._poll_all()
        with suppress(OSError):
            from inotify_simple import INotify

            self._shared_devices = _shared_devices()
            self._inotify = INotify()

    def _notified(self) -> set[str]:
        if self._inotify and self._pid != os.getpid():
            self.watch()  # After a fork, two processes would take each other's events.
        changed: set[str] = set()
        for event in self._inotify.read(timeout=0) if self._inotify else ():
            if event.wd == -1:  # The queue overflowed.
                self._poll_all()
            changed |= self._watched.pop(event.wd, set())
        return changed

    def _compared(self, paths: set[str]) -> set[str]:
        """Each is watched first and compared then, so that no change falls between the two."""
        for path in paths if self._inotify else ():
            self._add_watch(path)
        return {path for path in paths if _state(path) != self._states[path]}

    def _add_watch(self, path: str) -> None:
        state = self._states[path]
        if not state or state[0] in self._shared_devices or os.path.islink(path.removesuffix("/")):
            return
        from inotify_simple import flags, masks

        events = flags.ATTRIB | flags.DELETE_SELF | flags.MOVE_SELF | flags.ONESHOT
        events |= flags.CREATE | flags.DELETE | masks.MOVE if path.endswith("/") else flags.MODIFY
        with suppress(OSError):  # Past the user's limit of watches, the rest stay polled.
            self._watched.setdefault(self._inotify.add_watch(path, events), set()).add(path)
            self._polled.discard(path)

    def _is_replaced_folder(self, path: str) -> bool:
        before = self._states.get(path) if path.endswith("/") else None
        return before is not None and (_state(path) or ())[:2] != before[:2]

    def _poll_all(self) -> None:
        self._polled, self._watched = set(self._states), {}


def _state(path: str) -> _State:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return ()
    return status.st_dev, status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size


def _shared_devices() -> set[int]:
    """From the table that proc_pid_mountinfo(5) describes."""
    with open("/proc/self/mountinfo", errors="replace") as table:
        mounts = [(line.split()[2], line.partition(" - ")[2]) for line in table]
    shared = (device for device, kind in mounts if kind.startswith(_SHARED_FILE_SYSTEMS))
    return {os.makedev(*map(int, device.split(":"))) for device in shared}

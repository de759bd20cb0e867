"""The machine's own folders: what programs need of them, without what is private in them."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from spillgate.sandbox.bubblewrap import inner_ids
from spillgate.sandbox.mounts import Mounts

_FOLDERS = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix/store", "/sys/devices/system/cpu",
)  # fmt: skip
_HIDDEN = (
    # Containers keep projects here.
    "/usr/src", "/usr/local/src",
    # These hold variables, and the credentials of package indexes and proxies.
    "/etc/environment", "/etc/profile.d", "/etc/gitconfig", "/etc/npmrc", "/etc/pip.conf", "/etc/apt",
    # Debian's resets PATH in the login shells that agents start, and there is no ~/.profile to restore it.
    "/etc/profile",
)  # fmt: skip
USER_NAME = "sandbox"
# Not /tmp, where Codex's home may be: Codex 0.177 sets up no sandbox of its own from a home under TMPDIR.
TMPDIR = Path("/run/tmp")
TEMPORARY_FOLDERS = (Path("/tmp"), Path("/var/tmp"), Path("/run"), TMPDIR)


def add_system(mounts: Mounts) -> None:
    for folder in _FOLDERS:
        mounts.show(Path(folder))
    for path in (*_HIDDEN, *_restricted("/etc"), *_bound_sockets()):
        mounts.hide(Path(path))
    for temporary in TEMPORARY_FOLDERS:
        mounts.make_empty(temporary)


def add_user(mounts: Mounts, home: Path, scratch: Path) -> None:
    """Programs look their user up, and the machine's own list may not have it."""
    user, group = inner_ids()
    (scratch / "passwd").write_bytes(os.fsencode(f"{USER_NAME}:x:{user}:{group}::{home}:{_login_shell()}\n"))
    mounts.place(scratch / "passwd", Path("/etc/passwd").resolve(), writable=False)


def _login_shell() -> str:
    return "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"


def _restricted(folder: str) -> Iterator[str]:
    """What not everyone may read. The command keeps its user's rights to files, and that may be root."""
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if entry.is_symlink():
                continue
            if not entry.stat().st_mode & stat.S_IROTH:
                yield entry.path
            elif entry.is_dir():
                yield from _restricted(entry.path)


def _bound_sockets() -> Iterator[str]:
    """A read-only mount does not stop a connection to a socket in it. proc_net(5) has the columns."""
    for row in os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines():
        yield from (path for path in row.split(maxsplit=7)[7:] if path.startswith("/"))

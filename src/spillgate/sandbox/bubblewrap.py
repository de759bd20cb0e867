"""bubblewrap's command line, and whether it works on this machine."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spillgate.display import printable
from spillgate.sandbox.syscalls import PROCESSORS, seccomp_filter

_ORDINARY_ID = 1000
_TRIAL_TIMEOUT_S = 30
# Each setting, with the value that forbids user namespaces and one that allows them.
_KERNEL_SETTINGS = (
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "15000"),
)


def inner_ids() -> tuple[int, int]:
    """The user and group inside, which are never root's.

    Root without capabilities cannot make a user namespace (user_namespaces(7), on CAP_SETFCAP), so an
    agent's own sandbox would not start.
    """
    return os.getuid() or _ORDINARY_ID, os.getgid() or _ORDINARY_ID


@contextmanager
def confining() -> Iterator[tuple[list[str], int]]:
    """The command up to its mounts, and a descriptor that it must inherit."""
    user, group = inner_ids()
    reading, writing = os.pipe()
    try:
        with open(writing, "wb") as pipe:
            pipe.write(seccomp_filter(os.uname().machine))
        command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--unshare-user", "--die-with-parent"]
        command += ["--uid", str(user), "--gid", str(group), "--cap-drop", "ALL", "--seccomp", str(reading)]
        yield [*command, "--as-pid-1"], reading
    finally:
        os.close(reading)


def why_cannot_confine() -> str | None:
    """The cause and its remedy, or None if a trial sandbox starts."""
    instead = "Use --isolate --withhold, which builds the same copy but does not enforce it"
    if not sys.platform.startswith("linux"):
        return f"the sandbox is built on bubblewrap, which needs Linux. {instead}"
    if os.uname().machine not in PROCESSORS:
        return f"the sandbox runs only on {' and '.join(PROCESSORS)} processors. {instead}"
    if shutil.which("bwrap") is None:
        return "bubblewrap is not installed. Install it, for example with: sudo apt-get install bubblewrap"
    if (failure := _trial_failure()) is None:
        return None
    return f"bubblewrap cannot start a sandbox ({printable(failure)}). {_remedy()}"


def _trial_failure() -> str | None:
    with confining() as (command, descriptor):
        command += ["--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "/bin/sh", "-c", ":"]
        try:
            done = subprocess.run(
                command, input=b"", capture_output=True, pass_fds=[descriptor], timeout=_TRIAL_TIMEOUT_S
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return type(error).__name__
    said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return (said or f"exit {done.returncode}") if done.returncode else None


def _remedy() -> str:
    for name, forbidding, allowing in _KERNEL_SETTINGS:
        with suppress(OSError):
            if Path("/proc/sys", *name.split(".")).read_text().strip() == forbidding:
                return (
                    f"This machine restricts user namespaces. Allow them with: sudo sysctl {name}={allowing}"
                )
    return (
        "It needs user namespaces and a /proc of its own. In a container, allow them; for Docker: "
        "--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
        "--security-opt systempaths=unconfined"
    )

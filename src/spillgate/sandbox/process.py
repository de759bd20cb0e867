"""A running sandbox, seen from outside."""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from spillgate.errors import SpillgateError
from spillgate.sandbox.bubblewrap import confining
from spillgate.sandbox.mounts import MountTable

INTERPRETER = Path(os.path.realpath(sys.executable))
_INIT = Path("/run/spillgate-init.py")
# The terminal signals the whole process group. bubblewrap would die of that, and take the command with it.
_SHIELDED = ("HUP", "INT", "QUIT", "TERM", "USR1", "USR2")
_SHIELD = ("/bin/sh", "-c", f'trap "" {" ".join(_SHIELDED)}; exec "$@"', "sh")


class SandboxProcess:
    """It waits for its command. `listener` is a port on its loopback, and all that it has for a network."""

    def __init__(self, process: subprocess.Popen[bytes], control: socket.socket, listener: socket.socket):
        self.process = process
        self.listener = listener
        self._control = control

    def start(self, command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        shielded = (signal.Signals[f"SIG{name}"] for name in _SHIELDED)
        heeded = [each for each in shielded if signal.getsignal(each) != signal.SIG_IGN]
        self._control.sendall(json.dumps([command, str(folder), dict(environment), heeded]).encode() + b"\n")

    def send_signal(self, number: int) -> None:
        with suppress(ConnectionError):  # The command has just ended.
            self._control.sendall(bytes([number]))

    def start_error(self) -> OSError | None:
        """Why the command could not be started. Ask once the process has ended."""
        try:
            reply = self._control.recv(1)
        except ConnectionError:
            return None
        return OSError(reply[0], os.strerror(reply[0])) if reply else None


@contextmanager
def sandbox(
    mounts: MountTable, launcher: Sequence[str], stdin: int | None, stdout: int | None
) -> Iterator[SandboxProcess]:
    mounts.place(Path(__file__).with_name("init.py"), _INIT, writable=False)
    # The command can read the first process's variables. Some builds of Python need the last one to start.
    environment = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    control, inner = socket.socketpair()
    with inner, confining() as (bubblewrap, descriptor):
        init = [str(INTERPRETER), "-I", "-S", "-X", "utf8", str(_INIT), str(inner.fileno())]
        process = subprocess.Popen(
            [*_SHIELD, *launcher, *bubblewrap, *mounts.options(), "--chdir", "/", *init],
            cwd="/",
            env=environment,
            stdin=stdin,
            stdout=stdout,
            pass_fds=[descriptor, inner.fileno()],
        )
    # Closing the control socket ends the sandbox, so it must come before the wait for the process.
    with process, control:
        descriptors = socket.recv_fds(control, 1, 1)[1]
        if not descriptors:
            raise SpillgateError("the sandbox did not start, so the command was not run")
        with socket.socket(fileno=descriptors[0]) as listener:
            yield SandboxProcess(process, control, listener)

"""Running a command as if it had been typed: its streams, its signals and its exit status."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

from spillgate.proxy import SIGNAL_CHECK_S

NOT_FOUND = 127
NOT_EXECUTABLE = 126
_FROM_KEYBOARD = ("SIGINT", "SIGQUIT")
_STOPPING = (*_FROM_KEYBOARD, "SIGTERM", "SIGHUP")
_FORWARDED = [each for each in signal.Signals if each.name in (*_STOPPING, "SIGUSR1", "SIGUSR2")]

Received = SimpleQueue[signal.Signals | None]


class Streams(NamedTuple):
    """None leaves the command with ours."""

    stdin: bytes | None = None
    stdout: int | None = None

    @property
    def stdin_mode(self) -> int | None:
        return None if self.stdin is None else subprocess.PIPE


class Exit(NamedTuple):
    status: int
    """As a shell gives it: 128 + N after signal N."""
    interrupted: bool = False
    """We were told to stop while it ran."""
    error: str | None = None

    @classmethod
    def not_started(cls, error: OSError) -> "Exit":
        status = NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
        return cls(status, error=f"cannot start the command: {str(error.strerror).lower()}")


def run_child(command: Sequence[str], folder: Path, environment: Mapping[str, str], streams: Streams) -> Exit:
    # Windows finds an npm tool's .cmd file only this way.
    program = command[0] if os.path.dirname(command[0]) else shutil.which(command[0]) or command[0]
    with caught_signals() as received:
        try:
            child = subprocess.Popen(
                [program, *command[1:]],
                cwd=folder,
                env=environment,
                stdin=streams.stdin_mode,
                stdout=streams.stdout,
            )
        except OSError as error:
            return Exit.not_started(error)
        return wait_for(child, streams.stdin, received, child.send_signal)


def wait_for(
    child: subprocess.Popen[bytes],
    stdin: bytes | None,
    received: Received,
    send_signal: Callable[[int], None],
) -> Exit:
    with ThreadPoolExecutor(1) as thread:
        ending = thread.submit(child.communicate, stdin)
        ending.add_done_callback(lambda _: received.put(None))
        interrupted = _forward(received, send_signal)
        ending.result()
    return Exit(child.returncode if child.returncode >= 0 else 128 - child.returncode, interrupted)


def _forward(received: Received, send_signal: Callable[[int], None]) -> bool:
    """Passes signals on until None comes. True if one of them told us to stop."""
    interrupted = False
    while True:
        try:
            each = received.get(timeout=SIGNAL_CHECK_S)
        except Empty:
            continue
        if each is None:
            return interrupted
        interrupted |= each.name in _STOPPING
        # The terminal has sent it to the command already, and a second Ctrl-C means more than the first.
        if not (each.name in _FROM_KEYBOARD and _has_terminal()):
            send_signal(each)


@contextmanager
def caught_signals() -> Iterator[Received]:
    received: Received = SimpleQueue()
    # A signal that is ignored, as under nohup, stays ignored for the command too.
    heeded = [each for each in _FORWARDED if signal.getsignal(each) != signal.SIG_IGN]
    before = {
        each: signal.signal(each, lambda number, _: received.put(signal.Signals(number))) for each in heeded
    }
    try:
        yield received
    finally:
        for each, previous in before.items():
            signal.signal(each, previous)


def _has_terminal() -> bool:
    if sys.platform == "win32":
        return True
    with suppress(OSError), open(os.ctermid(), "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False

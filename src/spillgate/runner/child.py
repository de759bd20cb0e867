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


class Streams(NamedTuple):
    """None leaves the command with ours."""

    stdin: bytes | None = None
    stdout: int | None = None


class Exit(NamedTuple):
    status: int
    """As a shell gives it: 128 + N after signal N."""
    interrupted: bool = False
    """We were told to stop while it ran."""
    error: str | None = None


def run_child(command: Sequence[str], folder: Path, environment: Mapping[str, str], streams: Streams) -> Exit:
    # Windows finds an npm tool's .cmd file only this way.
    program = command[0] if os.path.dirname(command[0]) else shutil.which(command[0]) or command[0]
    received: SimpleQueue[signal.Signals | None] = SimpleQueue()
    with _handled_by(lambda number, _: received.put(signal.Signals(number))), ThreadPoolExecutor(1) as thread:
        try:
            child = subprocess.Popen(
                [program, *command[1:]],
                cwd=folder,
                env=environment,
                stdin=None if streams.stdin is None else subprocess.PIPE,
                stdout=streams.stdout,
            )
        except OSError as error:
            status = NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
            return Exit(status, error=f"cannot start the command: {str(error.strerror).lower()}")
        ending = thread.submit(child.communicate, streams.stdin)
        ending.add_done_callback(lambda _: received.put(None))
        interrupted = _forward(received, child)
        ending.result()
    return Exit(child.returncode if child.returncode >= 0 else 128 - child.returncode, interrupted)


def _forward(received: SimpleQueue[signal.Signals | None], child: subprocess.Popen[bytes]) -> bool:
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
            child.send_signal(each)


@contextmanager
def _handled_by(handler: Callable[[int, object], None]) -> Iterator[None]:
    # A signal that is ignored, as under nohup, stays ignored for the command too.
    heeded = [each for each in _FORWARDED if signal.getsignal(each) != signal.SIG_IGN]
    before = {each: signal.signal(each, handler) for each in heeded}
    try:
        yield
    finally:
        for each, previous in before.items():
            signal.signal(each, previous)


def _has_terminal() -> bool:
    if sys.platform == "win32":
        return True
    with suppress(OSError), open(os.ctermid(), "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False

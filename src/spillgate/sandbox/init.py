"""The sandbox's first process. It runs as a script, with only the standard library.

It hands a listening socket out to the router, starts the command, and passes signals to it. When it exits,
the kernel ends every other process in the sandbox.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from typing import BinaryIO


def main(control: socket.socket) -> int:
    control.set_inheritable(False)
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        socket.send_fds(control, [b"\0"], [listener.fileno()])
    orders = control.makefile("rb")
    if not (line := orders.readline()):
        return 1
    command, folder, environment, heeded_signals = json.loads(line)
    # These came to us ignored. A signal that has a handler is back at its default in the command.
    for number in heeded_signals:
        signal.signal(number, lambda *_: None)
    try:
        child = subprocess.Popen(command, cwd=folder, env=environment)
    except OSError as error:
        control.sendall(bytes([error.errno or 0]))
        return 1
    threading.Thread(target=_pass_signals, args=(orders, child.pid), daemon=True).start()
    while (ended := os.wait())[0] != child.pid:
        continue
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


def _pass_signals(orders: BinaryIO, child: int) -> None:
    """Each byte is a signal's number. The end of them means that spillgate is gone."""
    try:
        while number := orders.read(1):
            os.kill(child, number[0])
    except ProcessLookupError:
        return
    os._exit(1)


if __name__ == "__main__":
    os._exit(main(socket.socket(fileno=int(sys.argv[1]))))

"""Runs a command in a new network namespace, beside a busy local runtime and a remote.

Both lanes' requests go to the JSON file named by the first argument.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from support import Stub

SET_INTERFACE_FLAGS, UP = 0x8914, 1

assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
with socket.socket() as control:
    fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
lanes = {
    "local": Stub({"/status": (200, {"queue_depth": 5}), "*": (200, {})}, port=8080),
    "remote": Stub({"*": (200, {})}, port=8443),
}
status = subprocess.run(sys.argv[2:], timeout=600).returncode
posts = {name: [body.decode() for _, _, _, body in stub.requests if body] for name, stub in lanes.items()}
Path(sys.argv[1]).write_text(json.dumps(posts))
sys.exit(status)

"""What tests share: a scratch repository, the real command, loopback servers and made-up tokens."""

import json
import os
import random
import shutil
import socket
import string
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from pathlib import Path

import pytest

PROJECT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
SPILLGATE = shutil.which("spillgate", path=BIN)
TAG = f"v{version('spillgate')}"
PUBLIC = "Explain how a heap keeps its smallest item on top."
POLICY = {
    "surfaces": {
        "inline": {"class": "interactive", "deadline_ms": 400},
        "sidebar": {"class": "tool-loop", "deadline_ms": 1500},
        "nightly": {"class": "batch", "deadline_ms": 60000},
    },
    "secret_globs": [".env", "**/*.pem", "fixtures/customers/**"],
}


def random_text(length, seed=0, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def token(seed=0):
    """Shaped like a GitHub token, and never issued."""
    return "gh" + "p_" + random_text(36, seed)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def need(program):
    """The path of a program, or a skip. In CI a skip is a failure."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def wait_until(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


class Scratch:
    """A real git repository in a temporary folder."""

    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *args):
        return subprocess.check_output(["git", *args], cwd=self.root, text=True).strip()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def policy(self, **changes):
        self.write({"turn_deadline.json": json.dumps(POLICY | changes, indent=2) + "\n"})

    def stage(self, files=None):
        self.write(files or {})
        self.git("add", "--all", "--force", "--", ".", ":!.spillgate")

    def commit(self, files=None):
        self.stage(files)
        self.git("commit", "-q", "--allow-empty", "--no-verify", "-m", "change")
        return self.git("rev-parse", "HEAD")

    def run(self, *args, stdin="", env=None, cwd="."):
        done = subprocess.run(
            [SPILLGATE, *map(str, args)],
            cwd=self.root / cwd,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
        return done

    def json(self, *args, **options):
        done = self.run(*args, "--format", "json", **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def findings(self, *args, **options):
        """`check`'s findings as (rule, path, line)."""
        return [(f["rule"], f["path"], f["line"]) for f in self.json("check", *args, **options)["findings"]]

    def ledger(self):
        return [json.loads(line) for line in (self.root / ".spillgate/ledger.jsonl").read_text().splitlines()]


class Stub(ThreadingHTTPServer):
    """A loopback server. `replies` maps a path, or "*", to (status, body) or (status, body, delay)."""

    def __init__(self, replies, port=0, tls=None):
        super().__init__(("127.0.0.1", port), _StubHandler)
        self.replies = replies
        self.requests = []
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        """Clients that time out hang up."""

    def paths(self):
        return [path for _, path, _, _ in self.requests]


class _StubHandler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, self.headers, body))
        replies = self.server.replies
        status, reply, *delay = replies.get(self.path) or replies.get("*") or (404, "not found")
        time.sleep(sum(delay))
        data = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if isinstance(reply, str) else "application/json")
        self.send_header("Content-Length", str(len(data)))
        if 300 <= status < 400:
            self.send_header("Location", "/moved")
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass

"""The main job on a scratch copy of `project/`. Nothing leaves this machine."""

import os
import random
import shlex
import shutil
import string
import subprocess
import sys
import tarfile
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from spillgate.sandbox.bubblewrap import why_cannot_confine

# Without a CI's variables, or the scratch repository would be taken for its pull request.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("GITHUB_", "GIT_", "CI_"))
}
JOB = ". --surface nightly --no-local --prompt 'Fix the typos'"


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"data": [], "note": "a loopback stand-in for the remote; it runs no model"}')

    do_POST = do_GET

    def log_message(self, *_):
        pass


def step(root, story, command, expected_status):
    print(f"\n# {story}\n$ {command}", flush=True)
    status = subprocess.run(shlex.split(command), cwd=root, env=ENVIRONMENT).returncode
    print(f"(exit {status})")
    if status != expected_status:
        sys.exit(f"The demo expected exit {expected_status}.")


def make_project(root, remote):
    """The logo and the password are made here, so that spillgate's own repository holds neither."""
    shutil.copytree(Path(__file__).with_name("project"), root)
    policy = root / "turn_deadline.json"
    policy.write_text(policy.read_text().replace("https://llm.example.com", remote))
    shutil.copy(Path(__file__).with_name("agent.py"), root)
    (root / "docs/logo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    for command in (["git", "init", "--quiet"], ["git", "add", "--all"]):
        subprocess.run(command, cwd=root, env=ENVIRONMENT, check=True)
    (root / "tests").mkdir()
    password = "".join(random.Random(0).choices(string.ascii_letters + string.digits, k=20))
    (root / "tests/test_login.py").write_text(f'password = "{password}"\n')


def offload(root):
    if why := why_cannot_confine():
        print(f"\nThis machine cannot run the sandbox: {why}\nSo the demo shows a bundle instead.")
        story = "With --withhold, the other files are packed into a bundle that may leave."
        step(root, story, f"spillgate route {JOB} --withhold --bundle ../job.tar.gz", 0)
        with tarfile.open(root.parent / "job.tar.gz") as bundle:
            print("The bundle holds", ", ".join(bundle.getnames()))
        return
    story = "In a sandbox, the agent gets only the cleared files, and its requests offload."
    step(root, story, f"spillgate run {JOB} --sandbox --patch ../job.patch -- python3 agent.py", 0)
    step(root, "Its work comes back as a patch.", "git apply --stat --apply ../job.patch", 0)


def main(root):
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    remote = f"http://127.0.0.1:{server.server_port}"
    print(f"The remote is a stand-in on {remote}. It runs no model.")
    make_project(root, remote)

    story = "An Aider config names a local model but no URL. The commit is blocked."
    step(root, story, "spillgate check --staged", 1)
    story = "The project has a logo and a test password, so as a whole it may not leave."
    step(root, story, f"spillgate route {JOB}", 1)
    offload(root)
    story = "Someone looks at both files once, and records that they are harmless."
    step(root, story, "spillgate review --accept docs/logo.png tests/test_login.py --reason 'Test data.'", 0)
    step(root, "Now the whole project may leave.", f"spillgate route {JOB}", 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        main(Path(folder, "project"))

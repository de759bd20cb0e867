"""The main job on a scratch copy of `project/`. Nothing leaves this machine."""

import os
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# Without a CI's variables, or the scratch repository would be taken for its pull request.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("GITHUB_", "GIT_", "CI_"))
}


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"data": [], "note": "a loopback stand-in for the remote; it runs no model"}')

    def log_message(self, *_):
        pass


def step(root, story, command, expected_status):
    print(f"\n# {story}\n$ {command}", flush=True)
    status = subprocess.run(shlex.split(command), cwd=root, env=ENVIRONMENT).returncode
    print(f"(exit {status})")
    if status != expected_status:
        sys.exit(f"The demo expected exit {expected_status}.")


def main(root):
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    remote = f"http://127.0.0.1:{server.server_port}"
    print(f"The remote is a stand-in on {remote}. It answers probes and runs no model.")

    shutil.copytree(Path(__file__).with_name("project"), root)
    policy = root / "turn_deadline.json"
    policy.write_text(policy.read_text().replace("https://llm.example.com", remote))
    for command in (["git", "init", "--quiet"], ["git", "add", "--all"]):
        subprocess.run(command, cwd=root, env=ENVIRONMENT, check=True)

    step(
        root,
        "An Aider config names a local model but no URL. The commit is blocked.",
        "spillgate check --staged",
        1,
    )
    job = "--surface nightly --no-local --prompt 'Fix the typos'"
    step(root, "A batch job over public docs is cleared to offload.", f"spillgate route docs {job}", 0)
    with open(root / "deploy/release.sh", "a") as script:
        script.write(f"export DEPLOY_TOKEN={secrets.token_hex(20)}\n")
    step(root, "Someone left a token in a script. That job stays.", f"spillgate route docs deploy {job}", 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        main(Path(folder, "project"))

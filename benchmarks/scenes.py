"""Repositories and servers to time spillgate in."""

import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from corpus import BENCH, source_tree

SURFACES = {
    "inline": {"class": "interactive", "deadline_ms": 400},
    "nightly": {"class": "batch", "deadline_ms": 60000},
}
AGENT_CONFIGS = {
    ".aider.conf.yml": "model: openai/coder\nopenai-api-base: http://127.0.0.1:7466/v1\n",
    ".claude/settings.json": '{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:7466"}}\n',
}
KINGFISHER = ["kingfisher", "scan", ".", "--no-validate", "--no-update-check"]
# Left to itself, it also reads each object under .git as a file.
KINGFISHER_ON_FILES = [*KINGFISHER, "--git-history", "none", "--exclude", ".git"]


class _Lane(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"queue_depth": 5}')

    def log_message(self, *_: object) -> None:
        pass


def lanes() -> dict[str, object]:
    """Policy keys for a busy local runtime and an open remote, both on loopback."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Lane)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    return {
        "local": {"url": f"{url}/v1", "status_url": f"{url}/status"},
        "remote": {"url": f"{url}/v1", "paths": ["**"], "max_bytes": 10**9},
    }


def git(root: Path, *args: str) -> None:
    who = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *who, *args], cwd=root, check=True, capture_output=True)


def write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")


def write_policy(root: Path, **keys: object) -> None:
    policy = {"surfaces": SURFACES, "secret_globs": [".env", "**/*.pem", "fixtures/customers/**"]} | keys
    write(root, {"turn_deadline.json": json.dumps(policy, indent=2)})


def committed(name: str, *, megabytes: int = 0, filler: int = 0) -> Path:
    """A repository with a policy and two agents, that much third-party source, and `filler` small files
    both tracked and ignored. It is built once."""
    root = BENCH / name
    if not (root / ".git/refs/tags/built").exists():
        shutil.rmtree(root, ignore_errors=True)
        if megabytes:
            shutil.copytree(source_tree(megabytes), root, copy_function=os.link, ignore=lambda *_: [".git"])
        write(root, AGENT_CONFIGS | {".gitignore": "out/\n.env\n", ".env": "MODE=development\n"})
        for folder in ("lib", "out"):
            write(root, {f"{folder}/m{n // 100}/f{n}.py": f"VALUE = {n % 500}\n" for n in range(filler)})
        write_policy(root)
        for args in (["init"], ["add", "--all"], ["commit", "--message=start"], ["tag", "built"]):
            git(root, *args)
    git(root, "reset", "--hard", "built")
    shutil.rmtree(root / ".spillgate", ignore_errors=True)
    return root


def stage_a_commit(root: Path) -> list[str]:
    """Twenty third-party source files of about 24 KB each."""
    sources = [
        path for path in sorted(source_tree(30).rglob("*.py")) if 20_000 < path.stat().st_size < 28_000
    ]
    chosen = sources[:: len(sources) // 20][:20]
    files = {f"src/new_{n}.py": path.read_text(encoding="utf-8") for n, path in enumerate(chosen)}
    write(root, files)
    git(root, "add", "src")
    return list(files)


def installed(commands: dict[str, list[str]]) -> dict[str, list[str]]:
    return {name: command for name, command in commands.items() if shutil.which(command[0])}


def row(work: str, seconds: float, others: dict[str, float]) -> None:
    """Each ratio is the other's time over ours."""
    beside = "; ".join(
        f"{name} {taken * 1000:,.0f} ms ({taken / seconds:.1f}x)" for name, taken in others.items()
    )
    print(f"| {work} | {seconds * 1000:,.{2 if seconds < 0.01 else 0}f} ms | {beside} |", flush=True)

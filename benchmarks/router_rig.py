"""What the router's benchmark and soak share. Run as a script, it is the mock model server."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from aiohttp import web

REPLY = {
    "id": "mock",
    "object": "chat.completion",
    "model": "mock",
    "choices": [{"index": 0, "message": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
}
CHAT = "/v1/chat/completions"
CHUNK = {"id": "mock", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
CANARY = "planted-canary"
SLOWLY = "Answer slowly."
STREAM_EVENTS = 10
EVENT_GAP_S = 0.2


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def megabytes(process: subprocess.Popen[bytes]) -> float:
    parent = psutil.Process(process.pid)
    return sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True))) / 1e6


@contextmanager
def serving(
    command: list[str], ready_url: str, folder: Path, **variables: str
) -> Iterator[subprocess.Popen[bytes]]:
    """A server with a scratch home and none of the caller's keys or proxies."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **variables}
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        deadline = time.monotonic() + 180
        while not _answers(ready_url):
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{command[0]} did not start")
            time.sleep(0.05)
        yield process
    finally:
        process.kill()
        process.wait()


def mock(port: int, folder: Path):
    """It speaks Chat, reports a long queue, and leaves `canary-PORT` in `folder` if it is sent the canary."""
    return serving([sys.executable, __file__, str(port)], f"http://127.0.0.1:{port}/status", folder)


def router(port: int, local_port: int, remote_port: int, folder: Path):
    local, remote = f"http://127.0.0.1:{local_port}", f"http://127.0.0.1:{remote_port}"
    policy = {
        "surfaces": {"agent": {"class": "tool-loop", "deadline_ms": 60000}},
        "secret_globs": [".env"],
        "router_url": f"http://127.0.0.1:{port}",
        "local": {"url": f"{local}/v1", "status_url": f"{local}/status", "apis": ["chat"]},
        "remote": {"url": f"{remote}/v1", "paths": ["**"], "model": "mock", "apis": ["chat"]},
    }
    (folder / "turn_deadline.json").write_text(json.dumps(policy))
    (folder / ".env").write_text(f"SERVICE_PASSWORD={os.urandom(12).hex()}\n")
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    return serving([sys.executable, "-m", "spillgate", "serve"], f"http://127.0.0.1:{port}/status", folder)


def _answers(url: str) -> bool:
    with suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5):
        return True
    return False


def _event(delta: dict[str, str], finish_reason: str | None) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return f"data: {json.dumps(CHUNK | {'choices': [choice]})}\n\n".encode()


async def _answer(request: web.Request) -> web.StreamResponse:
    if request.method == "GET":
        return web.json_response({"queue_depth": 9, "data": []})
    body = await request.read()
    if CANARY.encode() in body:
        Path(f"canary-{sys.argv[1]}").touch()
    if request.path != CHAT:
        raise web.HTTPNotFound
    if not re.search(rb'"stream": ?true', body):
        return web.json_response(REPLY)
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    for _ in range(STREAM_EVENTS):
        await response.write(_event({"content": "ok"}, None))
        await asyncio.sleep(EVENT_GAP_S if SLOWLY.encode() in body else 0)
    await response.write(_event({}, "stop") + b"data: [DONE]\n\n")
    return response


if __name__ == "__main__":
    app = web.Application(client_max_size=10**7)
    app.router.add_route("*", "/{path:.*}", _answer)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), backlog=1024, access_log=None)

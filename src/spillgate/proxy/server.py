"""A router's life: listen on loopback, get ready, and stop cleanly."""

import asyncio
import gc
import logging
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue

from aiohttp import web
from yarl import URL

from spillgate.decision.gate import Gate
from spillgate.errors import SpillgateError
from spillgate.lanes.http import ProbeFailed, fetch
from spillgate.proxy.front import Front, repository_id
from spillgate.proxy.incoming import MAX_BODY_BYTES
from spillgate.proxy.memory import spare_memory
from spillgate.proxy.refusal import Refusal
from spillgate.proxy.report import OnServed, notice
from spillgate.proxy.settings import Settings, require_runtime_elsewhere

GRACE_S = 2
_POLICY_CHECK_S = 0.25
_STATUS_TIMEOUT_S = 2
_STANDING_HOLDS = {
    "no-router-url": "the policy has no router_url, so every request stays local",
    "narrow-remote-paths": "remote.paths is narrow, so only run --isolate and --sandbox offload",
}


Reloads = SimpleQueue[tuple[Gate, Settings]]
"""Each policy that is put here comes into force for the requests after it."""


@contextmanager
def running(
    gate: Gate, settings: Settings, on_served: OnServed, reloads: Reloads | None = None
) -> Iterator[str]:
    """The base URL of a router that is ready. It has a thread of its own, and leaves signals alone."""
    gate.surface(settings.job.surface)
    spare_memory()
    ready: SimpleQueue[str | None] = SimpleQueue()
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        life = thread.submit(asyncio.run, _live(gate, settings, on_served, reloads, ready.put, stop))
        life.add_done_callback(lambda _: ready.put(None))
        try:
            if url := ready.get():
                yield url
        finally:
            stop.set()
        life.result()


async def _live(
    gate: Gate,
    settings: Settings,
    on_served: OnServed,
    reloads: Reloads | None,
    on_ready: Callable[[str], None],
    stop: threading.Event,
) -> None:
    front = Front(on_served)
    runner = _runner(front)
    await runner.setup()
    try:
        url = await _listen(runner, gate, settings)
        await _load(front, gate, settings)
        on_ready(url)
        watch = asyncio.create_task(_watch_policy(front, gate, reloads))
        await asyncio.to_thread(stop.wait)
        watch.cancel()
    finally:
        await runner.cleanup()
        await front.close()


async def _load(front: Front, gate: Gate, settings: Settings) -> None:
    for problem in await front.load(gate, settings):
        notice(problem)
    if rule := settings.standing_hold(gate.policy):
        notice(_STANDING_HOLDS[rule])


def _runner(front: Front) -> web.AppRunner:
    app = web.Application(client_max_size=MAX_BODY_BYTES)
    app.router.add_route("*", "/{path:.*}", front.handle)
    # aiohttp's own log quotes malformed requests.
    silent = logging.Logger("spillgate.proxy")
    silent.disabled = True
    return web.AppRunner(
        app, handler_cancellation=True, shutdown_timeout=GRACE_S, access_log=None, logger=silent
    )


async def _listen(runner: web.AppRunner, gate: Gate, settings: Settings) -> str:
    if settings.listener:
        await web.SockSite(runner, settings.listener, backlog=1024).start()
        return f"http://127.0.0.1:{runner.addresses[0][1]}"
    is_standing = settings.port is None
    url = URL(gate.policy.router) if is_standing else URL("http://127.0.0.1").with_port(settings.port)
    require_runtime_elsewhere(gate.policy, str(url))
    try:
        await web.TCPSite(runner, url.host, url.port, backlog=1024).start()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        hint = "Another program has the port; give each repository a router_url of its own."
        if await asyncio.to_thread(_is_router_of, url, gate):
            hint = "This repository's router is running there already, and it serves every worktree."
        raise SpillgateError(f"cannot listen on {url}: {cause}. {hint}") from None
    return str(url.with_port(runner.addresses[0][1]))


def _is_router_of(url: URL, gate: Gate) -> bool:
    try:
        return bool(
            fetch(f"{url}/repository", (), _STATUS_TIMEOUT_S).json().get("repository")
            == repository_id(gate.repo)
        )
    except ProbeFailed:
        return False


async def _watch_policy(front: Front, gate: Gate, reloads: Reloads | None) -> None:
    has_warned = False
    while True:
        await asyncio.sleep(_POLICY_CHECK_S)
        if await front.close_unused():
            # The earlier gate's index and file watches are held in reference cycles.
            gc.collect()
        if reloads is not None and not reloads.empty():
            changed, settings = reloads.get()
            try:
                await _load(front, changed, settings)
            except Exception as error:
                cause = error if isinstance(error, SpillgateError) else Refusal.of(error)
                notice(f"the policy was not loaded: {cause}")
                continue
            gate, has_warned = changed, False
            notice("loaded the policy again")
        elif not has_warned and gate.governing.has_changed():
            has_warned = True
            remedy = "is restarted" if reloads is None else f"loads it: kill -HUP {os.getpid()}"
            notice(f"the policy file has changed; nothing offloads until the router {remedy}")

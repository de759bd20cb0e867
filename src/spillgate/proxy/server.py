"""A router's life: listen on loopback, get ready, and stop cleanly."""

import asyncio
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
from spillgate.proxy.front import Front
from spillgate.proxy.incoming import MAX_BODY_BYTES
from spillgate.proxy.report import OnServed, notice
from spillgate.proxy.settings import Settings

GRACE_S = 2
_POLICY_CHECK_S = 0.5
_STANDING_HOLDS = {
    "no-router-url": "the policy has no router_url, so every request stays local",
    "narrow-remote-paths": "remote.paths is narrow, so requests stay local except under run --isolate",
}


@contextmanager
def running(gate: Gate, settings: Settings, on_served: OnServed) -> Iterator[str]:
    """The base URL of a router that is ready. It has a thread of its own, and leaves signals alone."""
    gate.surface(settings.job.surface)
    ready: SimpleQueue[str | None] = SimpleQueue()
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        life = thread.submit(asyncio.run, _live(gate, settings, on_served, ready.put, stop))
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
    on_ready: Callable[[str], None],
    stop: threading.Event,
) -> None:
    front = Front(gate, settings, on_served)
    runner = _runner(front)
    await runner.setup()
    try:
        url = await _listen(runner, gate, settings)
        await front.start()
        if rule := settings.standing_hold(gate.policy):
            notice(_STANDING_HOLDS[rule])
        on_ready(url)
        watch = asyncio.create_task(_watch_policy(gate))
        await asyncio.to_thread(stop.wait)
        watch.cancel()
    finally:
        await runner.cleanup()
        await front.close()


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
    is_standing = settings.port is None
    url = URL(gate.policy.router) if is_standing else URL("http://127.0.0.1").with_port(settings.port)
    if gate.policy.local.url and URL(gate.policy.local.url).origin() == url:
        raise SpillgateError("local.url is the router's own address; point it at the model runtime")
    try:
        await web.TCPSite(runner, url.host, url.port, backlog=1024).start()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise SpillgateError(f"cannot listen on {url}: {cause}. Is a router already running?") from None
    return str(url.with_port(runner.addresses[0][1]))


async def _watch_policy(gate: Gate) -> None:
    while not gate.governing.has_changed():
        await asyncio.sleep(_POLICY_CHECK_S)
    notice("the policy file has changed; nothing offloads until the router is restarted")

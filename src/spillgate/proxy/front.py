"""One request, from its arrival to its outcome."""

import asyncio
import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from aiohttp import web

from spillgate.decision.gate import Gate
from spillgate.proxy.admission import Admission
from spillgate.proxy.contents import Contents
from spillgate.proxy.incoming import receive, refuse_strangers
from spillgate.proxy.local_queue import LocalQueue
from spillgate.proxy.monitor import Monitor
from spillgate.proxy.refusal import Refusal
from spillgate.proxy.relay import LaneFailed, Relay
from spillgate.proxy.report import OnServed, Served, notice
from spillgate.proxy.screening import Screener
from spillgate.proxy.settings import Settings
from spillgate.proxy.upstream import Upstream, refuse_hidden_cloud
from spillgate.state.conversations import Conversations
from spillgate.state.ledger import LedgerError
from spillgate.state.records import Decision

FIRST_EVENT_TIMEOUT_S = 60


class Front:
    """Made and used on one event loop."""

    def __init__(self, gate: Gate, settings: Settings, on_served: OnServed) -> None:
        policy = gate.policy
        self._gate = gate
        self._on_served = on_served
        self._conversations = Conversations(gate.repo.root)
        self._queue = LocalQueue()
        self._monitor = Monitor(policy, settings, self._queue)
        screener = Screener(gate, settings, self._conversations)
        self._admission = Admission(gate, screener, self._monitor, self._queue)
        self._reporter = ThreadPoolExecutor(1)
        self._ready = asyncio.Event()
        self._local = self._remote = None
        if policy.local.url and settings.has_local_lane(policy):
            self._local = Upstream("local", policy.local.url, policy.local.main_model, policy)
        if policy.remote and settings.has_remote_lane(policy):
            self._remote = Upstream("remote", policy.remote.url, policy.remote.main_model, policy)

    async def start(self) -> None:
        await asyncio.gather(*map(asyncio.to_thread, (self._monitor.start, self._gate.classifier.warm)))
        self._ready.set()

    async def close(self) -> None:
        self._monitor.stop()
        for upstream in filter(None, (self._local, self._remote)):
            await upstream.close()
        self._reporter.shutdown()
        self._conversations.close()

    async def handle(self, client: web.BaseRequest) -> web.StreamResponse:
        try:
            refuse_strangers(client)
            if client.path == "/status":
                return self._status()
            if client.path.endswith("/api/hello"):
                # Claude Code's check that its gateway is there.
                return web.Response()
            request = await receive(client)
            if request.surface and request.surface not in self._gate.policy.surfaces:
                raise Refusal(404, "the policy has no surface of that name")
            await self._ready.wait()
            return await self._serve(Relay(client, request, self._conversations))
        except Exception as error:
            refusal = Refusal.of(error)
            notice(f"answered a request with {refusal.status}: {refusal}")
            return refusal.response()

    def _status(self) -> web.Response:
        if not self._ready.is_set():
            return Refusal(503, "the first probes are still out").response()
        return web.json_response({"queue_depth": self._monitor.queue_depth()})

    async def _serve(self, relay: Relay) -> web.StreamResponse:
        admission = asyncio.create_task(asyncio.to_thread(self._admission.admit, relay.request))
        try:
            decision, contents, note = await asyncio.shield(admission)
        except asyncio.CancelledError:
            # The thread goes on after its client has left, and may yet join the queue.
            self._finish(relay, (await admission).decision)
            raise
        relay.marks = {"x-spillgate-reason": decision.reason, "x-spillgate-id": decision.id}
        relay.notes += filter(None, [note])
        try:
            serve = self._offload if decision.lane == "remote" else self._serve_locally
            return await serve(relay, contents, decision)
        except Exception as error:
            return relay.refuse(Refusal.of(error))
        finally:
            self._finish(relay, decision)

    async def _offload(self, relay: Relay, contents: Contents, decision: Decision) -> web.StreamResponse:
        assert self._remote is not None
        # A local runtime would answer without the history that the remote holds.
        if self._local is None or decision.reason == "pinned_remote":
            return await relay.carry(self._remote, contents)
        # An unstreamed reply can take minutes, so only the probe tells a slow remote from a lost one.
        limit = time.monotonic() + (FIRST_EVENT_TIMEOUT_S if contents.streams else math.inf)

        def give_up() -> bool:
            return time.monotonic() > limit or self._monitor.is_remote_silent()

        try:
            return await relay.carry(self._remote, contents, give_up)
        except LaneFailed as failure:
            relay.notes.append(f"fell back to local: {failure}")
        relay.marks["x-spillgate-reason"] = "remote_unreachable"
        return await self._serve_locally(relay, contents, decision)

    async def _serve_locally(
        self, relay: Relay, contents: Contents, decision: Decision
    ) -> web.StreamResponse:
        request, status, reason = relay.request, self._monitor.local(), decision.reason
        # The probe may have failed since the decision, and then the runtime's aliases are not known.
        if decision.lane == "refuse" or (self._local and status.error):
            raise Refusal(503, f"no lane can take this request now ({reason})")
        if self._local is None:
            raise Refusal(403, f"this request must stay local ({reason}), and there is no local runtime")
        refuse_hidden_cloud(request, contents, self._local.models(request, contents), status)
        relay.lane = "local"
        async with self._queue.turn(request):
            return await relay.carry(self._local, contents)

    def _finish(self, relay: Relay, decision: Decision) -> None:
        self._queue.leave(relay.request)
        self._reporter.submit(
            self._report, Served(relay.request.endpoint.name, decision, relay.outcome(decision))
        )

    def _report(self, served: Served) -> None:
        # The decision's own entry has already shown whether the ledger works.
        with suppress(LedgerError):
            self._gate.ledger.append(served.outcome)
        self._on_served(served)

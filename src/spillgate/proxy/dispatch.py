"""One request under one policy, from its admission to its outcome."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from aiohttp import web

from spillgate.decision.gate import Gate
from spillgate.decision.table import REMOTE_UNREACHABLE
from spillgate.proxy.admission import Admission
from spillgate.proxy.answer import Answer
from spillgate.proxy.answer_record import AnswerRecord
from spillgate.proxy.contents import Contents
from spillgate.proxy.incoming import Incoming
from spillgate.proxy.lane_client import LaneClient
from spillgate.proxy.lane_errors import LaneFault
from spillgate.proxy.lane_reply import LaneFailed, LaneReply
from spillgate.proxy.local_client import LocalClient
from spillgate.proxy.local_queue import LocalQueue
from spillgate.proxy.monitor import Monitor
from spillgate.proxy.no_lane import NotInItsApi, TooLong, TryLater, without_a_local_lane
from spillgate.proxy.refusal import Refusal
from spillgate.proxy.relay import Relay
from spillgate.proxy.remote_client import RemoteClient
from spillgate.proxy.report import OnServed, Served
from spillgate.proxy.screening import Screened, Screener
from spillgate.proxy.settings import Settings
from spillgate.proxy.token_estimate import estimated_tokens, is_longer_than
from spillgate.state.ledger import LedgerError
from spillgate.state.spending import Spending

# Large requests wait for one another inside the screener, and each holds a thread while it does. Small ones
# never wait there, and a thread for each of a burst would only cost memory.
_LARGE_BYTES = 100_000
_THREADS_FOR_SMALL, _THREADS_FOR_LARGE = 6, 256


class Dispatcher:
    """Made and used on one event loop."""

    def __init__(self, gate: Gate, settings: Settings, queue: LocalQueue, on_served: OnServed) -> None:
        self.gate, policy = gate, gate.policy
        self._queue = queue
        self._on_served = on_served
        self.monitor = Monitor(policy, settings, queue)
        self._screener = screener = Screener(gate, settings)
        self._spending = Spending(gate.repo)
        self._admission = Admission(gate, screener, self.monitor, queue, self._spending, self._pause_for)
        self._threads = ThreadPoolExecutor(_THREADS_FOR_SMALL)
        self._threads_for_large = ThreadPoolExecutor(_THREADS_FOR_LARGE)
        self._reporter = ThreadPoolExecutor(1)
        self._local = self._remote = None
        if policy.local.url and settings.has_local_lane(policy):
            self._local = LocalClient(policy.local.url, policy, screener, self.monitor.last_local)
        if policy.remote and settings.has_remote_lane(policy):
            self._remote = RemoteClient(policy.remote, policy, screener)

    async def start(self) -> list[str]:
        """What is wrong with the set-up, each with its remedy."""
        found = await asyncio.gather(*map(asyncio.to_thread, (self.monitor.start, self._screener.warm)))
        return [problem for problems in found for problem in problems]

    async def close(self) -> None:
        self.monitor.stop()
        for lane in filter(None, (self._local, self._remote)):
            await lane.close()
        for threads in (self._threads_for_large, self._threads, self._reporter):
            await asyncio.to_thread(threads.shutdown)
        await asyncio.to_thread(self._screener.close)

    async def serve(self, client: web.BaseRequest, request: Incoming) -> web.StreamResponse:
        relay = Relay(client, request)
        threads = self._threads_for_large if len(request.body) > _LARGE_BYTES else self._threads
        admission = asyncio.wrap_future(threads.submit(self._admission.admit, request))
        try:
            relay.decision, screened, ledger_error = await asyncio.shield(admission)
        except asyncio.CancelledError:
            # The thread goes on after its client has left, and may yet join the queue.
            relay.decision = (await admission).decision
            self._finish(relay)
            raise
        relay.notes += filter(None, [ledger_error])
        try:
            return await self._route(relay, screened)
        except LaneFailed as failure:
            return relay.refuse(Refusal(502, f"the local lane failed: {failure.fault.cause}"), "local")
        except Exception as error:
            if isinstance(error, NotInItsApi) and request.endpoint.counts_tokens:
                relay.lane = "local"
                return relay.respond(web.json_response({"input_tokens": estimated_tokens(screened.contents)}))
            return relay.refuse(Refusal.of(error))
        finally:
            self._finish(relay)

    async def _route(self, relay: Relay, screened: Screened) -> web.StreamResponse:
        decision = relay.decision
        # A local runtime would answer without the history that the remote holds.
        may_stay = self._local is not None and screened.pinned != "remote"
        if decision.lane == "remote":
            try:
                return await self._offload(relay, screened, may_stay)
            except LaneFailed as failure:
                if not may_stay:
                    raise TryLater.after(failure.fault) from None
                relay.notes.append(f"fell back to local: the remote lane failed: {failure.fault.cause}")
                relay.reason = REMOTE_UNREACHABLE
            except NotInItsApi as refusal:
                if not may_stay or relay.request.endpoint.counts_tokens:
                    raise
                relay.notes.append(f"stayed local: {refusal}")
                relay.reason = "pinned_local"
        elif decision.lane == "refuse" or not may_stay:
            raise without_a_local_lane(decision, screened, self._pause_for(relay.request, screened.contents))
        try:
            return await self._serve_locally(relay, screened)
        except TooLong as too_long:
            self._queue.leave(relay.request)
            return await self._after_too_long(relay, screened, too_long)

    async def _after_too_long(
        self, relay: Relay, screened: Screened, too_long: TooLong
    ) -> web.StreamResponse:
        """The one local failure after which the table is asked again."""
        waits_for_remote = TryLater(
            "the request is too long for the local model, and the remote is out of reach"
        )
        if REMOTE_UNREACHABLE in (relay.reason, relay.decision.reason):
            raise waits_for_remote
        # The ledger holds the first decision only, so that one must show that the request may leave.
        if relay.decision.may_offload and relay.decision.lane != "remote":
            second = await asyncio.to_thread(self._admission.decide, relay.request, screened, True)
            if second.reason == REMOTE_UNREACHABLE:
                raise waits_for_remote
            if second.lane == "remote":
                relay.reason = second.reason
                try:
                    return await self._offload(relay, screened, may_stay=False)
                except LaneFailed as failure:
                    raise TryLater.after(failure.fault) from None
                except NotInItsApi:
                    relay.lane, relay.reason = "local", "pinned_local"
        relay.notes.append("too long for the local model")
        if too_long.reply is None or self._local is None:
            return relay.respond(too_long.response())
        return await self._pass_on(relay, self._local, too_long.reply, screened)

    async def _offload(self, relay: Relay, screened: Screened, may_stay: bool) -> web.StreamResponse:
        remote, request, contents = self._remote, relay.request, screened.contents
        assert remote is not None
        relay.lane = "remote"
        async with remote.answer_to(request, contents, has_stand_in=may_stay) as reply:
            return await self._pass_on(relay, remote, reply, screened)

    async def _serve_locally(self, relay: Relay, screened: Screened) -> web.StreamResponse:
        local, request, contents = self._local, relay.request, screened.contents
        assert local is not None
        # After a fall back the reading may be old, or the probe may have failed since the decision.
        status = await asyncio.to_thread(self.monitor.local) if relay.reason else self.monitor.last_local()
        if status.error:
            raise TryLater("no lane can take this request now (local_probe_failed)")
        local.require_it_stays_here(request, contents)
        relay.lane = "local"
        cut_at = status.context_tokens if status.truncates and request.endpoint.translates else None
        if cut_at and is_longer_than(cut_at, request.body, contents):
            raise TooLong(tokens=estimated_tokens(contents), context_tokens=cut_at)
        async with self._queue.turn(request), local.reply_to(request, contents) as reply:
            if reply.error and reply.error.is_too_long:
                raise TooLong(reply)
            return await self._pass_on(relay, local, reply, screened)

    async def _pass_on(
        self, relay: Relay, lane: LaneClient, reply: LaneReply, screened: Screened
    ) -> web.StreamResponse:
        endpoint = relay.request.endpoint
        spending = self._spending if lane is self._remote and endpoint.queues and not reply.error else None
        record = AnswerRecord(Answer(endpoint.api), lane, screened, self._screener, spending, self._threads)
        try:
            return await relay.pass_on(lane, reply, record)
        finally:
            await record.close()

    def _pause_for(self, request: Incoming, contents: Contents) -> LaneFault | None:
        return self._remote.pause(request, contents) if self._remote else None

    def _finish(self, relay: Relay) -> None:
        self._queue.leave(relay.request)
        served = Served(relay.request.endpoint.name, relay.decision, relay.outcome())
        self._reporter.submit(self._report, served)

    def _report(self, served: Served) -> None:
        # The decision's own entry has already shown whether the ledger works.
        with suppress(LedgerError):
            self.gate.ledger.append(served.outcome)
        self._on_served(served)

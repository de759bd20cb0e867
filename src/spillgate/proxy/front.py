"""Where every request arrives. It goes on to the dispatcher of the policy that is in force."""

import asyncio
import hashlib
import os
from collections import Counter

from aiohttp import web

from spillgate.decision.gate import Gate
from spillgate.proxy.dispatch import Dispatcher
from spillgate.proxy.incoming import receive, require_local_caller
from spillgate.proxy.local_queue import LocalQueue
from spillgate.proxy.refusal import Refusal
from spillgate.proxy.report import OnServed, notice
from spillgate.proxy.settings import Settings
from spillgate.repo.git import Repo
from spillgate.state.folder import shared_folder


class Front:
    """Made and used on one event loop."""

    def __init__(self, on_served: OnServed) -> None:
        self._on_served = on_served
        self._queue = LocalQueue()
        self._current: Dispatcher | None = None
        self._in_flight: Counter[Dispatcher] = Counter()
        self._ready = asyncio.Event()
        self._repository = ""

    async def load(self, gate: Gate, settings: Settings) -> list[str]:
        """Puts a policy in force, and says what is wrong with the set-up. Requests under way keep theirs."""
        dispatcher = Dispatcher(gate, settings, self._queue, self._on_served)
        self._in_flight[dispatcher] = 0
        problems = await dispatcher.start()
        self._current, self._repository = dispatcher, repository_id(gate.repo)
        self._ready.set()
        return problems

    async def close_unused(self) -> bool:
        """Whether an earlier policy's last request had ended."""
        unused = [each for each, count in self._in_flight.items() if not count and each is not self._current]
        for dispatcher in unused:
            del self._in_flight[dispatcher]
            await dispatcher.close()
        return bool(unused)

    async def close(self) -> None:
        for dispatcher in self._in_flight:
            await dispatcher.close()

    async def handle(self, client: web.BaseRequest) -> web.StreamResponse:
        try:
            require_local_caller(client)
            if client.path == "/status":
                return await self._status()
            if client.path == "/repository":
                return web.json_response({"repository": self._repository})
            # Claude Code checks that its base URL is there with one of these.
            if client.path.endswith("/api/hello") or (client.method == "HEAD" and "/v1/" not in client.path):
                return web.Response()
            request = await receive(client)
            await self._ready.wait()
            dispatcher = self._current
            assert dispatcher is not None
            if request.surface and request.surface not in dispatcher.gate.policy.surfaces:
                raise Refusal(404, "the policy has no surface of that name")
            self._in_flight[dispatcher] += 1
            try:
                return await dispatcher.serve(client, request)
            finally:
                self._in_flight[dispatcher] -= 1
        except Exception as error:
            refusal = Refusal.of(error)
            notice(f"answered a request with {refusal.status}: {refusal}")
            return refusal.response()

    async def _status(self) -> web.Response:
        if self._current is None:
            return Refusal(503, "the first probes are still out").response()
        local = await asyncio.to_thread(self._current.monitor.local)
        depth = len(self._queue) if local.queue_depth is None else local.queue_depth
        return web.json_response({"queue_depth": depth})


def repository_id(repo: Repo) -> str:
    """The same in all of a repository's worktrees."""
    return hashlib.sha256(os.fsencode(shared_folder(repo).resolve())).hexdigest()[:16]

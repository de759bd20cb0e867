"""The router's own requests on the local lane."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from spillgate.proxy.incoming import Incoming


class LocalQueue:
    """A burst of connections stalls llama-server's health check, so the excess waits here instead."""

    def __init__(self) -> None:
        self.sent = 0
        """How many of them the runtime has."""
        self.slots: int | None = None
        """How many the runtime serves at once, if it has to be spared the rest."""
        self._members: set[int] = set()
        self._turnstile = cache(asyncio.Semaphore)

    def __len__(self) -> int:
        return len(self._members)

    def join(self, request: Incoming) -> None:
        if request.endpoint.queues:
            self._members.add(id(request))

    def leave(self, request: Incoming) -> None:
        self._members.discard(id(request))

    @asynccontextmanager
    async def turn(self, request: Incoming) -> AsyncIterator[None]:
        if not request.endpoint.queues:
            yield
            return
        self.join(request)
        # One more than it has slots, so that a slot never idles between two requests.
        async with self._turnstile(self.slots + 1 if self.slots else sys.maxsize):
            self.sent += 1
            try:
                yield
            finally:
                self.sent -= 1

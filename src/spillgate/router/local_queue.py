"""The router's own requests on the local lane."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache


class LocalQueue:
    """A burst of connections stalls llama-server's health check, so the excess waits here instead."""

    def __init__(self) -> None:
        self.waiting: set[object] = set()
        """Requests that were given the local lane and have not ended."""
        self.sent = 0
        """Those of them that the runtime has."""
        self.slots: int | None = None
        """How many the runtime serves at once, if it has to be spared the rest."""
        self._turnstile = cache(asyncio.Semaphore)

    @asynccontextmanager
    async def turn(self, request: object) -> AsyncIterator[None]:
        self.waiting.add(request)
        # One more than it has slots, so that a slot never idles between two requests.
        async with self._turnstile(self.slots + 1 if self.slots else sys.maxsize):
            self.sent += 1
            try:
                yield
            finally:
                self.sent -= 1

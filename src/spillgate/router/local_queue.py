"""The router's own requests on the local lane."""

import asyncio
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import cache


class LocalQueue:
    """A burst of connections stalls llama-server's health check, so the excess waits here instead."""

    def __init__(self) -> None:
        self.length = 0
        """Requests that were given the local lane and have not ended."""
        self.sent = 0
        """Those of them that the runtime has."""
        self.slots: int | None = None
        """How many the runtime serves at once, if it has to be spared the rest."""
        self._turnstile = cache(asyncio.Semaphore)

    @contextmanager
    def place(self) -> Iterator[None]:
        self.length += 1
        try:
            yield
        finally:
            self.length -= 1

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        # One more than it has slots, so that a slot never idles between two requests.
        async with self._turnstile(self.slots + 1 if self.slots else sys.maxsize):
            self.sent += 1
            try:
                yield
            finally:
                self.sent -= 1

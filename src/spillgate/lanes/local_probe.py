"""Is the local runtime alive, warm and busy, and how large is its context?"""

from contextlib import suppress

from msgspec.structs import replace

from spillgate.lanes import runtimes
from spillgate.lanes.http import Connections, ProbeFailed, fetch
from spillgate.lanes.runtime_client import RuntimeClient
from spillgate.lanes.status import LocalStatus
from spillgate.policy.model import Policy

_ROUTER_TIMEOUT_S = 0.3


class LocalProbe:
    """Remembers which runtime it found, and the last figures for when the runtime does not give them."""

    def __init__(self, policy: Policy, connections: Connections | None = None) -> None:
        """Whoever probes again and again passes `connections`, and closes them."""
        self._policy = policy
        self._connections = connections
        self._last = LocalStatus()
        self._is_ollama: bool | None = None
        self._context_tokens: int | None = None

    def read(self) -> LocalStatus:
        """One probe. Not for two threads at once."""
        client, local = self._client(), self._policy.local
        try:
            if local.status_url:
                status = _status_endpoint(client, local.status_url)
            elif local.runtime == "auto":
                status = runtimes.read(client, self._last.runtime or runtimes.detect(client))
            else:
                status = runtimes.read(client, local.runtime)
        except ProbeFailed as failure:
            status = LocalStatus(error=str(failure))
        self._last = self._with_context(status)
        return self._last

    def read_with_router(self) -> LocalStatus:
        """A router that runs on `router_url` counts the requests that its runtime cannot."""
        status = self.read()
        if status.error or status.queue_depth is not None or self._policy.router_url is None:
            return status
        try:
            count = fetch(f"{self._policy.router}/status", (), _ROUTER_TIMEOUT_S).json().get("queue_depth")
        except ProbeFailed:
            return status
        return replace(status, queue_depth=count) if type(count) is int and count >= 0 else status

    def with_aliases(self, status: LocalStatus) -> LocalStatus:
        """For a router: `status_url` gives the depth, but only Ollama knows which models are remote."""
        client, local = self._client(), self._policy.local
        if status.error or not (local.status_url and local.url):
            return status
        if local.runtime == "auto" and self._is_ollama is None:
            # A runtime that is down forwards nothing. It is asked again next time.
            with suppress(ProbeFailed):
                self._is_ollama = runtimes.is_ollama(client)
        if not (self._is_ollama or local.runtime == "ollama"):
            return status
        try:
            ollama = runtimes.read(client, "ollama")
        except ProbeFailed as failure:
            return LocalStatus(error=str(failure))
        return self._with_context(replace(ollama, queue_depth=status.queue_depth, warm=status.warm))

    def _client(self) -> RuntimeClient:
        return RuntimeClient(self._policy, self._last.queue_depth, self._connections)

    def _with_context(self, status: LocalStatus) -> LocalStatus:
        # Ollama and LM Studio give it only while the model is loaded.
        self._context_tokens = status.context_tokens or self._context_tokens
        return replace(status, context_tokens=self._policy.local.context_tokens or self._context_tokens)


def _status_endpoint(client: RuntimeClient, url: str) -> LocalStatus:
    status = client.require(url).json()
    depth, warm = status.get("queue_depth"), status.get("warm", True)
    if type(depth) is not int or not 0 <= depth < 10**9 or not isinstance(warm, bool):
        raise ProbeFailed('the reply is not {"queue_depth": N}')
    return LocalStatus(queue_depth=depth, warm=warm)

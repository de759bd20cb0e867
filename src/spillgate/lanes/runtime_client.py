"""The requests of one probe of the local runtime."""

from functools import partial
from typing import Any
from urllib.parse import urlsplit

from spillgate.lanes import gauges
from spillgate.lanes.http import Connections, ProbeFailed, ProbeTimedOut, Reply, fetch, key_from
from spillgate.policy.model import LOCAL_KEY_VARIABLE, Policy

HEALTH_TIMEOUT_S = 3.0
GAUGE_TIMEOUT_S = 1.5


class RuntimeClient:
    """Asks for each address once. An address is a path on the runtime's origin, or a whole URL."""

    def __init__(
        self, policy: Policy, last_depth: int | None = None, connections: Connections | None = None
    ) -> None:
        self.model = policy.local.main_model
        self.base = (policy.local.url or "").rstrip("/")
        self._fetch = connections.fetch if connections else partial(fetch, local_hosts=policy.local_hosts)
        self._last_depth = last_depth
        self._replies: dict[str, Reply] = {}

    def get(self, address: str, is_gauge: bool = False) -> Reply:
        if address not in self._replies:
            url = self.base.removesuffix("/v1") + address if address.startswith("/") else address
            is_runtime = not self.base or urlsplit(url).netloc == urlsplit(self.base).netloc
            key = key_from(LOCAL_KEY_VARIABLE) if is_runtime else None
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            timeout_s = GAUGE_TIMEOUT_S if is_gauge else HEALTH_TIMEOUT_S
            self._replies[address] = self._fetch(url, timeout_s=timeout_s, headers=headers)
        return self._replies[address]

    def require(self, address: str, or_status: int | None = None) -> Reply:
        reply = self.get(address)
        if not reply.ok and reply.status != or_status:
            hint = f"; check {LOCAL_KEY_VARIABLE}" if reply.status in (401, 403) else ""
            raise ProbeFailed(f"status {reply.status}{hint}")
        return reply

    def models(self) -> list[dict[str, Any]]:
        """The entries of the OpenAI-style listing, if there is one."""
        return objects(self.get(f"{self.base}/models").json().get("data"))

    def metrics(self, query: str = "") -> str | None:
        """Empty if there is no such page, and None if it was too slow."""
        try:
            reply = self.get(f"/metrics{query}", is_gauge=True)
        except ProbeTimedOut:
            return None
        return reply.body.decode(errors="replace") if reply.ok else ""

    def depth(self, page: str | None, runtime: str) -> int | None:
        """A gauge that is slow while the health check answers means busy, not failed."""
        return (self._last_depth or None) if page is None else gauges.queue_depth(page, runtime)


def objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def field(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def positive(value: object) -> int | None:
    return value if type(value) is int and value > 0 else None

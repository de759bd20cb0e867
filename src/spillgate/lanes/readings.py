"""Where a Gate learns the state of the two lanes."""

import threading
import time
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from spillgate.lanes.power import under_power_pressure
from spillgate.lanes.status import LocalStatus, RemoteStatus
from spillgate.policy.model import Policy

LOCAL_FRESH_S = 1.5
"""Polled faster than this, llama-server stops noticing that a client has left."""
REMOTE_FRESH_S = 5.0
POWER_FRESH_S = 30.0
_T = TypeVar("_T")


class Readings(Protocol):
    """A Gate asks only for what the decision needs, so a vetoed job never touches the remote."""

    def local(self) -> LocalStatus: ...
    def remote(self) -> RemoteStatus: ...
    def power_pressure(self) -> bool: ...


class Probes:
    """Readings taken on demand, and kept for a moment. The HTTP client is imported on first use."""

    def __init__(self, policy: Policy, keep_forever: bool = False) -> None:
        self._policy = policy
        self._local_probe: Callable[[], LocalStatus] | None = None
        stretch = float("inf") if keep_forever else 1
        self.local = _Recent(self._read_local, LOCAL_FRESH_S * stretch)
        self.remote = _Recent(self._read_remote, REMOTE_FRESH_S * stretch)
        self.power_pressure = _Recent(under_power_pressure, POWER_FRESH_S * stretch)

    def _read_local(self) -> LocalStatus:
        from spillgate.lanes.local_probe import LocalProbe

        self._local_probe = self._local_probe or LocalProbe(self._policy).read_with_router
        return self._local_probe()

    def _read_remote(self) -> RemoteStatus:
        from spillgate.lanes.remote_probe import probe_remote

        return probe_remote(self._policy)


class _Recent(Generic[_T]):
    def __init__(self, measure: Callable[[], _T], fresh_s: float) -> None:
        self._measure = measure
        self._fresh_s = fresh_s
        self._lock = threading.Lock()
        self._latest: tuple[float, _T] | None = None

    def __call__(self) -> _T:
        with self._lock:
            # The wall clock, because the monotonic one stands still while a laptop sleeps.
            if self._latest is None or not 0 <= time.time() - self._latest[0] < self._fresh_s:
                value = self._measure()
                self._latest = time.time(), value
            return self._latest[1]

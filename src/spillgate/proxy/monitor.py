"""Readings taken in the background while requests come, and not at all while none do."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from msgspec.structs import replace

from spillgate.lanes.http import Connections
from spillgate.lanes.local_probe import LocalProbe
from spillgate.lanes.power import under_power_pressure
from spillgate.lanes.readings import LOCAL_FRESH_S, POWER_FRESH_S, REMOTE_FRESH_S
from spillgate.lanes.remote_probe import RemoteProbe
from spillgate.lanes.status import LocalStatus, RemoteStatus
from spillgate.policy.model import Policy
from spillgate.proxy.local_queue import LocalQueue
from spillgate.proxy.settings import Settings

OVERDUE_S = 20
IDLE_AFTER_S = 10
# A remote that is back answers within this, and one that is still away must not hold a request up.
_RECOVERY_WAIT_S = 0.5
_OVERDUE = "the probe is overdue"
_T = TypeVar("_T")


class Poller(Generic[_T]):
    """Measures on a thread of its own: when asked, and after each pause for as long as `is_needed`."""

    def __init__(
        self, measure: Callable[[], _T], pause_s: float, failed: _T, is_needed: Callable[[], bool] = bool
    ) -> None:
        self._measure = measure
        self._pause_s = pause_s
        self._failed = failed
        self._is_needed = is_needed
        self._asked = threading.Event()
        self._is_current = threading.Event()
        self._stopped = threading.Event()
        self._taken = 0.0
        self.last = failed
        threading.Thread(target=self._poll, daemon=True).start()

    def refresh(self, wait_s: float = 0) -> _T:
        """The last reading, after waiting that long for a new one if polling had stopped."""
        self._asked.set()
        self._is_current.wait(wait_s)
        return self.last

    def current(self) -> _T:
        """Waits if polling had stopped. A reading that is long overdue is `failed`."""
        if self._is_overdue():
            self._is_current.clear()
        self.refresh(OVERDUE_S)
        return self._failed if self._is_overdue() else self.last

    def stop(self) -> None:
        self._stopped.set()
        self._asked.set()

    def _is_overdue(self) -> bool:
        # The wall clock, because the monotonic one stands still while a laptop sleeps.
        return abs(time.time() - self._taken) >= self._pause_s + OVERDUE_S

    def _poll(self) -> None:
        while self._asked.wait() and not self._stopped.is_set():
            try:
                self.last = self._measure()
            except Exception:
                self.last = self._failed
            self._taken = time.time()
            self._is_current.set()
            if self._stopped.wait(self._pause_s):
                return
            self._asked.clear()
            if self._is_needed() or self._stopped.is_set():
                self._asked.set()
            else:
                self._is_current.clear()


class Monitor:
    """The router's `Readings`. A lane that cannot be used is never probed."""

    def __init__(self, policy: Policy, settings: Settings, queue: LocalQueue) -> None:
        self._queue = queue
        self._has_local = policy.has_local and not settings.job.no_local
        # This holds one of llama-server's threads between probes, and it lets go after 5 s without one.
        self._connections = Connections(policy.local_hosts)
        self._runtime = LocalProbe(policy, self._connections)
        # Beside a standing router, an embedded one asks it for the count that Ollama cannot give.
        self._probe_local = self._runtime.read_with_router if settings.port == 0 else self._runtime.read
        self._last_asked = 0.0
        self._probe: RemoteProbe | None = None
        if policy.remote and settings.has_remote_lane(policy):
            self._probe = RemoteProbe(policy.remote, policy.local_hosts)
        self._local = Poller(self._read_local, LOCAL_FRESH_S, LocalStatus(error=_OVERDUE), self._is_in_use)
        self._remote = Poller(self._read_remote, REMOTE_FRESH_S, RemoteStatus(error=_OVERDUE))
        self._power = Poller(under_power_pressure, POWER_FRESH_S, False)

    def start(self) -> list[str]:
        """What is wrong with the remote's set-up, once every probe has answered or failed."""
        if self._probe:
            self._remote.refresh()
            self._power.refresh()
        self.local()
        return self._probe.problems(self._remote.current()) if self._probe else []

    def stop(self) -> None:
        for poller in (self._local, self._remote, self._power):
            poller.stop()
        self._connections.close()
        if self._probe:
            self._probe.close()

    def local(self) -> LocalStatus:
        """After an idle time this waits for a probe, since the runtime's aliases may have changed."""
        if not self._has_local:
            return LocalStatus(queue_depth=len(self._queue))
        self._last_asked = time.monotonic()
        status = self._local.current()
        return (
            status
            if status.error
            else replace(status, queue_depth=(status.queue_depth or 0) + len(self._queue))
        )

    def last_local(self) -> LocalStatus:
        """Never waits, so the event loop may call it."""
        return self._local.last if self._has_local else LocalStatus()

    def remote(self) -> RemoteStatus:
        """An old good reading will do: a request to a remote that has gone since then falls back."""
        return self._remote.refresh(_RECOVERY_WAIT_S if self._remote.last.error else 0)

    def power_pressure(self) -> bool:
        return self._power.current()

    def _is_in_use(self) -> bool:
        return len(self._queue) > 0 or time.monotonic() - self._last_asked < IDLE_AFTER_S

    def _read_remote(self) -> RemoteStatus:
        return self._probe.read() if self._probe else RemoteStatus(error="this router has no remote lane")

    def _read_local(self) -> LocalStatus:
        """The depth is that of other clients alone: ours are counted live."""
        ours = self._queue.sent
        status = self._runtime.with_aliases(self._probe_local())
        others = (status.queue_depth or 0) - max(ours, self._queue.sent)
        if status.error is None:
            self._queue.slots = status.slots
        return replace(status, queue_depth=max(others, 0))

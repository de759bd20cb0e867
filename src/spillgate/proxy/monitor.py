"""Readings taken in the background, so that no request waits for a probe."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from msgspec.structs import replace

from spillgate.lanes.local_probe import LocalProbe
from spillgate.lanes.power import under_power_pressure
from spillgate.lanes.readings import LOCAL_FRESH_S, POWER_FRESH_S, REMOTE_FRESH_S, Probes
from spillgate.lanes.remote_probe import probe_remote
from spillgate.lanes.status import LocalStatus, RemoteStatus
from spillgate.policy.model import Policy
from spillgate.proxy.local_queue import LocalQueue
from spillgate.proxy.settings import Settings

OVERDUE_S = 20
_OVERDUE = "the probe is overdue"
_T = TypeVar("_T")


class Poller(Generic[_T]):
    """Measures again and again on a thread of its own. A reading that is long overdue is `failed`."""

    def __init__(self, measure: Callable[[], _T], pause_s: float, failed: _T) -> None:
        self._measure = measure
        self._pause_s = pause_s
        self._failed = failed
        self._latest = 0.0, failed
        self.has_read = threading.Event()

    def start(self, stop: threading.Event) -> None:
        threading.Thread(target=self._poll, args=(stop,), daemon=True).start()

    def latest(self) -> _T:
        # The wall clock, because the monotonic one stands still while a laptop sleeps.
        taken, value = self._latest
        return value if abs(time.time() - taken) < self._pause_s + OVERDUE_S else self._failed

    def _poll(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                value = self._measure()
            except Exception:
                value = self._failed
            self._latest = time.time(), value
            self.has_read.set()
            stop.wait(self._pause_s)


class Monitor:
    """The router's `Readings`. A lane that cannot be used is never probed."""

    def __init__(self, policy: Policy, settings: Settings, queue: LocalQueue) -> None:
        self._policy = policy
        self._settings = settings
        self._queue = queue
        self._runtime = LocalProbe(policy)
        # Beside a standing router, an embedded one asks it for the count that Ollama cannot give.
        self._probe_local = Probes(policy).local if settings.port == 0 else self._runtime.read
        self._local = Poller(self._read_local, LOCAL_FRESH_S, LocalStatus(error=_OVERDUE))
        self._remote = Poller(lambda: probe_remote(policy), REMOTE_FRESH_S, RemoteStatus(error=_OVERDUE))
        self._power = Poller(under_power_pressure, POWER_FRESH_S, False)
        self._stop = threading.Event()

    def start(self) -> None:
        """Returns once every probe has answered or failed."""
        pollers: list[Poller[LocalStatus] | Poller[RemoteStatus] | Poller[bool]] = []
        if self._policy.has_local and not self._settings.job.no_local:
            pollers.append(self._local)
        if self._settings.has_remote_lane(self._policy):
            pollers += [self._remote, self._power]
        for poller in pollers:
            poller.start(self._stop)
        for poller in pollers:
            poller.has_read.wait(OVERDUE_S)

    def stop(self) -> None:
        self._stop.set()

    def local(self) -> LocalStatus:
        status = self._local.latest()
        return status if status.error else replace(status, queue_depth=self.queue_depth())

    def remote(self) -> RemoteStatus:
        return self._remote.latest()

    def is_remote_silent(self) -> bool:
        """An error status does not count: a remote that limits its probes may still be answering."""
        error = self.remote().error
        return error is not None and not error.startswith("status")

    def power_pressure(self) -> bool:
        return self._power.latest()

    def queue_depth(self) -> int:
        return (self._local.latest().queue_depth or 0) + len(self._queue)

    def _read_local(self) -> LocalStatus:
        """The depth is that of other clients alone: ours are counted live."""
        ours = self._queue.sent
        status = self._runtime.with_aliases(self._probe_local())
        others = (status.queue_depth or 0) - max(ours, self._queue.sent)
        if status.error is None:
            self._queue.slots = status.slots
        return replace(status, queue_depth=max(others, 0))

"""Screening a request, deciding it and recording the decision. This part blocks, so it has threads."""

import math
import threading
from collections.abc import Callable
from typing import NamedTuple

from spillgate.decision.gate import Gate
from spillgate.decision.judge import judge
from spillgate.lanes.status import LocalStatus, RemoteStatus
from spillgate.proxy.contents import Contents
from spillgate.proxy.incoming import Incoming
from spillgate.proxy.lane_errors import LaneFault
from spillgate.proxy.local_queue import LocalQueue
from spillgate.proxy.monitor import Monitor
from spillgate.proxy.screening import Screened, Screener
from spillgate.proxy.token_estimate import is_longer_than
from spillgate.state.ledger import LedgerError
from spillgate.state.records import Decision
from spillgate.state.spending import Spending

_ESTIMATE_MARGIN = 1.25
"""Code can take this many tokens for each one that is estimated."""


class Admitted(NamedTuple):
    decision: Decision
    screened: Screened
    ledger_error: str | None = None


class _Readings(NamedTuple):
    """The monitor's, but a remote that is being left alone counts as out of reach."""

    monitor: Monitor
    pause: LaneFault | None

    def local(self) -> LocalStatus:
        return self.monitor.local()

    def remote(self) -> RemoteStatus:
        if self.pause is None:
            return self.monitor.remote()
        seconds = math.ceil(self.pause.retry_after_s or 0)
        return RemoteStatus(error=f"{self.pause.cause}; not asked again for {seconds} s")

    def power_pressure(self) -> bool:
        return self.monitor.power_pressure()


class Admission:
    def __init__(
        self,
        gate: Gate,
        screener: Screener,
        monitor: Monitor,
        queue: LocalQueue,
        spending: Spending,
        pause_for: Callable[[Incoming, Contents], LaneFault | None],
    ) -> None:
        self._gate = gate
        self._screener = screener
        self._monitor = monitor
        self._queue = queue
        self._spending = spending
        self._pause_for = pause_for
        self._joining = threading.Lock()

    def admit(self, request: Incoming) -> Admitted:
        """A request that is to be served locally has joined the queue."""
        screened = self._screener.screen(request)
        is_too_long = self._is_too_long(request, screened.contents)
        decision = self._decide_and_join(request, screened, is_too_long)
        try:
            self._gate.ledger.append(decision)
        except LedgerError as error:
            screened = screened._replace(payload=screened.payload.held("unknown", "not-recorded"))
            if decision.lane == "remote":
                decision = self._decide_and_join(request, screened, is_too_long)
            return Admitted(decision, screened, str(error))
        return Admitted(decision, screened)

    def decide(self, request: Incoming, screened: Screened, is_too_long: bool) -> Decision:
        readings = _Readings(self._monitor, self._pause_for(request, screened.contents))
        decision = judge(
            self._gate.governing,
            screened.job,
            screened.payload,
            readings,
            pinned=screened.pinned,
            exceeds_local_context=is_too_long,
            spending=self._spending,
        )
        return screened.stamped(decision)

    def _is_too_long(self, request: Incoming, contents: Contents) -> bool:
        """A runtime that truncates gives no error to go by, so there a near miss counts too."""
        status = self._monitor.local()
        if not (status.context_tokens and request.endpoint.api and request.endpoint.queues):
            return False
        return is_longer_than(
            status.context_tokens / (_ESTIMATE_MARGIN if status.truncates else 1), request.body, contents
        )

    def _decide_and_join(self, request: Incoming, screened: Screened, is_too_long: bool) -> Decision:
        """Each request of a burst has to see the ones before it. Deciding may wait, so it holds no lock."""
        while True:
            queued = len(self._queue)
            decision = self.decide(request, screened, is_too_long)
            if decision.lane in ("remote", "refuse"):
                return decision
            with self._joining:
                if len(self._queue) <= queued or not decision.may_offload:
                    self._queue.join(request)
                    return decision

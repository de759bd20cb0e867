"""Screening a request, deciding it and recording the decision. This part blocks, so it has threads."""

import threading
from typing import NamedTuple

from spillgate.decision.gate import Gate
from spillgate.decision.judge import judge
from spillgate.lanes.readings import Readings
from spillgate.proxy.contents import Contents
from spillgate.proxy.incoming import Incoming
from spillgate.proxy.local_queue import LocalQueue
from spillgate.proxy.screening import Screened, Screener
from spillgate.state.ledger import LedgerError
from spillgate.state.records import Decision


class Admitted(NamedTuple):
    decision: Decision
    contents: Contents
    note: str | None = None


class Admission:
    def __init__(self, gate: Gate, screener: Screener, readings: Readings, queue: LocalQueue) -> None:
        self._gate = gate
        self._screener = screener
        self._readings = readings
        self._queue = queue
        self._one_at_a_time = threading.Lock()

    def admit(self, request: Incoming) -> Admitted:
        """A request that is to be served locally has joined the queue."""
        screened = self._screener.screen(request)
        decision = self._decide(request, screened)
        try:
            self._gate.ledger.append(decision)
        except LedgerError as error:
            if decision.lane == "remote":
                held = screened.payload.held("unknown", "not-recorded")
                decision = self._decide(request, screened._replace(payload=held))
            return Admitted(decision, screened.contents, str(error))
        return Admitted(decision, screened.contents)

    def _decide(self, request: Incoming, screened: Screened) -> Decision:
        # Each request of a burst has to see the ones before it in the queue.
        with self._one_at_a_time:
            decision = judge(
                self._gate.governing, screened.job, screened.payload, self._readings, pinned=screened.pinned
            )
            if decision.lane not in ("remote", "refuse"):
                self._queue.join(request)
        return decision

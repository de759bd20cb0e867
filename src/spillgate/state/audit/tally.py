"""One pass over a ledger's records, in bounded memory."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from spillgate.policy.model import Policy
from spillgate.state.audit.contradictions import contradictions, outcome_contradictions
from spillgate.state.audit.estimates import estimates
from spillgate.state.audit.samples import Samples, SurfaceSamples
from spillgate.state.audit.summary import Cause, Contradiction, Summary, SurfaceSummary, Tokens
from spillgate.state.records import Decision, Outcome

_MOST_CONTRADICTIONS = 100
_MOST_CAUSES = 10
_REMEMBERED_DECISIONS = 100_000

_Causes = tuple[tuple[str, str | None], ...]
"""Each is a rule and a path."""


class _Earlier(NamedTuple):
    """As much of a decision as its outcome, or a request that it pins, needs."""

    surface: SurfaceSamples
    ruling: tuple[str, str]
    may_offload: bool
    queue_depth: int
    path_delay_ms: float
    causes: _Causes


class Tally:
    def __init__(self, records: Iterable[Decision | Outcome], since: str = "") -> None:
        self._surfaces: dict[str, SurfaceSamples] = {}
        self._service_ms = Samples()
        self._deepest_queue = 0
        self._tokens: dict[tuple[str, str], Tokens] = {}
        self._rules: Counter[str] = Counter()
        self._causes: Counter[tuple[str, str | None]] = Counter()
        self._rulings: dict[tuple[str, str], tuple[str, str]] = {}
        self._found: list[Contradiction] = []
        self._found_count = 0
        # An outcome follows its decision closely, so two generations of them are enough.
        self._recent: dict[str, _Earlier] = {}
        self._older: dict[str, _Earlier] = {}
        for record in records:
            if record.time < since:
                continue
            if isinstance(record, Decision):
                self._take_decision(record)
            else:
                self._take_outcome(record)

    def summary(self, policy: Policy | None) -> Summary:
        surfaces = [_surface_summary(name, surface) for name, surface in sorted(self._surfaces.items())]
        return Summary(
            sum(surface.decisions for surface in surfaces),
            surfaces,
            list(estimates(policy, self._surfaces, self._service_ms, self._deepest_queue)),
            [self._tokens[key] for key in sorted(self._tokens)],
            dict(self._rules.most_common()),
            [Cause(*cause, count) for cause, count in self._causes.most_common(_MOST_CAUSES)],
            self._found_count,
            self._found,
        )

    def _earlier(self, decision_id: str) -> _Earlier | None:
        return self._recent.get(decision_id) or self._older.get(decision_id)

    def _take_decision(self, decision: Decision) -> None:
        surface = self._surfaces.get(decision.surface) or self._surfaces.setdefault(
            decision.surface, SurfaceSamples(decision)
        )
        if decision.time >= surface.latest.time:
            surface.latest = decision
        ruling = decision.lane, decision.reason
        shared_ruling = self._rulings.setdefault(ruling, ruling)  # One copy for all that are remembered.
        surface.rulings[ruling] += 1
        surface.prework_ms.add(decision.prework_ms)
        surface.path_ms.add(decision.path_delay_ms)
        surface.estimated_seconds.add(decision.estimated_seconds)
        self._note(decision, decision.surface, contradictions(decision))
        if len(self._recent) >= _REMEMBERED_DECISIONS:
            self._older, self._recent = self._recent, {}
        depth, delay = max(decision.queue_depth or 0, 0), decision.path_delay_ms or 0
        self._deepest_queue = max(self._deepest_queue, depth)
        causes = self._count_causes(decision) if decision.findings or decision.pinned_by else ()
        self._recent[decision.id] = _Earlier(
            surface, shared_ruling, decision.may_offload, depth, delay, causes
        )

    def _count_causes(self, decision: Decision) -> _Causes:
        """A request in a marked conversation counts against what marked it."""
        first = self._earlier(decision.pinned_by) if decision.pinned_by else None
        own = ((finding.rule, finding.path) for finding in decision.findings)
        causes = tuple(dict.fromkeys((*own, *(first.causes if first else ()))))
        self._causes.update(causes)
        self._rules.update(sorted({rule for rule, _ in causes}))
        return causes

    def _take_outcome(self, outcome: Outcome) -> None:
        if outcome.input_tokens or outcome.output_tokens:
            key = outcome.time[:10], outcome.lane
            tokens = self._tokens.get(key) or self._tokens.setdefault(key, Tokens(*key))
            tokens.input += outcome.input_tokens or 0
            tokens.output += outcome.output_tokens or 0
        decided = self._earlier(outcome.id)
        if decided is None:
            return
        self._note(
            outcome, decided.surface.latest.surface, outcome_contradictions(outcome, decided.may_offload)
        )
        if outcome.event in ("request", "run") and outcome.lane != decided.ruling[0]:
            _move(decided, outcome)
        if not outcome.note and outcome.total_ms is not None:
            self._measure(decided, outcome, outcome.total_ms)

    def _measure(self, decided: _Earlier, outcome: Outcome, total_ms: float) -> None:
        surface, first_byte_ms = decided.surface, outcome.first_byte_ms
        if outcome.event == "run" and outcome.status == 0:
            surface.seconds.add(total_ms / 1000)
        if outcome.event != "request" or outcome.status != 200:
            return
        if outcome.lane == "local":
            self._service_ms.add(total_ms / (decided.queue_depth + 1))
            # Behind a queue, the first byte measures the wait.
            surface.local_generation_ms.add(None if decided.queue_depth else first_byte_ms)
        elif first_byte_ms is not None:
            surface.remote_generation_ms.add(first_byte_ms - decided.path_delay_ms)

    def _note(self, record: Decision | Outcome, surface: str, whats: Iterable[str]) -> None:
        for what in whats:
            self._found_count += 1
            if len(self._found) < _MOST_CONTRADICTIONS:
                self._found.append(Contradiction(record.id, record.time, surface, what))


def _move(decided: _Earlier, outcome: Outcome) -> None:
    """Count the work on the lane where it ended up."""
    surface, (lane, reason) = decided.surface, decided.ruling
    if surface.rulings[lane, reason] > 0:
        surface.rulings[lane, reason] -= 1
        surface.rulings[outcome.lane, outcome.reason or reason] += 1
        surface.fallbacks += (outcome.event, lane, outcome.lane) == ("request", "remote", "local")


def _surface_summary(name: str, surface: SurfaceSamples) -> SurfaceSummary:
    lanes: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for (lane, reason), count in (+surface.rulings).most_common():
        lanes[lane] += count
        reasons[reason] += count
    generation_ms = (surface.remote_generation_ms or surface.local_generation_ms).p95()
    clocks = {
        "prework": surface.prework_ms.p95(),
        "path": surface.path_ms.p95(),
        "generation": surface.latest.generation_ms if generation_ms is None else generation_ms,
        "postwork": surface.latest.postwork_ms,
    }
    prework, *others = (ms or 0 for ms in clocks.values())
    return SurfaceSummary(
        name,
        lanes.total(),
        dict(lanes),
        dict(reasons),
        surface.fallbacks,
        surface.latest.deadline_ms,
        clocks,
        prework > max(others),
    )

"""The review of a ledger: what happened, what contradicts the promise, and how good the estimates are."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from spillgate.policy.model import Policy
from spillgate.state.records import Decision, Outcome

MOST_LISTED = 100
_REMEMBERED_DECISIONS = 100_000
_CLOCKS = ("prework", "path", "generation", "postwork")


class Contradiction(Struct):
    id: str
    time: str
    surface: str
    what: str


class SurfaceReview(Struct):
    name: str
    decisions: int
    lanes: dict[str, int]
    reasons: dict[str, int]
    deadline_ms: int | None
    clocks_p95_ms: dict[str, float | None]
    prework_dominates: bool


class Estimate(Struct):
    name: str
    assumed: float | None
    measured_p95: float
    samples: int
    paste: str


class Review(Struct):
    decisions: int
    surfaces: list[SurfaceReview]
    estimates: list[Estimate]
    contradiction_count: int
    contradictions: list[Contradiction]
    """The first `MOST_LISTED`."""


class _Samples(Counter[float]):
    """Kept to three digits, so that a million samples take no more room than a thousand."""

    def add(self, value: float | None) -> None:
        if value is not None:
            self[float(f"{max(value, 0):.3g}")] += 1

    def p95(self) -> float | None:
        above = self.total() // 20
        for value in sorted(self, reverse=True):
            above -= self[value]
            if above < 0:
                return value
        return None


class _Surface:
    def __init__(self, latest: Decision) -> None:
        self.latest = latest
        self.rulings: Counter[tuple[str, str]] = Counter()
        self.samples: defaultdict[str, _Samples] = defaultdict(_Samples)


class _Context(NamedTuple):
    """As much of a decision as its outcome needs."""

    surface: _Surface
    may_offload: bool
    queue_depth: int
    path_delay_ms: float


def contradictions(decision: Decision) -> Iterator[str]:
    if decision.lane in ("remote", "split"):
        if decision.secret_class != "non_secret":
            yield f"a payload classed {decision.secret_class} went remote"
        if decision.job_class == "interactive" and decision.lane == "remote":
            yield "an interactive job went remote"
        if decision.job_class == "offline" or decision.offline:
            yield "a job that must work offline went remote"
        if not decision.sanitized:
            yield "a job went remote without being sanitised"
    if decision.secret_class == "secret" and decision.sanitized:
        yield "a secret was sanitised rather than refused"


def outcome_contradictions(outcome: Outcome, may_offload: bool) -> Iterator[str]:
    if outcome.lane == "remote" and not may_offload:
        yield "work went remote although its decision forbade that"


class Audit:
    def __init__(self, records: Iterable[Decision | Outcome], since: str = "") -> None:
        self._surfaces: dict[str, _Surface] = {}
        self._service_ms = _Samples()
        self._found: list[Contradiction] = []
        self._found_count = 0
        # An outcome follows its decision closely, so two generations of them are enough.
        self._recent: dict[str, _Context] = {}
        self._earlier: dict[str, _Context] = {}
        for record in records:
            if record.time < since:
                continue
            if isinstance(record, Decision):
                self._take_decision(record)
            elif context := self._recent.get(record.id) or self._earlier.get(record.id):
                self._take_outcome(record, context)

    def _take_decision(self, decision: Decision) -> None:
        surface = self._surfaces.get(decision.surface) or self._surfaces.setdefault(
            decision.surface, _Surface(decision)
        )
        if decision.time >= surface.latest.time:
            surface.latest = decision
        surface.rulings[decision.lane, decision.reason] += 1
        surface.samples["prework"].add(decision.prework_ms)
        surface.samples["path"].add(decision.path_delay_ms)
        surface.samples["estimated_seconds"].add(decision.estimated_seconds)
        self._note(decision, decision.surface, contradictions(decision))
        if len(self._recent) >= _REMEMBERED_DECISIONS:
            self._earlier, self._recent = self._recent, {}
        depth, delay = max(decision.queue_depth or 0, 0), decision.path_delay_ms or 0
        self._recent[decision.id] = _Context(surface, decision.may_offload, depth, delay)

    def _take_outcome(self, outcome: Outcome, context: _Context) -> None:
        self._note(
            outcome, context.surface.latest.surface, outcome_contradictions(outcome, context.may_offload)
        )
        samples = context.surface.samples
        if outcome.note or outcome.total_ms is None:
            return
        if outcome.event == "run" and outcome.status == 0:
            samples["seconds"].add(outcome.total_ms / 1000)
        if outcome.event == "request" and outcome.status == 200:
            if outcome.lane == "local":
                self._service_ms.add(outcome.total_ms / (context.queue_depth + 1))
            # Behind a queue, the first byte measures the wait.
            if outcome.first_byte_ms is not None and (outcome.lane == "remote" or not context.queue_depth):
                path_ms = context.path_delay_ms if outcome.lane == "remote" else 0
                samples["generation"].add(outcome.first_byte_ms - path_ms)

    def _note(self, record: Decision | Outcome, surface: str, whats: Iterable[str]) -> None:
        for what in whats:
            self._found_count += 1
            if len(self._found) < MOST_LISTED:
                self._found.append(Contradiction(record.id, record.time, surface, what))

    def review(self, policy: Policy | None) -> Review:
        surfaces = [_surface_review(name, surface) for name, surface in sorted(self._surfaces.items())]
        total = sum(surface.decisions for surface in surfaces)
        return Review(total, surfaces, list(self._estimates(policy)), self._found_count, self._found)

    def _estimates(self, policy: Policy | None) -> Iterator[Estimate]:
        assumed: float | None = policy.local.ms_per_job if policy else None
        yield from _estimate("local.ms_per_job", assumed, self._service_ms, '"ms_per_job": {}')
        for name, surface in sorted(self._surfaces.items()):
            declared = policy.surfaces.get(name) if policy else None
            assumed, samples = (declared or surface.latest).generation_ms, surface.samples
            yield from _estimate(
                f"surfaces.{name}.generation_ms", assumed, samples["generation"], '"generation_ms": {}'
            )
            assumed = samples["estimated_seconds"].p95()
            yield from _estimate(f"seconds of a {name} job", assumed, samples["seconds"], "--seconds {}")


def _estimate(name: str, assumed: float | None, samples: _Samples, template: str) -> Iterator[Estimate]:
    if (measured := samples.p95()) is not None:
        yield Estimate(name, assumed, measured, samples.total(), template.format(max(math.ceil(measured), 1)))


def _surface_review(name: str, surface: _Surface) -> SurfaceReview:
    lanes: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for (lane, reason), count in surface.rulings.most_common():
        lanes[lane] += count
        reasons[reason] += count
    clocks = {clock: surface.samples[clock].p95() for clock in _CLOCKS}
    clocks["postwork"] = surface.latest.postwork_ms
    if clocks["generation"] is None:
        clocks["generation"] = surface.latest.generation_ms
    prework, *others = (ms or 0 for ms in clocks.values())
    deadline_ms = surface.latest.deadline_ms
    return SurfaceReview(
        name, lanes.total(), dict(lanes), dict(reasons), deadline_ms, clocks, prework > max(others)
    )

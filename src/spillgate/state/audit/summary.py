"""What an audit found. These fields are the output of `audit --format json`."""

from msgspec import Struct


class Contradiction(Struct):
    id: str
    time: str
    surface: str
    what: str


class SurfaceSummary(Struct):
    name: str
    decisions: int
    lanes: dict[str, int]
    """Where the work went, which is not always where it was sent first."""
    reasons: dict[str, int]
    fallbacks: int
    """Requests that the remote failed and the local runtime then took."""
    deadline_ms: int | None
    clocks_p95_ms: dict[str, float | None]
    prework_dominates: bool


class Estimate(Struct):
    name: str
    assumed: float | None
    measured_p95: float
    samples: int
    paste: str | None
    """None where the measured value would stop work from overflowing."""


class Tokens(Struct):
    day: str
    lane: str
    input: int = 0
    output: int = 0


class Cause(Struct):
    """A rule, in one file or in prompts, and how many jobs and requests it kept local."""

    rule: str
    path: str | None
    held: int


class Summary(Struct):
    decisions: int
    surfaces: list[SurfaceSummary]
    estimates: list[Estimate]
    tokens: list[Tokens]
    rules: dict[str, int]
    """How many jobs and requests each rule kept local, most first."""
    causes: list[Cause]
    contradiction_count: int
    contradictions: list[Contradiction]
    """Only the first hundred."""

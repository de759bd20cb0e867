"""The policy's estimates beside what was measured. No proposal may stop work from overflowing."""

import math
from collections.abc import Iterator, Mapping

from spillgate.policy.model import NO_POLICY, Policy
from spillgate.state.audit.samples import Samples, SurfaceSamples
from spillgate.state.audit.summary import Estimate

_LARGEST = 10**9
"""The most that both the policy and `--seconds` accept."""


def estimates(
    policy: Policy | None, surfaces: Mapping[str, SurfaceSamples], service_ms: Samples, deepest_queue: int
) -> Iterator[Estimate]:
    policy = policy or NO_POLICY
    assumed, budget_ms = policy.local.ms_per_job, policy.wait_budget_ms
    # With less than this, not even the longest queue in the ledger would have overflowed.
    least = min(assumed, budget_ms // max(deepest_queue, 1) + 1)
    yield from _estimate("local.ms_per_job", assumed, service_ms, '"ms_per_job": {}', least=least)
    for name, surface in sorted(surfaces.items()):
        declared = policy.surfaces.get(name) or surface.latest
        rest_ms = (surface.prework_ms.p95(), surface.path_ms.p95(), declared.postwork_ms)
        yield from _estimate(
            f"surfaces.{name}.generation_ms",
            declared.generation_ms,
            surface.remote_generation_ms,
            '"generation_ms": {}',
            most=(declared.deadline_ms or _LARGEST) - sum(filter(None, rest_ms)),
        )
        yield from _estimate(
            f"seconds of a {name} job", surface.estimated_seconds.p95(), surface.seconds, "--seconds {}"
        )


def _estimate(
    name: str, assumed: float | None, samples: Samples, template: str, least: int = 1, most: float = _LARGEST
) -> Iterator[Estimate]:
    if (measured := samples.p95()) is not None:
        value = max(math.ceil(measured), 1)
        paste = template.format(value) if least <= value <= min(most, _LARGEST) else None
        yield Estimate(name, assumed, measured, samples.total(), paste)

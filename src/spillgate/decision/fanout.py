"""Deciding one job or a whole manifest, for a caller that hands each cleared job on."""

from pathlib import Path
from typing import NamedTuple

from spillgate.decision.gate import BUNDLE_SUFFIX, Gate
from spillgate.decision.job import Job
from spillgate.state.records import Decision


class Routed(NamedTuple):
    """A job that may not offload has no tools and no bundle."""

    decision: Decision
    tools: tuple[str, ...] = ()
    bundle: Path | None = None


def route_job(gate: Gate, job: Job, bundle: str | None) -> Routed:
    return _routed(gate, job, gate.route(job, bundle), Path(bundle) if bundle else None)


def route_manifest(
    gate: Gate, manifest: str, folder: str | None, *, warm: bool = False, no_local: bool = False
) -> dict[str, Routed]:
    """`folder` gets one bundle for each job that may offload."""
    from spillgate.decision.manifest import load_manifest

    jobs = load_manifest(Path(manifest), gate.repo, gate.policy, warm=warm, no_local=no_local)
    bundles = {name: Path(folder, name + BUNDLE_SUFFIX) for name in jobs} if folder else {}
    decisions = gate.route_all(list(jobs.values()), list(bundles.values()))
    return {
        name: _routed(gate, job, decision, bundles.get(name))
        for (name, job), decision in zip(jobs.items(), decisions, strict=True)
    }


def _routed(gate: Gate, job: Job, decision: Decision, bundle: Path | None) -> Routed:
    return Routed(decision, gate.allowed_tools(job), bundle) if decision.may_offload else Routed(decision)

"""Deciding one job or a whole manifest, and sealing what may leave."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from spillgate.decision.gate import Gate
from spillgate.decision.job import Job
from spillgate.display import printable
from spillgate.errors import SpillgateError
from spillgate.state.records import Decision

BUNDLE_SUFFIX = ".tar.gz"


class Routed(NamedTuple):
    decision: Decision
    tools: tuple[str, ...]
    bundle: Path | None


def discard_bundle(path: Path) -> None:
    if path.exists() and not path.name.endswith((BUNDLE_SUFFIX, ".tgz")):
        raise SpillgateError(f"{printable(str(path))} exists and is not a {BUNDLE_SUFFIX}; name another file")
    path.unlink(missing_ok=True)


def route_and_seal(gate: Gate, jobs: Mapping[str, Job], bundles: Mapping[str, Path]) -> dict[str, Routed]:
    """`bundles` says where each job's bundle goes. One from an earlier run is removed first."""
    for path in bundles.values():
        discard_bundle(path)
    routed = {}
    cleared = gate.clear_all(list(jobs.values()), keep_bytes=bool(bundles))
    for (name, job), (decision, payload) in zip(jobs.items(), cleared, strict=True):
        tools = gate.allowed_tools(job) if decision.may_offload else ()
        bundle = bundles.get(name) if decision.may_offload else None
        if bundle:
            from spillgate.decision.bundle import write_bundle

            write_bundle(bundle, decision, payload, tools)
        routed[name] = Routed(decision, tools, bundle)
    return routed


def route_job(gate: Gate, job: Job, bundle: str | None) -> Routed:
    return route_and_seal(gate, {"": job}, {"": Path(bundle)} if bundle else {})[""]


def route_manifest(
    gate: Gate, manifest: str, folder: str | None, *, warm: bool = False, no_local: bool = False
) -> dict[str, Routed]:
    """`folder` gets one bundle for each job that may offload."""
    from spillgate.decision.manifest import load_manifest

    jobs = load_manifest(Path(manifest), gate.repo, gate.policy, warm=warm, no_local=no_local)
    return route_and_seal(
        gate, jobs, {name: Path(folder, name + BUNDLE_SUFFIX) for name in jobs} if folder else {}
    )

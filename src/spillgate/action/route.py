"""`command: route`, for one job or a manifest, and the decision that `command: serve` starts with."""

import json
import os
from collections.abc import Mapping

from spillgate.action import decisions
from spillgate.action.checkout import scratch_folder
from spillgate.action.inputs import Inputs
from spillgate.console import echo, echo_annotations
from spillgate.decision.fanout import Routed, route_job, route_manifest
from spillgate.decision.gate import Gate
from spillgate.errors import SpillgateError
from spillgate.output.decision import render_decision, render_jobs
from spillgate.output.github import annotation, write_outputs, write_summary

MOST_MATRIX_JOBS = 256
_MATRIX_OF_LANE = {"remote": "remote", "local": "local", "split": "local"}


def route(inputs: Inputs) -> bool:
    """Lane `local` is an answer. `refuse` and `queue` fail the step, after the outputs are written."""
    gate = Gate.load(policy=inputs.policy)
    routed = _route_manifest(gate, inputs) if inputs.jobs else {inputs.surface: _route_job(gate, inputs)}
    decided = {name: each.decision for name, each in routed.items()}
    write_summary(decisions.summary(inputs.command, decided))
    for warning in gate.warnings():
        echo_annotations(annotation("warning", warning, title="spillgate"))
    has_runtime = not inputs.no_local and (gate.policy.has_local or inputs.warm)
    stopped = False
    for name, decision in decided.items():
        why = decisions.why_not_offloaded(decision, can_withhold=not (inputs.withhold or decision.withheld))
        if decision.lane not in _MATRIX_OF_LANE:
            stopped = True
            echo_annotations(
                annotation("error", f"{name}: lane {decision.lane}. {why}", title=decision.reason)
            )
        elif decision.lane != "remote" and not has_runtime:
            message = f"{name} must stay local, and this runner has no local runtime. {why}"
            echo_annotations(annotation("warning", message, title=decision.reason))
    if inputs.command == "serve" and not stopped:
        from spillgate.action.serve import start_router

        start_router(gate, inputs, routed[inputs.surface].decision)
    return not stopped


def _route_job(gate: Gate, inputs: Inputs) -> Routed:
    default = str(scratch_folder() / "bundle.tar.gz") if inputs.command == "route" else None
    routed = route_job(gate, inputs.job(), os.path.abspath(inputs.bundle) if inputs.bundle else default)
    echo(render_decision(routed.decision, inputs.withhold))
    bundle = routed.bundle.as_posix() if routed.bundle else ""
    write_outputs(
        decisions.outputs(routed.decision) | {"bundle": bundle, "allowed-tools": ",".join(routed.tools)}
    )
    return routed


def _route_manifest(gate: Gate, inputs: Inputs) -> dict[str, Routed]:
    of_one_job = (
        inputs.surface, inputs.prompt, inputs.prompt_file, inputs.exclude, inputs.seconds, inputs.tools,
        inputs.secrets, inputs.offline, inputs.withhold, inputs.paths != ["."],
    )  # fmt: skip
    if any(of_one_job):
        raise SpillgateError("with jobs, each job's settings go in the manifest")
    folder = os.path.abspath(inputs.bundle or scratch_folder() / "bundles")
    routed = route_manifest(gate, inputs.jobs or "", folder, warm=inputs.warm, no_local=inputs.no_local)
    echo(render_jobs({name: each.decision for name, each in routed.items()}))
    outputs = {"bundle": folder if any(each.bundle for each in routed.values()) else ""}
    outputs["withheld"] = str(sum(len(each.decision.withheld) for each in routed.values()))
    for matrix in ("remote", "local"):
        entries = _matrix(routed, matrix)
        outputs |= {f"{matrix}-matrix": json.dumps(entries), f"has-{matrix}": json.dumps(bool(entries))}
    write_outputs(outputs)
    return routed


def _matrix(routed: Mapping[str, Routed], matrix: str) -> list[dict[str, str]]:
    entries = [
        {"name": name, "surface": decision.surface, "id": decision.id}
        | ({"allowed-tools": ",".join(tools)} if matrix == "remote" else {})
        for name, (decision, tools, _) in routed.items()
        if _MATRIX_OF_LANE.get(decision.lane) == matrix
    ]
    if len(entries) > MOST_MATRIX_JOBS:
        raise SpillgateError(
            f"the {matrix} matrix has {len(entries):,} jobs and GitHub allows {MOST_MATRIX_JOBS}; "
            "split the manifest"
        )
    return entries

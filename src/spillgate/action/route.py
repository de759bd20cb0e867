"""`command: route`, for one job or a manifest, and the decision that `command: serve` starts with."""

import json
import os
import tempfile
from collections.abc import Mapping

import click

from spillgate.action.inputs import Inputs
from spillgate.decision.fanout import Routed, route_job, route_manifest
from spillgate.decision.gate import Gate
from spillgate.decision.job import Job
from spillgate.decision.reasons import REASONS
from spillgate.display import log_safe
from spillgate.errors import SpillgateError
from spillgate.output.decision import render_decision, render_jobs
from spillgate.output.github import annotation, table, write_outputs, write_summary

MOST_MATRIX_JOBS = 256
_MATRIX_OF_LANE = {"remote": "remote", "local": "local", "split": "local"}


def route(inputs: Inputs) -> bool:
    """Lane `local` is an answer. `refuse` and `queue` fail the step, after the outputs are written."""
    gate = Gate.load(policy=inputs.policy)
    routed = _route_manifest(gate, inputs) if inputs.jobs else {inputs.surface: _route_job(gate, inputs)}
    rows = [
        (name, d.lane, d.reason, d.secret_class, d.queue_depth, d.id) for name, (d, _, _) in routed.items()
    ]
    write_summary(
        f"### spillgate route\n\n{table(('job', 'lane', 'reason', 'payload', 'queue', 'id'), rows)}"
    )
    stopped = {
        name: each.decision for name, each in routed.items() if each.decision.lane not in _MATRIX_OF_LANE
    }
    for name, decision in stopped.items():
        reason = REASONS[decision.reason]
        click.echo(
            annotation(
                "error",
                f"{name}: lane {decision.lane}. {reason.meaning} {reason.remedy}",
                title=decision.reason,
            )
        )
    if inputs.command == "serve" and not stopped:
        from spillgate.action.serve import start_router

        start_router(gate, inputs, routed[inputs.surface].decision)
    return not stopped


def _scratch(name: str) -> str:
    """A new place outside the checkout, which the runner clears after the job."""
    return os.path.join(tempfile.mkdtemp(prefix="spillgate-", dir=os.environ.get("RUNNER_TEMP")), name)


def _route_job(gate: Gate, inputs: Inputs) -> Routed:
    if not inputs.surface:
        raise SpillgateError(f"the command {inputs.command} needs the input surface")
    job = Job(
        inputs.surface,
        inputs.prompt,
        [os.path.join(os.getcwd(), path) for path in inputs.paths],
        inputs.exclude,
        prompt_file=inputs.prompt_file and os.path.join(os.getcwd(), inputs.prompt_file),
        seconds=inputs.seconds,
        tools=inputs.tools,
        secrets=inputs.secrets,
        offline=inputs.offline,
        warm=inputs.warm,
        no_local=inputs.no_local,
    )
    default = _scratch("bundle.tar.gz") if inputs.command == "route" else None
    routed = route_job(gate, job, inputs.bundle or default)
    decision = routed.decision
    click.echo(log_safe(render_decision(decision)))
    # GitHub drops an output that holds any masked text, so no paths.
    findings = [{"rule": rule} for rule in sorted({finding.rule for finding in decision.findings})]
    write_outputs(
        {
            "offload": json.dumps(decision.lane == "remote"),
            "lane": decision.lane,
            "reason": decision.reason,
            "decision": json.dumps(decision.to_dict() | {"findings": findings}),
            "bundle": routed.bundle.as_posix() if routed.bundle else "",
            "allowed-tools": ",".join(routed.tools),
        }
    )
    return routed


def _route_manifest(gate: Gate, inputs: Inputs) -> dict[str, Routed]:
    of_one_job = (
        inputs.surface,
        inputs.prompt,
        inputs.prompt_file,
        inputs.exclude,
        inputs.seconds,
        inputs.tools,
    )
    if (
        inputs.command == "serve"
        or any(of_one_job)
        or inputs.secrets
        or inputs.offline
        or inputs.paths != ["."]
    ):
        raise SpillgateError("with jobs, the command is route and each job's settings go in the manifest")
    folder = inputs.bundle or _scratch("bundles")
    routed = route_manifest(gate, inputs.jobs or "", folder, warm=inputs.warm, no_local=inputs.no_local)
    click.echo(log_safe(render_jobs({name: each.decision for name, each in routed.items()})))
    outputs = {"bundle": folder if any(each.bundle for each in routed.values()) else ""}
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

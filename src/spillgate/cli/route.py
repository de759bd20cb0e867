"""`spillgate route`"""

from pathlib import Path
from typing import Any

import click

from spillgate.cli.job_options import job_from, job_options
from spillgate.cli.options import format_option, policy_option
from spillgate.console import echo, echo_json
from spillgate.decision.fanout import route_manifest
from spillgate.decision.gate import Gate, discard_bundle
from spillgate.output.decision import render_decision, render_jobs


@click.command("route")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@job_options
@click.option("--jobs", "manifest", type=click.Path(), help="Decide every job of a YAML manifest.")
@click.option("--bundle", type=click.Path(), help="A .tar.gz for what may leave; with --jobs, a folder.")
@policy_option
@format_option()
@click.pass_context
def command(
    ctx: click.Context,
    /,
    manifest: str | None,
    bundle: str | None,
    policy_path: str | None,
    output_format: str,
    **job: Any,
) -> None:
    """Decide whether a job may offload. Exit 0 only for lane remote.

    \b
    Examples:
      spillgate route docs --surface nightly --prompt "Fix the typos" && ./offload.sh
      spillgate route . --surface nightly --withhold --bundle job.tar.gz
      spillgate route --jobs jobs.yaml --format json
    """
    if manifest is None:
        if bundle:
            # Before anything can fail, so that an earlier run's bundle never passes for this one's.
            discard_bundle(Path(bundle))
        decision = _load_gate(policy_path).route(job_from(**job), bundle)
        if output_format == "json":
            echo_json(decision.to_dict())
        else:
            echo(render_decision(decision, job["withhold"]))
        ctx.exit(0 if decision.lane == "remote" else 1)

    machine = {name: job.pop(name) for name in ("warm", "no_local")}
    if any(job.values()):
        raise click.UsageError("With --jobs, each job's paths and options go in the manifest.")
    routed = route_manifest(_load_gate(policy_path), manifest, bundle, **machine)
    if output_format == "json":
        echo_json({"jobs": [{"name": name} | each.decision.to_dict() for name, each in routed.items()]})
    else:
        echo(render_jobs({name: each.decision for name, each in routed.items()}))


def _load_gate(policy_path: str | None) -> Gate:
    gate = Gate.load(policy=policy_path)
    for warning in gate.warnings():
        echo(f"spillgate: {warning}", err=True)
    return gate

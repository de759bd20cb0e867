"""`spillgate doctor`"""

import os
from pathlib import Path

import click

from spillgate.checks.report import Report
from spillgate.cli.options import format_option, policy_option
from spillgate.console import echo, echo_json
from spillgate.output.data import finding_json
from spillgate.output.text import render_text
from spillgate.policy.load import PolicyFile, PolicyMissing
from spillgate.policy.model import NO_POLICY
from spillgate.repo.git import Repo
from spillgate.sandbox.bubblewrap import why_cannot_confine
from spillgate.setup.machine import examine
from spillgate.setup.machine_probes import Probe, probe_all

_COLOURS = {"ok": "green", "problem": "red"}


@click.command("doctor")
@policy_option
@format_option()
@click.pass_context
def command(ctx: click.Context, policy_path: str | None, output_format: str) -> None:
    """Check this machine's agents, lanes, router and sandbox.

    Unlike `check`, it reads home-level and ignored configs, and the environment. Exit 1 on problems.

    \b
    Example:
      spillgate doctor
    """
    repo = Repo.find()
    probes = []
    try:
        policy = PolicyFile.locate(repo, policy_path).load()
    except PolicyMissing:
        if policy_path:
            raise
        policy = NO_POLICY
        probes.append(Probe("policy", "problem", "There is none. Create one with `spillgate init`."))
    machine = examine(repo, policy, Path.home(), os.environ)
    probes += [*probe_all(repo, policy, machine.uses_router), _sandbox()]
    report = Report(machine.findings, machine.files_read)
    is_sound = not report.fails(strict=False) and all(probe.state != "problem" for probe in probes)
    if output_format == "json":
        findings = [finding_json(finding) for finding in report.findings]
        echo_json({"sound": is_sound, "findings": findings, "probes": [probe._asdict() for probe in probes]})
    else:
        echo("\n".join([render_text(report), "", *map(_line, probes)]))
    ctx.exit(0 if is_sound else 1)


def _sandbox() -> Probe:
    """Only `run --sandbox` needs it, so a machine without it is still sound."""
    if problem := why_cannot_confine():
        return Probe("sandbox", "unused", f"`run --sandbox` cannot work here: {problem}.")
    return Probe("sandbox", "ok", "This machine can confine a command.")


def _line(probe: Probe) -> str:
    return f"{probe.name:<7} {click.style(f'{probe.state:<8}', fg=_COLOURS.get(probe.state))} {probe.detail}"

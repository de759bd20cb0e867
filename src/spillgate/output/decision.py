"""A decision, for people."""

import shlex
from collections.abc import Mapping

import click

from spillgate.decision.reasons import REASONS
from spillgate.display import counted, printable
from spillgate.output.withheld import withheld_lines
from spillgate.policy.globs import literal_glob
from spillgate.state.records import Decision, PayloadFinding

LANE_COLOURS = {"remote": "cyan", "split": "cyan", "local": "green", "queue": "yellow", "refuse": "red"}
_MOST_FINDINGS = 20
# Excluding the file would not help with these.
_NOT_ABOUT_A_PAYLOAD_FILE = ("quotes-held-file", "file-name")


def render_decision(decision: Decision) -> str:
    reason = REASONS.get(decision.reason)
    lines = [reason.meaning] if reason else []
    lines += map(_finding, decision.findings[:_MOST_FINDINGS])
    if len(decision.findings) > _MOST_FINDINGS:
        lines.append(f"  and {len(decision.findings) - _MOST_FINDINGS:,} more")
    if excludes := _excludes(decision):
        lines.append(f"To leave these files out, add: {excludes}")
    lines += withheld_lines(decision.withheld)
    if decision.probe_error and reason:
        lines.append(f"Probe: {printable(decision.probe_error)}. {reason.remedy}")
    lines.append(_figures(decision))
    if decision.fits_deadline is False:
        lines.append("This lane misses the deadline; consider splitting the job into smaller ones.")
    return "\n  ".join([f"{_headline(decision)}  [{printable(decision.id)}]", *lines])


def render_jobs(decisions: Mapping[str, Decision]) -> str:
    lines = []
    for name, decision in decisions.items():
        lines.append(f"{printable(name)}: {_headline(decision)}")
        lines += map(_finding, decision.findings[:3])
        if excludes := _excludes(decision):
            lines.append(f"  To leave the files out: {excludes}")
        if decision.probe_error:
            lines.append(f"  Probe: {decision.probe_error}")
    leaving = sum(decision.lane == "remote" for decision in decisions.values())
    return "\n".join([*lines, f"{counted(len(decisions), 'job')} decided, {leaving:,} to offload."])


def _headline(decision: Decision) -> str:
    lane = click.style(decision.lane, fg=LANE_COLOURS[decision.lane], bold=True)
    return f"{lane} ({printable(decision.reason)})"


def _finding(finding: PayloadFinding) -> str:
    place = finding.path or ("prompt" if finding.line else "payload")
    return printable(f"  {place}{f':{finding.line}' if finding.line else ''}: {finding.rule}")


def _excludes(decision: Decision) -> str:
    paths = (f.path for f in decision.findings if f.path and f.rule not in _NOT_ABOUT_A_PAYLOAD_FILE)
    globs = [literal_glob(path) for path in dict.fromkeys(paths) if not path.startswith("/")]
    # A long list gets shorter and wider, so that it can still be pasted.
    for depth in (3, 2, 1):
        if len(globs) > _MOST_FINDINGS:
            parts = (glob.removesuffix("/**").split("/") for glob in globs)
            wider = ("/".join([*steps[:depth], "**"]) if steps[0] and steps[depth:] else glob
                     for glob, steps in zip(globs, parts, strict=True))  # fmt: skip
            globs = list(dict.fromkeys(wider))
    return " ".join(f"--exclude {shlex.quote(printable(glob))}" for glob in globs)


def _figures(decision: Decision) -> str:
    figures = [f"surface {printable(decision.surface)} ({printable(decision.job_class)})"]
    if decision.queue_depth is not None:
        figures.append(f"queue depth {decision.queue_depth}")
    clocks = {
        "wait": decision.estimated_wait_ms,
        "wait budget": None if decision.estimated_wait_ms is None else decision.wait_budget_ms,
        "prework": decision.prework_ms,
        "path": decision.path_delay_ms,
        "deadline": decision.deadline_ms,
    }
    return ", ".join(figures + [f"{name} {ms:,.0f} ms" for name, ms in clocks.items() if ms is not None])

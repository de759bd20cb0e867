"""Findings, for people."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

import click

from spillgate.checks.finding import Finding
from spillgate.checks.report import Report
from spillgate.checks.rules import RULES
from spillgate.display import counted, printable


def render_text(report: Report) -> str:
    return "\n".join([*render_findings(report.findings), *closing_lines(report)])


def render_findings(findings: Iterable[Finding]) -> Iterator[str]:
    """Findings in a row that have the same advice get it once, after the last."""
    for advice, alike in groupby(findings, attrgetter("help")):
        for finding in alike:
            severity = RULES[finding.rule].severity
            place = click.style(f"{printable(finding.path)}:{finding.line}:{finding.column}:", bold=True)
            label = click.style(f"{severity} {finding.rule}:", fg="red" if severity == "error" else "yellow")
            yield f"{place} {label} {printable(finding.message)}"
        yield f"    {printable(advice)}"


def closing_lines(report: Report) -> list[str]:
    lines = []
    if report.older:
        older = counted(report.older, "older finding")
        lines.append(f"{older} not brought in by this change; `spillgate check` lists all.")
    counts = [counted(count, kind) for kind in ("error", "warning") if (count := report.count(kind))]
    return [*lines, f"{', '.join(counts) or 'No findings'}; {counted(report.files_read, 'file')} read."]

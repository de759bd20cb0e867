"""Findings, for people."""

from collections.abc import Iterable

import click

from spillgate.checks.finding import Finding
from spillgate.checks.report import Report
from spillgate.checks.rules import RULES
from spillgate.display import counted, printable


def render_text(report: Report) -> str:
    return "\n".join([*render_findings(report.findings), *closing_lines(report)])


def render_findings(findings: Iterable[Finding]) -> list[str]:
    lines = []
    for finding in findings:
        severity = RULES[finding.rule].severity
        place = click.style(f"{printable(finding.path)}:{finding.line}:{finding.column}:", bold=True)
        label = click.style(f"{severity} {finding.rule}:", fg="red" if severity == "error" else "yellow")
        lines += [f"{place} {label} {printable(finding.message)}", f"    {printable(finding.help)}"]
    return lines


def closing_lines(report: Report) -> list[str]:
    lines = []
    if report.older:
        older = counted(report.older, "older finding")
        lines.append(f"{older} not brought in by this change; `spillgate check` lists all.")
    counts = [counted(count, kind) for kind in ("error", "warning") if (count := report.count(kind))]
    return [*lines, f"{', '.join(counts) or 'No findings'}; {counted(report.files_read, 'file')} read."]

"""What GitHub Actions reads: annotations, step outputs and the step summary."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from spillgate.checks.report import Report
from spillgate.checks.rules import RULES
from spillgate.display import log_safe, printable
from spillgate.output.text import closing_lines
from spillgate.secrets.masking import mask

_MOST_ROWS = 300
_LONGEST_CELL = 600


def annotation(level: str, message: str, **properties: object) -> str:
    pairs = (
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level} {','.join(pairs)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    lines = mask(text).replace("%", "%25").replace("\r", "%0D").split("\n")
    return "%0A".join(map(printable, lines)).replace("##[", "##\\[")


def render_github(report: Report) -> str:
    """Errors come first, because GitHub shows only the first few annotations."""
    lines = [
        annotation(
            level,
            f"{f.path}:{f.line}: {f.message}. {f.help}",
            file=f.path,
            line=f.line,
            col=f.column,
            title=f.rule,
        )
        for level in ("error", "warning")
        for f in report.findings
        if RULES[f.rule].severity == level
    ]
    return "\n".join([*lines, *map(log_safe, closing_lines(report))])


def check_summary(report: Report) -> str:
    findings = sorted(report.findings, key=lambda finding: RULES[finding.rule].severity)
    rows = [
        (RULES[f.rule].severity, f.rule, f"{f.path}:{f.line}", f"{f.message}. {f.help}") for f in findings
    ]
    return "\n\n".join(
        ["### spillgate check", *closing_lines(report), table(("", "rule", "where", "what"), rows)]
    )


def table(headings: Sequence[str], rows: Sequence[Iterable[object]]) -> str:
    """A Markdown table whose cells stay text. It is cut short to fit a step summary."""
    if not rows:
        return ""
    lines = [headings, ["---"] * len(headings), *([_cell(cell) for cell in row] for row in rows[:_MOST_ROWS])]
    rest = f"\n\n{len(rows) - _MOST_ROWS:,} more are in the log." if len(rows) > _MOST_ROWS else ""
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + rest


def _cell(value: object) -> str:
    text = printable("" if value is None else mask(str(value)))[:_LONGEST_CELL]
    # Character references, because a backslash does not stop a bare URL or an @mention from linking.
    return re.sub(
        r"[\\`*\[\]<>|&~$@!#]|:(?=//)|(?<=www)\.|(?<!\w)_|_(?!\w)", lambda m: f"&#{ord(m[0])};", text
    )


def write_outputs(outputs: Mapping[str, str]) -> None:
    mark = os.urandom(16).hex()
    _append("GITHUB_OUTPUT", "".join(f"{name}<<{mark}\n{value}\n{mark}\n" for name, value in outputs.items()))


def export_variables(variables: Mapping[str, str]) -> None:
    _append("GITHUB_ENV", "".join(f"{name}={value}\n" for name, value in variables.items()))


def write_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"{mask(markdown)}\n")


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(text)

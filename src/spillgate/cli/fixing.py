"""Writing or previewing the edits of `check --fix`."""

import difflib
import os

import click

from spillgate.checks.fix import plan_fixes
from spillgate.checks.report import Report
from spillgate.checks.scope import Scope
from spillgate.cli.options import echo_text
from spillgate.display import masked, printable
from spillgate.errors import Missing
from spillgate.files import decode_text, replacing
from spillgate.policy.load import PolicyFile
from spillgate.policy.model import Policy
from spillgate.repo.trees import Tree
from spillgate.secrets.credentials import CredentialFinder

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def apply_fixes(scope: Scope, file: PolicyFile, report: Report, preview: bool, to_stderr: bool) -> bool:
    """Whether anything was written."""
    if report.policy is None:
        return False
    repo = scope.repo
    edits = plan_fixes(scope.tree, report.policy, file.name if file.inside else None, report.findings)
    for path, content in sorted(edits.items()):
        target = repo.root / path
        if repo.relative(os.path.realpath(target)) is None:
            echo_text(f"Left {printable(path)} alone: it leads out of the repository.", err=True)
        elif preview:
            echo_text(_diff(scope.tree, report.policy, path, content), err=to_stderr)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as out:
                out.write(content)
            echo_text(f"Fixed {printable(path)}.", err=to_stderr)
    return bool(edits) and not preview


def _diff(tree: Tree, policy: Policy, path: str, content: bytes) -> str:
    """Without context, and without any credential that an edited line holds."""
    try:
        old = decode_text(tree.read(path)).splitlines()
    except Missing:
        old = []
    new = decode_text(content).splitlines()
    finder = CredentialFinder(policy, tree)
    shown = []
    for line in map(masked, difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", n=0, lineterm="")):
        # A pragma clears a value for git, not for a log.
        if finder.find("", line.replace("pragma", "").encode(errors="replace")):
            line = f"{line[0]}(a line that holds a credential)"
        shown.append(click.style(printable(line.expandtabs(4)), fg=_COLOURS.get(line[0])))
    return "\n".join(shown)

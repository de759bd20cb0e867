"""Rules and reasons, explained: for `explain`, and for the rules page."""

from spillgate.checks.rule import Example, Rule
from spillgate.checks.rules import RULES
from spillgate.repo.git import POLICY_NAME

_PAGE_HEAD = """\
# Rules

What `spillgate check` reports; `spillgate explain RULE` prints the same text. Errors fail the check, and with
`--strict` warnings do too. [Checking](checking.md) says how to accept a finding. Examples for the policy show
only the keys that matter.

<!-- Generated from src/spillgate/checks/rules.py by `make docs`. -->
"""


def explain_rule(rule: Rule) -> str:
    """Markdown that reads as plain text too."""
    return "\n\n".join([f"{rule.finds} {rule.why}", f"Fix: {rule.fix}", *_example(rule.example)])


def rules_page() -> str:
    rows = [f"| [{r.id}](#{r.id}) | {r.group} | {r.severity} | {r.finds} |" for r in RULES.values()]
    index = "\n".join(["| rule | group | severity | finds |", "|---|---|---|---|", *rows])
    sections = [f"## {rule.id}\n\n{explain_rule(rule)}\n" for rule in RULES.values()]
    return "\n".join([_PAGE_HEAD, f"{index}\n", *sections])


def _example(example: Example) -> list[str]:
    import json
    import textwrap

    parts = [f"With `{json.dumps(example.policy)}` in `{POLICY_NAME}`:"] if example.policy else []
    for verdict, text in (("Fails", example.failing), ("Passes", example.passing)):
        if text is None:
            parts.append(f"{verdict}: no `{example.path}` in the repository.")
        else:
            parts.append(f"{verdict}, in `{example.path}`:\n\n{textwrap.indent(text.rstrip(), '    ')}")
    return parts

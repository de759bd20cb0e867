"""`spillgate explain`"""

import click

from spillgate.checks.rules import RULES
from spillgate.cli.options import format_option
from spillgate.console import echo, echo_json
from spillgate.decision.reasons import REASONS
from spillgate.display import quoted, suggestion
from spillgate.errors import SpillgateError
from spillgate.output.explanation import explain_rule

_NAMES = [*RULES, *REASONS]


@click.command("explain")
@click.argument(
    "name",
    metavar="RULE|REASON",
    shell_complete=lambda _ctx, _param, typed: [name for name in _NAMES if name.startswith(typed)],
)
@format_option()
def command(name: str, output_format: str) -> None:
    """Say why a rule or a routing reason matters, and how to fix it.

    \b
    Examples:
      spillgate explain remote-default
      spillgate explain deadline_miss
    """
    if rule := RULES.get(name):
        fields = {
            "name": name,
            "severity": rule.severity,
            "meaning": f"{rule.finds} {rule.why}",
            "fix": rule.fix,
        }
        text = f"{name} ({rule.severity})\n\n{explain_rule(rule)}"
    elif reason := REASONS.get(name):
        fields = {"name": name, "meaning": reason.meaning, "fix": reason.remedy}
        text = f"{name}\n\n{reason.meaning}\n\nTo change it: {reason.remedy}"
    else:
        raise SpillgateError(f"there is no rule or reason {quoted(name)}. {suggestion(name, _NAMES)}")
    if output_format == "json":
        echo_json(fields)
    else:
        echo(text)

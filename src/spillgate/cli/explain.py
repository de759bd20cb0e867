"""`spillgate explain`"""

import click

from spillgate.checks.rules import RULES
from spillgate.cli.options import format_option, policy_option
from spillgate.console import echo, echo_json
from spillgate.display import printable, quoted, suggestion
from spillgate.errors import SpillgateError
from spillgate.output.explanation import explain_rule
from spillgate.output.glossary import glossary
from spillgate.policy.load import PolicyFile
from spillgate.policy.model import NO_POLICY
from spillgate.repo.git import Repo


@click.command("explain")
@click.argument(
    "name",
    metavar="RULE|REASON",
    shell_complete=lambda _ctx, _param, typed: [
        name for name in glossary(NO_POLICY) if name.startswith(typed)
    ],
)
@policy_option
@format_option()
def command(name: str, policy_path: str | None, output_format: str) -> None:
    """Say what a rule or a reason means, and what to do.

    \b
    Examples:
      spillgate explain remote-default
      spillgate explain named-secret
      spillgate explain deadline_miss
    """
    entries = glossary(NO_POLICY)
    # The policy is read only for its own patterns, so that an invalid one can still be explained.
    if name not in entries:
        entries = glossary(PolicyFile.locate(Repo.find(), policy_path).load_optional() or NO_POLICY)
    if name not in entries:
        raise SpillgateError(f"there is no rule or reason {quoted(name)}. {suggestion(name, entries)}")
    entry, rule = entries[name], RULES.get(name)
    if output_format == "json":
        echo_json({"name": name, **({"severity": rule.severity} if rule else {}), **entry._asdict()})
    elif rule:
        echo(f"{name} ({rule.severity})\n\n{explain_rule(rule)}")
    else:
        echo(f"{printable(name)}\n\n{entry.meaning}\n\nTo change it: {entry.fix}")

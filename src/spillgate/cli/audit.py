"""`spillgate audit`"""

import os
import re
import time
from pathlib import Path

import click
import msgspec

from spillgate.cli.options import format_option, policy_option
from spillgate.console import echo, echo_json
from spillgate.display import quoted
from spillgate.errors import SpillgateError
from spillgate.output.audit import audit_markdown, audit_text, story_text
from spillgate.policy.load import PolicyFile
from spillgate.policy.model import NO_POLICY
from spillgate.repo.git import STATE_FOLDER, Repo
from spillgate.state.audit.contradictions import contradictions, outcome_contradictions
from spillgate.state.audit.tally import Tally
from spillgate.state.reader import LedgerReader
from spillgate.state.records import Decision, Outcome, timestamp

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


@click.command("audit")
@click.argument("arguments", nargs=-1, type=click.Path(), metavar="[ID] [LEDGER]...")
@click.option(
    "--since", metavar="AGE", help="Only the last 90m, 12h, 7d or 2w, or from a date such as 2027-01-31."
)
@policy_option
@format_option("markdown")
@click.pass_context
def command(
    ctx: click.Context,
    arguments: tuple[str, ...],
    since: str | None,
    policy_path: str | None,
    output_format: str,
) -> None:
    """Show where work went and what kept it local. With an ID, explain that one decision.

    A LEDGER is a file of recorded decisions, or a folder of such files. The default is this repository's.
    The exit status is 1 if the ledger shows that something left which should not have.

    \b
    Examples:
      spillgate audit --since 7d
      spillgate audit downloaded-artifacts/ --format markdown
      spillgate audit 5f2c9a1e77d04b36
    """
    repo = Repo.find()
    ids = [argument for argument in arguments if not os.path.lexists(argument)]
    if ids and (len(ids) > 1 or not re.fullmatch(r"[\w-]+", ids[-1])):
        raise SpillgateError(f"there is no ledger {quoted(ids[-1])}")
    named = [Path(each) for each in arguments if each not in ids]
    # One router serves every worktree, and writes its ledger in the one where it was started.
    reader = LedgerReader(named or [root / STATE_FOLDER for root in repo.worktrees()])
    if ids:
        ctx.exit(_tell(reader, ids[0], output_format))
    policy = PolicyFile.locate(repo, policy_path).load_optional(required=policy_path is not None)
    summary = Tally(reader, _start(since) if since else "").summary(policy)
    if output_format == "json":
        echo_json(msgspec.to_builtins(summary) | {"damaged_lines": reader.damaged})
    else:
        render = audit_text if output_format == "text" else audit_markdown
        echo(render(summary, reader.damaged, policy or NO_POLICY))
    ctx.exit(1 if summary.contradiction_count else 0)


def _start(since: str) -> str:
    if age := re.fullmatch(r"(\d{1,6})([smhdw])", since):
        return timestamp(max(time.time() - int(age[1]) * _SECONDS_IN[age[2]], 0))
    if re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])", since):
        return since
    raise click.BadParameter("write it like 7d, 12h or 2027-01-31", param_hint="--since")


def _tell(reader: LedgerReader, wanted: str, output_format: str) -> int:
    records = [record for record in reader if record.id == wanted]
    decision = next((record for record in records if isinstance(record, Decision)), None)
    if decision is None:
        raise SpillgateError(f"there is no such decision in the ledger, and no file, as {quoted(wanted)}")
    outcomes = [record for record in records if isinstance(record, Outcome)]
    found = [*contradictions(decision)]
    found += (what for outcome in outcomes for what in outcome_contradictions(outcome, decision.may_offload))
    if output_format == "json":
        echo_json(msgspec.to_builtins({"decision": decision, "outcomes": outcomes, "contradictions": found}))
    else:
        story = story_text(decision, outcomes, found)
        # An indented block is literal text in Markdown.
        echo(story if output_format == "text" else "\n".join(f"    {line}" for line in story.split("\n")))
    return 1 if found else 0

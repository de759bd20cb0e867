"""`spillgate release`"""

from contextlib import closing

import click

from spillgate.cli.options import format_option
from spillgate.console import echo, echo_json
from spillgate.display import quoted
from spillgate.errors import SpillgateError
from spillgate.repo.git import STATE_FOLDER, Repo
from spillgate.state.conversations import Conversations
from spillgate.state.ledger import Ledger
from spillgate.state.reader import LedgerReader
from spillgate.state.records import Decision, Outcome


@click.command("release")
@click.argument("decision_id", metavar="ID")
@format_option()
def command(decision_id: str, output_format: str) -> None:
    """Let a conversation that was kept local use the remote again.

    ID is that of any decision on one of its held requests, as `serve` prints it. Do this once you have
    checked that everything which held the conversation is harmless. Its requests are still screened, so
    accept the cause with `spillgate review` first. The release is recorded in the ledger.

    \b
    Example:
      spillgate release 5afa699438a9e032
    """
    repo = Repo.find()
    with closing(Conversations(repo)) as conversations:
        released = _release(conversations, repo, decision_id)
        if released is None and (earlier := _pinned_by(repo, decision_id)):
            released = _release(conversations, repo, earlier)
    if released is None:
        raise SpillgateError(
            f"no conversation is kept local by the decision {quoted(decision_id)}. "
            "Use the id in the router's line for a held request"
        )
    if output_format == "json":
        echo_json({"released": released})
    else:
        echo(
            f"Released the conversation that decision {released} kept local. Its requests are still screened."
        )


def _release(conversations: Conversations, repo: Repo, cause: str) -> str | None:
    with conversations.releasing(cause) as has_marks:
        if has_marks:
            Ledger(repo.root).append(Outcome(id=cause, event="released", lane="local"))
    return cause if has_marks else None


def _pinned_by(repo: Repo, decision_id: str) -> str | None:
    """The router may have been started in any worktree."""
    reader = LedgerReader(root / STATE_FOLDER for root in {repo.root, *repo.worktrees()})
    decisions = (record for record in reader if isinstance(record, Decision)) if reader.files else iter(())
    return next((decision.pinned_by for decision in decisions if decision.id == decision_id), None)

"""What a router tells its owner. None of it is text from a request."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import click

from spillgate.display import printable
from spillgate.state.records import Decision, Outcome


class Served(NamedTuple):
    endpoint: str
    decision: Decision
    outcome: Outcome

    def line(self) -> str:
        decision, outcome = self.decision, self.outcome
        rules = ", ".join(dict.fromkeys(finding.rule for finding in decision.findings))
        why = f"{decision.reason}: {rules}" if rules else decision.reason
        details = "; ".join(filter(None, (outcome.note, decision.probe_error)))
        return printable(
            f"{outcome.time[11:19]} {outcome.lane:<6} {outcome.status} {outcome.total_ms:>7,.0f} ms  "
            f"{decision.surface} {self.endpoint} ({why}) [{decision.id}] {details}".rstrip()
        )


OnServed = Callable[[Served], None]


def notice(message: str) -> None:
    """A closed terminal or pipe must not stop the router."""
    with suppress(OSError):
        click.echo(f"spillgate: {message}", err=True)

"""What a router tells its owner. Of a request's text, it shows only the names of tools and files."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from spillgate.console import echo
from spillgate.display import printable
from spillgate.state.records import Decision, Outcome, PayloadFinding

_FINDINGS_SHOWN = 3


class Served(NamedTuple):
    endpoint: str
    decision: Decision
    outcome: Outcome

    def line(self) -> str:
        decision, outcome = self.decision, self.outcome
        counts = outcome.input_tokens or 0, outcome.output_tokens or 0
        tokens = "{:,} tokens in, {:,} out".format(*counts) if any(counts) else None
        change = f"then {outcome.reason}" if outcome.reason not in (None, decision.reason) else None
        details = "; ".join(filter(None, (change, outcome.note, decision.probe_error, tokens)))
        return printable(
            f"{outcome.time[11:19]} {outcome.lane:<6} {outcome.status} {outcome.total_ms:>7,.0f} ms  "
            f"{decision.surface} {self.endpoint} ({why(decision)}) [{decision.id}] {details}".rstrip()
        )


OnServed = Callable[[Served], None]


def why(decision: Decision) -> str:
    """Such as `secret_stays_local: github-token in message 3, Bash, deploy/ci.log`."""
    causes = list(dict.fromkeys(map(_described, decision.findings)))
    if len(causes) > _FINDINGS_SHOWN:
        causes[_FINDINGS_SHOWN:] = [f"{len(causes) - _FINDINGS_SHOWN} more"]
    if decision.pinned_by:
        causes.append(f"held since decision {decision.pinned_by}")
    return f"{decision.reason}: {'; '.join(causes)}" if causes else decision.reason


def _described(finding: PayloadFinding) -> str:
    message = f"message {finding.message}" if finding.message else None
    place = ", ".join(filter(None, (message, finding.tool, finding.path)))
    return f"{finding.rule} in {place}" if place else finding.rule


def notice(message: str) -> None:
    """A closed terminal or pipe must not stop the router."""
    with suppress(OSError):
        echo(f"spillgate: {message}", err=True)

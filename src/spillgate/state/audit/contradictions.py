"""Records that the promise rules out."""

from collections.abc import Iterator

from spillgate.state.records import Decision, Outcome


def contradictions(decision: Decision) -> Iterator[str]:
    if decision.lane in ("remote", "split"):
        if decision.secret_class != "non_secret":
            yield f"a payload classed {decision.secret_class} went remote"
        if decision.job_class == "interactive" and decision.lane == "remote":
            yield "an interactive job went remote"
        if decision.job_class == "offline" or decision.offline:
            yield "a job that must work offline went remote"
        if not decision.sanitized:
            yield "a job went remote without being sanitised"
    if decision.secret_class == "secret" and decision.sanitized:
        yield "a secret was sanitised rather than refused"


def outcome_contradictions(outcome: Outcome, may_offload: bool) -> Iterator[str]:
    if outcome.lane == "remote" and not may_offload:
        yield "work went remote although its decision forbade that"

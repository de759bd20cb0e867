"""All that `run` does with a task: decide, then park it, refuse it or run it."""

from collections.abc import Callable
from typing import NamedTuple

from spillgate.runner.child import Streams
from spillgate.runner.embedded import Ran, decide_task
from spillgate.runner.task import Task
from spillgate.state.queue import Queue
from spillgate.state.records import Decision

NOT_STARTED = 75


class Result(NamedTuple):
    decision: Decision
    ran: Ran | None
    error: str | None
    """Why the command did not start."""

    @property
    def status(self) -> int:
        return self.ran.exit.status if self.ran else NOT_STARTED


def start(task: Task, on_decided: Callable[[Decision], None]) -> Result:
    """The command gets this process's streams. `on_decided` is called before it starts."""
    with decide_task(task) as decided:
        decision, repo = decided.decision, decided.gate.repo
        on_decided(decision)
        if (why := decided.obstacle()) is None:
            ran = decided.run(Streams())
            return Result(decision, ran, ran.exit.error)
        if decision.lane == "queue":
            Queue(repo).park(decision.id, task.encode(repo.root))
            decided.note_parked()
            why = f"{why}, so it is parked as {decision.id} for spillgate queue drain"
        return Result(decision, None, why)

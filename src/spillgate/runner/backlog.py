"""Working off the jobs that were parked while the remote was out of reach."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Literal, NamedTuple

from spillgate.errors import SpillgateError
from spillgate.repo.git import Repo
from spillgate.runner.child import Streams
from spillgate.runner.embedded import Ran, decide_task
from spillgate.runner.task import Task
from spillgate.state.queue import ParkedJob, Queue
from spillgate.state.records import Decision


class Drained(NamedTuple):
    id: str
    state: Literal["done", "parked", "failed", "interrupted"]
    decision: Decision | None = None
    ran: Ran | None = None
    why: str | None = None


def drain(repo: Repo, ids: Sequence[str], streams: Streams) -> Iterator[Drained]:
    """Oldest first. A job that failed or was interrupted may be half done, so it runs only when named."""
    queue = Queue(repo)
    for listed in queue.jobs(ids):
        with queue.claim(listed.id) as job:
            # Comparing states keeps two drains that name a failing job from both running it.
            if job is None or (job.state != "parked" and not (ids and job == listed)):
                continue
            drained = _attempt(queue, repo, job, streams)
        yield drained
        if drained.state == "interrupted":
            return


def _attempt(queue: Queue, repo: Repo, job: ParkedJob, streams: Streams) -> Drained:
    with ExitStack() as stack:
        try:
            decided = stack.enter_context(decide_task(Task.decode(job.task, repo.root), repo.root))
        except SpillgateError as error:
            return Drained(job.id, "failed", why=f"{error}; it stays in the queue")
        if why := decided.obstacle():
            decided.note_parked()
            return Drained(job.id, "parked", decided.decision, why=why)
        queue.mark(job.id, "running")
        ran = decided.run(streams)
    if ran.exit.status == 0 and not ran.exit.interrupted:
        queue.remove(job.id)
        return Drained(job.id, "done", decided.decision, ran)
    state: Literal["interrupted", "failed"] = "interrupted" if ran.exit.interrupted else "failed"
    queue.mark(job.id, state, ran.exit.status)
    return Drained(job.id, state, decided.decision, ran, ran.exit.error)

"""`spillgate queue`"""

import os
import sys

import click

from spillgate.cli.options import format_option
from spillgate.cli.run import run_fields, summary
from spillgate.console import echo, echo_json
from spillgate.display import counted, masked, printable
from spillgate.errors import SpillgateError
from spillgate.proxy import require_aiohttp
from spillgate.proxy.report import notice
from spillgate.repo.git import Repo
from spillgate.runner.backlog import Drained, drain
from spillgate.runner.child import Streams
from spillgate.runner.task import Task
from spillgate.state.queue import ParkedJob, Queue


@click.group("queue")
def command() -> None:
    """The jobs that `run` parked while the remote was out of reach.

    \b
    Example:
      spillgate queue list && spillgate queue drain
    """


@command.command("list")
@format_option()
def list_jobs(output_format: str) -> None:
    """Show the jobs, oldest first. Prompts and arguments are not shown.

    \b
    Example:
      spillgate queue list --format json
    """
    repo = Repo.find()
    jobs = [_listed(job, repo) for job in Queue(repo).jobs()]
    if output_format == "json":
        echo_json({"jobs": jobs})
        return
    for job in jobs:
        echo(printable("{id}  {parked_at}  {state:<11}  {surface}  {program}".format_map(job)))
    echo(f"{counted(len(jobs), 'job')} in the queue.")


@command.command("drain")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@format_option()
@click.pass_context
def drain_jobs(ctx: click.Context, /, ids: tuple[str, ...], output_format: str) -> None:
    """Decide each parked job afresh, and run it if it can start. Exit 1 if a job failed.

    A job that failed or was interrupted runs again only when its ID is given.

    \b
    Example:
      spillgate queue drain
    """
    require_aiohttp()
    repo, as_json, results = Repo.find(), output_format == "json", []
    for drained in drain(repo, ids, Streams(b"", sys.stderr.fileno() if as_json else None)):
        results.append(drained)
        if not as_json:
            notice(_told(drained))
    tried = {drained.id for drained in results}
    held = [
        job for job in Queue(repo).jobs() if job.state in ("failed", "interrupted") and job.id not in tried
    ]
    for job in held:
        notice(f"{job.id} {job.state} earlier and is left alone; name it to drain or drop it")
    if as_json:
        echo_json({"jobs": [_drained(each) for each in results]})
    elif not results:
        notice("no job is waiting")
    ctx.exit(any(drained.state in ("failed", "interrupted") for drained in results))


@command.command("drop")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Drop every job.")
@format_option()
def drop_jobs(ids: tuple[str, ...], everything: bool, output_format: str) -> None:
    """Remove jobs without running them.

    \b
    Example:
      spillgate queue drop 3f9c2a71d04b8e65
    """
    if bool(ids) == everything:
        raise click.UsageError("Name the jobs to drop, or give --all.")
    queue, dropped, busy = Queue(Repo.find()), list[str](), list[str]()
    for listed in queue.jobs(ids):
        with queue.claim(listed.id) as job:
            if job:
                queue.remove(job.id)
            (dropped if job else busy).append(listed.id)
    if output_format == "json":
        echo_json({"dropped": dropped})
    else:
        echo(f"{counted(len(dropped), 'job')} dropped.")
    if busy:
        raise SpillgateError(f"a drain is working on {', '.join(busy)}; stop it first")


def _listed(job: ParkedJob, repo: Repo) -> dict[str, object]:
    task = Task.decode(job.task, repo.root)
    return {
        "id": job.id,
        "parked_at": job.parked_at,
        "state": job.state,
        "status": job.status,
        "attempts": job.attempts,
        "surface": task.job.surface,
        "program": masked(os.path.basename(task.command[0])),
    }


def _drained(drained: Drained) -> dict[str, object]:
    decision = drained.decision and drained.decision.to_dict()
    fields = {"id": drained.id, "state": drained.state, "decision": decision, "error": drained.why}
    return fields | run_fields(drained.ran)


def _told(drained: Drained) -> str:
    ruling = f" ({drained.decision.lane}, {drained.decision.reason})" if drained.decision else ""
    detail = drained.why or (drained.ran and summary(drained.ran))
    return f"{drained.id} {drained.state}{ruling}: {detail}"

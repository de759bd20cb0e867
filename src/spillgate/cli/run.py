"""`spillgate run`"""

import json
import os
import shlex
from typing import Any

import click

from spillgate.cli.job_options import job_from, job_options
from spillgate.cli.options import format_option, policy_option
from spillgate.display import printable
from spillgate.output.decision import render_decision
from spillgate.proxy.report import notice
from spillgate.runner.child import Streams
from spillgate.runner.embedded import NOT_STARTED, DecidedTask, Ran
from spillgate.runner.task import Task
from spillgate.state.queue import Queue


class _TakesCommand(click.Command):
    """click drops `--`, and here it is all that tells the paths from the command."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:end])
        ctx.params["argv"] = args[end + 1 :]
        return rest


@click.command("run", cls=_TakesCommand)
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]... -- COMMAND")
@job_options
@click.option("--isolate", is_flag=True, help="Work in a scratch copy of PATH, and hand back a patch.")
@click.option("--patch", type=click.Path(dir_okay=False), help="Where that patch goes. Default: .spillgate/.")
@click.option("--bundle", type=click.Path(), help="A .tar.gz for what may leave.")
@policy_option
@format_option()
@click.pass_context
def command(
    ctx: click.Context,
    /,
    argv: list[str],
    isolate: bool,
    patch: str | None,
    bundle: str | None,
    policy_path: str | None,
    output_format: str,
    **job: Any,
) -> None:
    """Decide, then run a command behind a router of its own.

    Exits with the command's status, or 75 if it was not started. Standard output is the command's alone.

    \b
    Examples:
      spillgate run . --surface nightly -- claude -p "Fix the typos"
      spillgate run docs --surface nightly --isolate --patch docs.patch -- codex exec "Fix the typos"
    """
    if not argv:
        raise click.UsageError("Name the command to run after --.")
    if patch and not (isolate and os.path.isdir(os.path.dirname(patch) or ".")):
        raise click.UsageError("--patch needs --isolate, and a folder that exists.")
    pipes_prompt = job["prompt_file"] == "-"
    task = Task(job_from(**job), argv, os.getcwd(), policy_path, isolate, patch, bundle, pipes_prompt)
    decided = DecidedTask(task)
    decision, as_text = decided.decision, output_format == "text"
    if as_text:
        notice(render_decision(decision))
    ran, why = None, decided.obstacle()
    if decision.lane == "queue":
        Queue(decided.gate.repo).park(decision.id, task.encode(decided.gate.repo.root))
        decided.note_parked()
        why = f"{why}, so it is parked as {decision.id} for spillgate queue drain"
    elif why is None:
        ran = decided.run(Streams())
        why = ran.exit.error
    if as_text:
        notice(f"not started: {why}" if why or ran is None else summary(ran))
    else:
        result = {"decision": decision.to_dict(), "parked": decision.lane == "queue", "error": why}
        click.echo(json.dumps(result | run_fields(ran)), err=True)
    ctx.exit(ran.exit.status if ran else NOT_STARTED)


def summary(ran: Ran) -> str:
    counts = ", ".join(f"{count:,} {lane}" for lane, count in ran.requests.items())
    patch = f"to take the changes, at the root: git apply {printable(shlex.quote(str(ran.patch)))}; "
    return f"{patch if ran.patch else ''}exit {ran.exit.status}; requests: {counts}"


def run_fields(ran: Ran | None) -> dict[str, object]:
    return {
        "status": ran and ran.exit.status,
        "requests": ran and ran.requests,
        "patch": str(ran.patch) if ran and ran.patch else None,
    }

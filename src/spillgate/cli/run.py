"""`spillgate run`"""

import os
import shlex
from typing import Any

import click

from spillgate.cli.job_options import job_from, job_options
from spillgate.cli.options import format_option, policy_option
from spillgate.console import echo_json
from spillgate.display import printable
from spillgate.output.decision import render_decision
from spillgate.output.withheld import examples
from spillgate.proxy.report import notice
from spillgate.runner.embedded import Ran
from spillgate.runner.start import start
from spillgate.runner.task import Task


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
@click.option("--sandbox", is_flag=True, help="--isolate and --withhold, enforced with bubblewrap (Linux).")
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
    sandbox: bool,
    patch: str | None,
    bundle: str | None,
    policy_path: str | None,
    output_format: str,
    **job: Any,
) -> None:
    """Run an agent behind a router of its own, or in a sandbox.

    Exits with the command's status, or 75 if it was not started. Standard output is the command's alone.
    With --sandbox, PATH defaults to the working folder.

    \b
    Examples:
      spillgate run . --surface nightly --sandbox --patch out.patch -- claude -p "Fix the typos"
      spillgate run docs --surface nightly --isolate --patch docs.patch -- codex exec "Fix the typos"
    """
    if not argv:
        raise click.UsageError("Name the command to run after --.")
    if patch and not ((isolate or sandbox) and os.path.isdir(os.path.dirname(patch) or ".")):
        raise click.UsageError("--patch needs --sandbox or --isolate, and a folder that exists.")
    if sandbox and not job["paths"]:
        job["paths"] = (".",)
    pipes_prompt = job["prompt_file"] == "-"
    task = Task(
        job_from(**job), argv, os.getcwd(), policy_path, isolate, patch, bundle, pipes_prompt, sandbox
    )
    if output_format == "text":
        result = start(task, lambda decision: notice(render_decision(decision, sandbox or task.job.withhold)))
        notice(summary(result.ran) if result.ran and not result.error else f"not started: {result.error}")
    else:
        decision, ran, error = result = start(task, lambda _: None)
        fields = {"decision": decision.to_dict(), "parked": decision.lane == "queue", "error": error}
        echo_json(fields | run_fields(ran), err=True)
    ctx.exit(result.status)


def summary(ran: Ran) -> str:
    counts = ", ".join(f"{count:,} {lane}" for lane, count in ran.requests.items())
    parts = [f"exit {ran.exit.status}", f"requests: {counts}"]
    if ran.patch:
        parts.insert(0, f"to take the changes, at the root: git apply {shlex.quote(str(ran.patch))}")
    if ran.dropped:
        parts.insert(0, f"left out of the patch as unsafe to apply: {examples(ran.dropped)}")
    return printable("; ".join(parts))


def run_fields(ran: Ran | None) -> dict[str, object]:
    return {
        "status": ran and ran.exit.status,
        "requests": ran and ran.requests,
        "patch": str(ran.patch) if ran and ran.patch else None,
        "dropped": ran and ran.dropped,
    }

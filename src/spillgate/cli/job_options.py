"""The options that describe a job, shared by `route` and `run`."""

import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from spillgate.decision.job import MAX_PROMPT_BYTES, Job
from spillgate.errors import SpillgateError

_Command = TypeVar("_Command", bound=Callable[..., Any])
_OPTIONS = (
    click.option("--surface", metavar="NAME", help="The policy's surface that the job belongs to."),
    click.option("--prompt", metavar="TEXT", help="The job's prompt."),
    click.option("--prompt-file", type=click.Path(), help="A file with the prompt; - for standard input."),
    click.option("--exclude", multiple=True, metavar="GLOB", help="Leave these files out. Repeatable."),
    click.option("--withhold", is_flag=True, help="Leave held files out, and go on with the cleared ones."),
    click.option(
        "--seconds", type=click.FloatRange(0, 10**9), metavar="N", help="How long the job will run."
    ),
    click.option(
        "--generation-ms", type=click.IntRange(0, 10**12), metavar="N", help="Time to the first token."
    ),
    click.option("--tool", "tools", multiple=True, metavar="NAME", help="A remote-side tool. Repeatable."),
    click.option("--secrets", is_flag=True, help="The payload is secret, whatever the scan finds."),
    click.option("--offline", is_flag=True, help="The job must work offline."),
    click.option("--warm", is_flag=True, help="A runtime that the policy does not declare is warm."),
    click.option("--no-local", is_flag=True, help="This machine has no runtime, as on a hosted runner."),
)


def job_options(command: _Command) -> _Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def job_from(
    paths: tuple[str, ...], surface: str | None, prompt: str | None, prompt_file: str | None, **rest: Any
) -> Job:
    """Paths are taken from the working folder, as a shell user expects."""
    if surface is None:
        raise click.UsageError("Missing option '--surface'.")
    text = os.fsencode(prompt or "")
    if prompt_file == "-":
        piped = sys.stdin.buffer.read(MAX_PROMPT_BYTES + 1)
        if len(piped) > MAX_PROMPT_BYTES:
            raise SpillgateError(f"the prompt is larger than the limit of {MAX_PROMPT_BYTES:,} bytes")
        text, prompt_file = b"\n".join(filter(None, (text, piped))), None
    # Not abspath: it would resolve link/.. by its spelling.
    files = [os.path.join(os.getcwd(), path) for path in paths]
    return Job(
        surface, text, files, prompt_file=prompt_file and os.path.join(os.getcwd(), prompt_file), **rest
    )

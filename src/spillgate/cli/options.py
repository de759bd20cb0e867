"""Options that several commands share."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import click

from spillgate.display import log_safe

_Command = TypeVar("_Command", bound=Callable[..., Any])

policy_option = click.option(
    "--policy",
    "policy_path",
    type=click.Path(dir_okay=False),
    help="The policy file. Default: turn_deadline.json at the repository root.",
)


def format_option(*extra: str) -> Callable[[_Command], _Command]:
    choices = click.Choice(["text", "json", *extra])
    return click.option("--format", "output_format", type=choices, default="text", help="Default: text.")


def echo_json(result: object) -> None:
    text = json.dumps(result, allow_nan=False, check_circular=False).replace("##[", "##\\u005b")
    click.echo(text, color=True)  # There are no colours for it to strip.


def echo_text(text: str, err: bool = False) -> None:
    click.echo(log_safe(text), err=err)

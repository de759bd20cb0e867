"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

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

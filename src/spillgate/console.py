"""The only place that prints. Everything is masked on its way out."""

import json

import click

from spillgate.display import log_safe
from spillgate.secrets.masking import mask, mask_json


def echo(text: str = "", *, err: bool = False, nl: bool = True) -> None:
    """Text for people. A CI runner takes none of it for a command."""
    # A colour code next to a token would hide it from the detectors.
    plain = click.unstyle(text)
    masked = mask(plain)
    click.echo(log_safe(text if masked == plain else masked), err=err, nl=nl)


def echo_json(result: object, *, err: bool = False) -> None:
    document = mask_json(json.dumps(result, allow_nan=False, check_circular=False))
    # With `color`, click does not search the whole document for colour codes to strip.
    click.echo(document.replace("##[", "##\\u005b"), err=err, color=True)


def echo_annotations(text: str) -> None:
    """Workflow commands for GitHub's runner, which the caller has escaped."""
    click.echo(mask(text))

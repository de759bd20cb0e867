"""What `action.yml` calls. Its inputs arrive as SPILLGATE_INPUT_* variables."""

import click

from spillgate.action.checkout import enter_checkout
from spillgate.action.inputs import Inputs
from spillgate.console import echo_annotations
from spillgate.errors import SpillgateError
from spillgate.output.github import annotation, write_outputs


@click.command("action", add_help_option=False)
@click.pass_context
def command(ctx: click.Context) -> None:
    # A later value replaces an earlier one, so whatever goes wrong from here on means "no".
    write_outputs({"offload": "false", "has-remote": "false", "has-local": "false"})
    try:
        inputs = Inputs.from_environment()
        enter_checkout(inputs.working_directory)
        if inputs.command == "check":
            from spillgate.action.check import check

            succeeded = check(inputs)
        elif inputs.command == "run":
            from spillgate.action.run import run

            succeeded = run(inputs)
        else:
            from spillgate.action.route import route

            succeeded = route(inputs)
    except SpillgateError as error:
        echo_annotations(annotation("error", str(error), title="spillgate"))
        ctx.exit(2)
    ctx.exit(0 if succeeded else 1)

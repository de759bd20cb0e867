"""`command: run`: a command line in the sandbox, and its changes as a patch."""

import os
from contextlib import ExitStack

from spillgate.action import decisions
from spillgate.action.checkout import scratch_folder
from spillgate.action.inputs import Inputs
from spillgate.console import echo, echo_annotations
from spillgate.output.decision import render_decision
from spillgate.output.github import annotation, write_outputs, write_summary
from spillgate.runner.start import start
from spillgate.runner.task import Task
from spillgate.state.records import Decision

# As GitHub runs a step with `shell: bash` (docs.github.com, "Workflow syntax").
_SHELL = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")


def run(inputs: Inputs) -> bool:
    """A command that did not start fails the step, so that a job cannot look green with no work done."""
    patch = scratch_folder() / "changes.patch"
    task = Task(
        inputs.job(), [*_SHELL, inputs.run], os.getcwd(), inputs.policy, patch=str(patch), sandbox=True
    )
    resume = os.urandom(16).hex()
    afterwards = ExitStack()

    def on_decided(decision: Decision) -> None:
        echo(render_decision(decision, is_withholding=True))
        write_outputs(decisions.outputs(decision))
        write_summary(decisions.summary("run", {inputs.surface: decision}))
        # The runner would obey workflow commands in what the agent prints.
        echo_annotations(f"::stop-commands::{resume}")
        afterwards.callback(echo_annotations, f"\n::{resume}::")

    with afterwards:
        result = start(task, on_decided)
    if result.ran is None:
        why = decisions.why_not_offloaded(result.decision, can_withhold=False)
        echo_annotations(
            annotation("error", f"Not started: {result.error}. {why}", title=result.decision.reason)
        )
        return False
    write_outputs({"patch": str(result.ran.patch or "")})
    requests = ", ".join(f"{count:,} {lane}" for lane, count in result.ran.requests.items())
    outcome = (
        f"The command exited with {result.status}, and changed {'files' if result.ran.patch else 'nothing'}."
    )
    echo(f"{outcome} Requests: {requests}.")
    write_summary(f"\n{outcome} Requests: {requests}.")
    if result.status:
        echo_annotations(annotation("error", result.error or outcome, title="spillgate"))
    return not result.status

"""`command: serve`: a router that outlives this step, for the job's later ones."""

import subprocess
import sys
import time
from pathlib import Path

from spillgate.action.checkout import scratch_folder
from spillgate.action.inputs import Inputs
from spillgate.decision.gate import Gate
from spillgate.errors import SpillgateError
from spillgate.output.github import export_variables, write_outputs
from spillgate.runner.agent_model import agent_model
from spillgate.runner.pointing import variables_for_later_steps
from spillgate.state.records import Decision

_READY_TIMEOUT_S = 60


def start_router(gate: Gate, inputs: Inputs, decision: Decision) -> None:
    """The runner ends the process when the job ends."""
    # The prompt of a split job may not leave, and every request would carry it.
    local_only = decision.lane == "split" or not decision.may_offload
    if local_only and (inputs.no_local or not gate.policy.local.url):
        raise SpillgateError(
            f"the job must stay local ({decision.reason}), and this runner has no local runtime"
        )
    folder = scratch_folder()
    ready, log = folder / "ready", folder / "router.log"
    command = [sys.executable, "-I", "-m", "spillgate", "serve", f"--surface={inputs.surface}", "--port=0"]
    command += [f"--ready-file={ready}", f"--policy={gate.governing.file.path}"]
    command += ["--no-local"] * inputs.no_local + ["--local-only"] * local_only
    with open(log, "wb") as output:
        router = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    deadline = time.monotonic() + _READY_TIMEOUT_S
    while not ready.exists():
        if router.poll() is not None or time.monotonic() > deadline:
            router.kill()
            raise SpillgateError(
                f"the router did not start: {log.read_text(errors='replace').strip()[-500:]}"
            )
        time.sleep(0.02)
    url = ready.read_text().strip()
    model = agent_model(gate.policy, no_local=inputs.no_local, local_only=local_only)
    export_variables(variables_for_later_steps(url, model, Path()))
    write_outputs({"router-url": url, "router-pid": str(router.pid)})

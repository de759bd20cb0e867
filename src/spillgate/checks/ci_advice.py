"""What to do about an agent in a step. Only what would settle that step is offered, in its own syntax."""

from typing import NamedTuple

from spillgate.agents.destination import Destination
from spillgate.agents.scripts.clearance import Clearance, Cover, Form, System
from spillgate.agents.variables import is_unknown
from spillgate.checks.agent_rules import is_policy_remote, shown
from spillgate.display import printable
from spillgate.policy.hosts import host_of
from spillgate.policy.model import Policy

_ALLOW = "If its host may see the code, add an allow entry."
_NO_WAY = f"The router cannot serve it, and a decision clears only the policy's remote. Remove it. {_ALLOW}"
_WITHOUT_CHECKOUT = {
    System.GITHUB: ", or run the agent in a job that downloads the bundle and has no checkout",
    System.GITLAB: ", or run the agent in a job that `needs` the bundle and has `GIT_STRATEGY: none`",
}


class Advice(NamedTuple):
    found: Destination
    clearance: Clearance
    policy: Policy

    def for_ci(self) -> str:
        ways = [self.behind_router()] if self._can_be_routed else []
        url, remote = self.found.url, self.policy.remote
        host = host_of(self.found.target)
        if host and not is_unknown(host) and (not remote or is_policy_remote(self.found.target, self.policy)):
            ways.append(self._after_a_decision())
        elif url and url.path == self.clearance.step.path and not ways:
            goal = f"the policy's remote, {shown(host_of(remote.url) or '')}" if remote else "a host by name"
            then = "" if self.clearance.clears else f" {self._after_a_decision()}"
            ways.append(f"Point {url.name} at {goal}.{then}")
        text = " Or: ".join(ways) or _NO_WAY
        if ways and not remote:
            text += " Nothing offloads until the policy has a remote."
        if self.clearance.step.path.endswith(".lock.yml"):
            text += " This file is generated, so make the change in its Markdown source."
        return text

    def for_task(self) -> str:
        if self._can_be_routed:
            return self.behind_router()
        return self.found.advice or f"Give it a local model and URL, or remove the command. {_ALLOW}"

    def behind_router(self) -> str:
        clearance, url = self.clearance, self.found.url
        is_own_url = (
            url and url.path == clearance.step.path and url.text.split("/v1")[0] != self.policy.router
        )
        removal = f"Remove {url.name}. " if is_own_url else ""
        if clearance.is_wrapped:
            return removal.strip() or "Use a model of the OpenAI or the Anthropic API."
        if clearance.form is Form.ACTION:
            return f"{removal}Before it, add a spillgate step with `{self._inputs('serve')}`."
        confined = " . --sandbox" if self.policy.remote and clearance.system is not System.TASK else ""
        return f"{removal}Put `spillgate run{confined} {self._options} --` in front of {self._command}."

    def _after_a_decision(self) -> str:
        clearance = self.clearance
        if clearance.cover is Cover.SOME_FILES:
            elsewhere = _WITHOUT_CHECKOUT.get(clearance.system, "")
            return f"Route the whole checkout (path `.`, same ref, nothing left out){elsewhere}."
        if clearance.form is Form.WORKFLOW:
            return (
                "Add a job `decide` that checks out, has a spillgate step with `id: gate` and "
                f"`{self._inputs('route')}`, and passes on its output `offload`. Give this job "
                "`needs: decide` and `if: needs.decide.outputs.offload == 'true'`."
            )
        if clearance.form is Form.ACTION:
            return (
                f"After the checkout, add a spillgate step with `id: gate` and `{self._inputs('route')}`. "
                "Give this step `if: steps.gate.outputs.offload == 'true'`."
            )
        return f"Put the line `spillgate route . {self._options} || exit 0` before {self._command}."

    @property
    def _can_be_routed(self) -> bool:
        """Another repository's workflow runs on a machine of its own."""
        return self.clearance.can_be_routed and self.clearance.form is not Form.WORKFLOW

    @property
    def _command(self) -> str:
        return "the program that starts it" if self.clearance.form is Form.INSTALLATION else "the command"

    @property
    def _surface(self) -> str:
        wanted = "tool-loop" if self.clearance.system is System.TASK else "batch"
        fitting = (name for name, surface in self.policy.surfaces.items() if surface.job_class == wanted)
        return printable(next(fitting, "NAME"))

    @property
    def _options(self) -> str:
        return f"--surface {self._surface}{' --no-local' * self.clearance.is_hosted}"

    def _inputs(self, command: str) -> str:
        no_local = ", no-local: true" if self.clearance.is_hosted else ""
        return f"with: {{command: {command}, surface: {self._surface}{no_local}}}"

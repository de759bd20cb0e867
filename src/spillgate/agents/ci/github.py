"""GitHub workflows: their jobs, and the decisions that pass from one job to another."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from spillgate.agents.ci.conditions import Signal, expression, required, runs_after_failure
from spillgate.agents.ci.github_steps import MATRIX, Steps
from spillgate.agents.ci.order import needed_first
from spillgate.agents.configs import Configs
from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.scripts.clearance import Cover, System
from spillgate.agents.scripts.relevance import leads_to_agent
from spillgate.agents.scripts.trace import Trace
from spillgate.agents.setting import Setting
from spillgate.agents.variables import Env

# Source: GitHub's "GitHub-hosted runners reference".
_HOSTED_LABELS = r"(ubuntu|windows|macos)-(latest|slim|\d)"


class _Outcome(NamedTuple):
    outputs: dict[str, Signal]
    decisions: list[Signal]
    """The decisions that were positive if the job succeeded."""


def destinations(launch: Launch) -> Iterator[Destination]:
    configs, path = launch.configs, launch.at.path
    workflow = configs.load(path, "yaml")
    triggers = [*workflow["on"].entries()] or workflow["on"].texts()
    # A workflow that only others call is judged under their conditions.
    if triggers != ["workflow_call"] or not _has_caller(configs, path):
        yield from _Workflow(configs, workflow, Env(), []).destinations()


def _has_caller(configs: Configs, path: str) -> bool:
    folder = path.rpartition("/")[0]
    others = (other for other in configs.paths if other.startswith(f"{folder}/") and other != path)
    return any(configs.mentions(other, rf"(?m)^[^#\n]*uses\W+\./{re.escape(path)}") for other in others)


class _Workflow:
    def __init__(self, configs: Configs, workflow: Setting, inputs: Env, decisions: list[Signal]) -> None:
        self.configs = configs
        self.workflow = workflow
        self.inputs = inputs
        self.decisions = decisions
        self.outcomes: dict[str, _Outcome] = {}

    def destinations(self) -> Iterator[Destination]:
        jobs = {name.lower(): job for name, job in self.workflow["jobs"].entries().items()}
        for name in needed_first({name: _needs(job) for name, job in jobs.items()}):
            yield from self._job(name, jobs[name])

    def _job(self, name: str, config: Setting) -> Iterator[Destination]:
        needed = {other: self.outcomes[other] for other in _needs(config) if other in self.outcomes}
        signals = {
            f"needs.{other}.outputs.{key}": signal
            for other, outcome in needed.items()
            for key, signal in outcome.outputs.items()
        }
        trace = self._trace(name, config)
        steps = Steps(
            trace, signals, self.inputs, [*self.decisions, *_own_decisions(config, needed, signals)]
        )
        for block in (self.workflow["env"], config["container", "env"], config["env"]):
            steps.env.update(steps.values(block))
        if config["uses"].text.startswith("./"):
            yield from self._called(config["uses"].text[2:], steps.values(config["with"]), steps.decisions)
        defaults = config["defaults", "run"].over(self.workflow["defaults", "run"])
        steps.follow([config] if config["uses"] else config["steps"], defaults)
        yield from trace.finish()
        outputs = {key.lower(): steps.signal(value) for key, value in config["outputs"].entries().items()}
        may_fail = config["continue-on-error"] and not config["continue-on-error"].is_off
        self.outcomes[name] = _Outcome(
            {key: signal for key, signal in outputs.items() if signal},
            steps.decisions + ([] if may_fail else steps.passed),
        )

    def _trace(self, name: str, job: Setting) -> Trace:
        trace = Trace(self.configs, name, System.GITHUB, other_artifacts=self._other_artifacts)
        trace.neighbours = frozenset(job["services"].entries())
        trace.is_hosted = any(re.match(_HOSTED_LABELS, label) for label in job["runs-on"].texts()[:1])
        trace.supplies.serves_a_model = any("ollama" in service["image"].text for service in job["services"])
        if (job["permissions"] or self.workflow["permissions"])["models"].text == "read":
            trace.supplies.hosts["models.github.ai"] = "the job has the permission models: read"
        return trace

    @cached_property
    def _other_artifacts(self) -> frozenset[str]:
        """A bundle is the Action's output, or a file that a `bundle` input or option names."""
        text = self.configs.text(self.workflow.path)

        def is_bundle(path: str) -> bool:
            name = re.escape(path.strip().rstrip("/").rpartition("/")[2].lstrip("*."))
            return "outputs.bundle" in path or bool(name and re.search(rf"bundle\W.*{name}", text))

        steps = (step for job in self.workflow["jobs"] for step in job["steps"])
        return frozenset(
            step["with", "name"].text or "artifact"
            for step in steps
            if "upload-artifact" in step["uses"].text
            and not all(map(is_bundle, step["with", "path"].text.splitlines()))
        )

    def _called(self, path: str, inputs: Env, decisions: list[Signal]) -> Iterator[Destination]:
        with self.configs.following(path) as may_follow:
            if may_follow and leads_to_agent(self.configs, path):
                called = _Workflow(self.configs, self.configs.load(path, "yaml"), inputs, decisions)
                yield from called.destinations()


def _needs(job: Setting) -> set[str]:
    return {name.lower() for name in job["needs"].texts()}


def _own_decisions(job: Setting, needed: dict[str, _Outcome], signals: dict[str, Signal]) -> list[Signal]:
    """The decisions that were positive if the job runs at all."""
    condition = Steps.condition(job)
    found = [required(condition, signals)]
    if not runs_after_failure(condition):
        found += (decision for outcome in needed.values() for decision in outcome.decisions)
    matrix = job["strategy", "matrix"]
    axes = {"": matrix} if matrix.text else matrix.entries()
    for key, axis in axes.items():
        source = re.fullmatch(r"fromjson\(([\w.-]+)\)", expression(axis.text))
        signal = signals.get(source[1]) if source else None
        # `include` adds jobs of its own, unless it is the whole matrix.
        if (
            signal
            and signal.positive == MATRIX
            and key != "exclude"
            and (len(axes) == 1 or "include" not in axes)
        ):
            found.append(signal)
    return [signal for signal in found if signal and signal.cover > Cover.NOTHING]

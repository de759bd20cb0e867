"""One CI job or one task, followed on paper: what it can read, and the agents found in it so far."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple

from spillgate.agents.configs import Configs
from spillgate.agents.destination import Destination
from spillgate.agents.environments.effects import shared_variables
from spillgate.agents.launch import Launch
from spillgate.agents.models import ANTHROPIC, OPENAI
from spillgate.agents.reader import Reader
from spillgate.agents.scripts.clearance import Clearance, Cover, Form, System
from spillgate.agents.scripts.programs import Program, Step, Supplies, likely_callers
from spillgate.agents.setting import UNSET, Setting
from spillgate.agents.variables import Env

_ROUTER_PATHS = {"ANTHROPIC_BASE_URL": "", "OPENAI_BASE_URL": "/v1", "OPENAI_API_BASE": "/v1"}


class Start(NamedTuple):
    """The circumstances in which a step or a command starts."""

    clearance: Clearance
    env: Env
    folder: str | None = ""
    args: tuple[Setting, ...] = ()


@dataclass
class Trace:
    configs: Configs
    name: str
    system: System
    checkouts: frozenset[str] = frozenset()
    neighbours: frozenset[str] = frozenset()
    is_hosted: bool = False
    has_router: bool = False
    has_bundle: bool = False
    other_artifacts: frozenset[str] = frozenset()
    """The names under which the workflow uploads something other than a bundle."""
    has_other_files: bool = False
    installed: dict[Reader, Setting] = field(default_factory=dict)
    """The agents that the job's image or scripts provide, and where."""
    named: set[Reader] = field(default_factory=set)
    """The agents that some command names."""
    written: dict[str, Setting] = field(default_factory=dict)
    """The text of the files that its scripts write, by path."""
    supplies: Supplies = field(default_factory=Supplies)
    _starters: dict[Reader, Start] = field(default_factory=dict)
    _programs: list[tuple[Program, Start]] = field(default_factory=list)
    _found: list[Destination] = field(default_factory=list)

    def clearance(self, step: Setting, cover: Cover, form: Form = Form.COMMAND) -> Clearance:
        is_sealed = self.has_bundle and not self.has_other_files and not self.checkouts
        return Clearance(
            step, self.name, self.system, cover, is_sealed, self.is_hosted, self.has_router, form
        )

    def begin_step(self, variables: Iterable[str]) -> None:
        self.supplies.step = Step(frozenset(variables))

    def download(self, pattern: str) -> None:
        self.has_bundle = True
        self.has_other_files |= any(fnmatchcase(name, pattern) for name in self.other_artifacts)

    def run(self, reader: Reader, start: Start) -> None:
        self.record(lambda launch: launch.destinations(reader), start, reader.follows_run)

    def run_sandboxed(self) -> None:
        """A sandbox reaches the router and nothing else, whatever its command is."""
        self.named.update(self.installed)
        self.supplies.steps_with_agents.add(self.supplies.step)

    def run_own_code(self, start: Start, may_start_agents: bool) -> None:
        """The repository's own program may start any agent that is installed by now."""
        if may_start_agents and self.system is not System.TASK:
            self._starters |= dict.fromkeys(self.installed, start)
        self.notice(start.env, start.clearance.cover)

    def run_program(self, program: Program, start: Start) -> None:
        """Whether it calls a model is told at the job's end, by comparison with the others."""
        if self.system is not System.TASK or program.works_on_changes:
            self._programs.append((program, start))

    def notice(self, env: Env, cover: Cover) -> None:
        """Variables matter even where the program that reads them is not known."""
        launch = self._launch(Start(clearance := self.clearance(UNSET, cover), env))
        self._found += (self._kept(found, clearance) for found in shared_variables(launch, env))

    def record(
        self, find: Callable[[Launch], Iterable[Destination]], start: Start, follows_run: bool = False
    ) -> None:
        """Keeps what `find` gives, and whether putting the step behind the router would settle it."""
        clearance = start.clearance

        def found_with(env: Env, is_wrapped: bool) -> list[Destination]:
            found = find(self._launch(start._replace(env=env)))
            return [
                each for each in found if not (is_wrapped and follows_run and _run_settles(each, clearance))
            ]

        found = found_with(start.env, clearance.is_wrapped)
        routed = found_with(start.env.overlaid(router_variables(self.configs, clearance.step)), True)
        can_be_routed = all(self.configs.is_local(each.target) for each in routed if each.is_model)
        if follows_run or any(each.is_model for each in found):
            self.supplies.steps_with_agents.add(self.supplies.step)
        self._found += (self._kept(each, clearance._replace(can_be_routed=can_be_routed)) for each in found)

    def finish(self) -> list[Destination]:
        # An agent that is installed but never named is taken to be started by the job's last program.
        for reader, start in self._starters.items():
            if reader not in self.named:
                clearance = start.clearance._replace(step=self.installed[reader], form=Form.INSTALLATION)
                self.run(reader, start._replace(clearance=clearance, args=()))
        for program, start in list(likely_callers(self._programs, self.supplies)):
            self.record(partial(program.destinations, self.supplies), start)
        return self._found

    def _launch(self, start: Start) -> Launch:
        folder = start.folder if self.checkouts else None
        return Launch(
            self.configs, start.clearance.step, folder, start.env, start.args, True, dict(self.written)
        )

    def _kept(self, found: Destination, clearance: Clearance) -> Destination:
        if clearance.lacks_router:
            self.configs.read_without_router.update(edit.setting.path for edit in found.edits)
        is_in_a_config = clearance.step and found.place.path != clearance.step.path
        # A task that only starts a tool adds nothing to the finding in that tool's config.
        if self.system is System.TASK and is_in_a_config and not clearance.clears:
            return found
        # A decision clears a model's host, and no other.
        return found._replace(
            clearance=clearance if found.is_model else None, neighbours=self.neighbours, edits=()
        )


def router_variables(configs: Configs, at: Setting) -> Env:
    return Env({name: at.with_text(configs.router + path) for name, path in _ROUTER_PATHS.items()})


def _run_settles(found: Destination, clearance: Clearance) -> bool:
    """`spillgate run` overrides a tool's files and defaults, but not its options or its choice of vendor."""
    if found.url:
        return found.url.path != clearance.step.path
    return not found.model or found.default in (OPENAI, ANTHROPIC)

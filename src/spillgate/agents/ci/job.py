"""One CI job, whichever system runs it: what it can read, and the agents found in it so far."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from spillgate.agents.ci.clearance import Clearance, Cover
from spillgate.agents.configs import Configs
from spillgate.agents.destination import Destination, Role
from spillgate.agents.environments.effects import shared_variables
from spillgate.agents.launch import Launch
from spillgate.agents.providers import ANTHROPIC, OPENAI
from spillgate.agents.registry import Reader
from spillgate.agents.setting import UNSET, Setting
from spillgate.agents.variables import Env

_ROUTER_PATHS = {"ANTHROPIC_BASE_URL": "", "OPENAI_BASE_URL": "/v1", "OPENAI_API_BASE": "/v1"}


class Start(NamedTuple):
    """The circumstances in which a step or a command starts."""

    clearance: Clearance
    env: Env
    folder: str | None = ""


@dataclass
class CiJob:
    configs: Configs
    name: str
    checkouts: frozenset[str] = frozenset()
    has_bundle: bool = False
    neighbours: frozenset[str] = frozenset()
    other_artifacts: frozenset[str] = frozenset()
    """The names under which the workflow uploads something other than a bundle."""
    has_other_files: bool = False
    installed: dict[Reader, Setting] = field(default_factory=dict)
    """The agents that the job's image or scripts provide, and where."""
    named: set[Reader] = field(default_factory=set)
    """The agents that some command names."""
    _wrappers: dict[Reader, Start] = field(default_factory=dict)
    _found: list[Destination] = field(default_factory=list)

    def clearance(self, step: Setting, cover: Cover, is_wrapped: bool = False) -> Clearance:
        is_sealed = self.has_bundle and not self.has_other_files and not self.checkouts
        return Clearance(step, self.name, cover, is_sealed, is_wrapped)

    def download(self, pattern: str) -> None:
        self.has_bundle = True
        self.has_other_files |= any(fnmatchcase(name, pattern) for name in self.other_artifacts)

    def launch(self, start: Start, args: Iterable[Setting] = ()) -> Launch:
        folder = start.folder if self.checkouts else None
        return Launch(self.configs, start.clearance.step, folder, start.env, tuple(args), is_command=True)

    def run(self, reader: Reader, start: Start, args: Iterable[Setting] = ()) -> None:
        found = self.launch(start, args).destinations(reader)
        if start.clearance.is_wrapped and reader.follows_run:
            found = (each for each in found if _escapes_run(each, start.clearance.step))
        self.report(found, start.clearance)

    def run_own_code(self, start: Start) -> None:
        """The repository's own program may start any agent that is installed by now."""
        self._wrappers |= dict.fromkeys(self.installed, start)
        self.notice(start.env, start.clearance.cover)

    def notice(self, env: Env, cover: Cover) -> None:
        """Variables matter even where the program that reads them is not known."""
        start = Start(self.clearance(UNSET, cover), env)
        self.report(shared_variables(self.launch(start), env), start.clearance)

    def report(self, found: Iterable[Destination], clearance: Clearance) -> None:
        for each in found:
            # A decision clears a model's host, and no other.
            is_model = each.role in (Role.MAIN, Role.SECONDARY)
            self._found.append(
                each._replace(clearance=clearance if is_model else None, neighbours=self.neighbours, edits=())
            )

    def finish(self) -> list[Destination]:
        """An agent that is installed but never named is taken to be started by the job's last program."""
        for reader, start in self._wrappers.items():
            if reader not in self.named:
                self.run(
                    reader, start._replace(clearance=start.clearance._replace(step=self.installed[reader]))
                )
        return self._found


def needed_first(needs: dict[str, set[str]]) -> list[str]:
    """The jobs, each after those that it needs. In a cycle, no decision reaches a job anyway."""
    try:
        return [name for name in TopologicalSorter(needs).static_order() if name in needs]
    except CycleError:
        return list(needs)


def router_variables(configs: Configs, at: Setting) -> Env:
    return Env({name: at.with_text(configs.router + path) for name, path in _ROUTER_PATHS.items()})


def _escapes_run(found: Destination, step: Setting) -> bool:
    """`spillgate run` overrides a tool's files and defaults, but not its options or its choice of vendor."""
    if found.url:
        return found.url.path == step.path
    return bool(found.model) and found.default not in (OPENAI, ANTHROPIC)

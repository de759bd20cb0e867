"""direnv's `.envrc`, which reaches every tool that is started in its folder or below."""

from collections.abc import Iterator

from spillgate.agents.configs import Configs
from spillgate.agents.destination import Destination
from spillgate.agents.environments.effects import shared_variables, under_variables
from spillgate.agents.environments.unclosed import note_lost_urls
from spillgate.agents.launch import Launch
from spillgate.agents.scripts.shell import Shell
from spillgate.agents.variables import Env


def destinations(launch: Launch) -> Iterator[Destination]:
    note_lost_urls(launch, "shell")
    shell = _after(launch.configs, launch.at.path)
    branching = {name for name, _ in shell.conditional}
    certain = Env((name, value) for name, value in shell.exported.items() if name not in branching)
    yield from under_variables(launch, certain)
    # Any branch of the script may be the one that runs.
    for name, value in shell.conditional:
        yield from shared_variables(launch, Env({name: value}))


def exported_by(configs: Configs, path: str) -> Env:
    return _after(configs, path).exported


def _after(configs: Configs, path: str) -> Shell:
    shell = Shell(configs, Env(), path.rpartition("/")[0])
    shell.run_file(path)
    return shell

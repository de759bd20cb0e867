"""direnv's `.envrc`, which reaches every tool that is started in its folder or below."""

from collections.abc import Iterator

from spillgate.agents.carriers.carried import carried, shared_variables
from spillgate.agents.carriers.swallowed import note_swallowed_urls
from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.shell import Shell
from spillgate.agents.variables import Env
from spillgate.agents.workspace import Workspace


def destinations(launch: Launch) -> Iterator[Destination]:
    note_swallowed_urls(launch, "shell")
    shell = _after(launch.workspace, launch.at.path)
    branching = {name for name, _ in shell.conditional}
    certain = Env((name, value) for name, value in shell.exported.items() if name not in branching)
    yield from carried(launch, certain)
    # Any branch of the script may be the one that runs.
    for name, value in shell.conditional:
        yield from shared_variables(launch, Env({name: value}))


def exported_by(workspace: Workspace, path: str) -> Env:
    return _after(workspace, path).exported


def _after(workspace: Workspace, path: str) -> Shell:
    shell = Shell(workspace, Env(), path.rpartition("/")[0])
    shell.run_file(path)
    return shell

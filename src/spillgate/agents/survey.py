"""Every destination of every agent that a tree configures."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.files import configs
from spillgate.agents.launch import Launch
from spillgate.agents.setting import Setting
from spillgate.agents.variables import Env
from spillgate.agents.workspace import ENVIRONMENT, HOME, Workspace, join, upward


def survey(workspace: Workspace) -> Iterator[Destination]:
    for reader, folder, path in configs(workspace.tree.paths):
        if not (workspace.mentions(path, reader.marker) if reader.marker else workspace.exists(path)):
            continue
        # A home-level config is judged by what it does in this repository.
        if workspace.is_machine and path.startswith(f"{HOME}/"):
            folder = ""
        yield from Launch(workspace, Setting(path), folder, _shell_env(workspace, folder)).destinations(
            reader
        )
    if workspace.environ:
        from spillgate.agents.carriers.carried import carried

        yield from carried(Launch(workspace, Setting(ENVIRONMENT), "", Env()), workspace.environ)


def _shell_env(workspace: Workspace, folder: str) -> Env:
    """What a tool inherits when it is started in `folder`. direnv loads only the nearest `.envrc`."""
    candidates = (join(above, ".envrc") for above in upward(folder))
    path = next((path for path in candidates if path in workspace.paths), None)
    if not path:
        return workspace.environ
    from spillgate.agents.carriers.envrc import exported_by

    return workspace.environ.overlaid(exported_by(workspace, path))

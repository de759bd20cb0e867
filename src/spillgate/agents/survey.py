"""Every destination of every agent that a tree configures."""

from collections.abc import Iterator

from spillgate.agents.configs import ENVIRONMENT, HOME, Configs, join, upward
from spillgate.agents.destination import Destination
from spillgate.agents.files import find_configs
from spillgate.agents.launch import Launch
from spillgate.agents.setting import Setting
from spillgate.agents.variables import Env


def survey(configs: Configs) -> Iterator[Destination]:
    for reader, folder, path in find_configs(configs.tree.paths):
        if not (configs.mentions(path, reader.marker) if reader.marker else configs.exists(path)):
            continue
        # A home-level config is judged by what it does in this repository.
        if configs.is_machine and path.startswith(f"{HOME}/"):
            folder = ""
        yield from Launch(configs, Setting(path), folder, _shell_env(configs, folder)).destinations(reader)
    if configs.environ:
        from spillgate.agents.environments.effects import under_variables

        yield from under_variables(Launch(configs, Setting(ENVIRONMENT), "", Env()), configs.environ)


def _shell_env(configs: Configs, folder: str) -> Env:
    """What a tool inherits when it is started in `folder`. direnv loads only the nearest `.envrc`."""
    candidates = (join(above, ".envrc") for above in upward(folder))
    path = next((path for path in candidates if path in configs.paths), None)
    if not path:
        return configs.environ
    from spillgate.agents.environments.envrc import exported_by

    return configs.environ.overlaid(exported_by(configs, path))

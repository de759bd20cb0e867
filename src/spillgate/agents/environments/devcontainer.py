"""Development containers."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from spillgate.agents.configs import join
from spillgate.agents.destination import Destination
from spillgate.agents.environments.compose import service_names
from spillgate.agents.environments.effects import in_container, under_variables
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.tools.vscode import editor_settings
from spillgate.agents.variables import Env, assignments


def destinations(launch: Launch) -> Iterator[Destination]:
    config = launch.configs.load(launch.at.path, "jsonc")
    given = assignments(replace(launch, args=tuple(config["runArgs"])).options("-e", "--env"))
    variables = Env().define(given.overlaid(config["containerEnv"].entries()))
    variables.update(variables.define(config["remoteEnv"].entries()))
    inside, editor = replace(launch, env=Env()), config["customizations", "vscode"]
    folder = posixpath.dirname(config.path)
    files = (launch.configs.peek(join(folder, name), "yaml") for name in config["dockerComposeFile"].texts())
    neighbours = frozenset(name for file in files for name in service_names(file))
    found = [
        *under_variables(inside, variables),
        *editor_settings(inside, editor["settings"] or config["settings"]),
    ]
    found += mcp_servers("VS Code", editor["mcp", "servers"], variables)
    yield from in_container((each for each in found if (each.url or each.at).path == config.path), neighbours)

"""Files that hold nothing but MCP servers, whichever editor or agent reads them."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.setting import merged
from spillgate.agents.tools.claude import settings_files

_CONTAINERS = ("mcpServers", "servers", "amp.mcpServers")


def destinations(launch: Launch) -> Iterator[Destination]:
    document = launch.configs.load(launch.at.path, "jsonc")
    # A plugin's list has its servers at the top, and ~/.claude.json has a list for each project.
    blocks = [document[key] for key in _CONTAINERS if document[key].exists] or [document]
    blocks += [project["mcpServers"] for project in document["projects"]]
    env, disabled = launch.env, []
    if launch.at.path.rpartition("/")[2] == ".mcp.json":
        files = settings_files(launch)
        env = env.overlaid(merged(*files)["env"].entries())
        disabled = [name for file in files for name in file["disabledMcpjsonServers"].texts()]
    servers = (
        server
        for block in blocks
        for server in block
        if server.is_mapping and server.keys[-1] not in disabled
    )
    yield from mcp_servers("An MCP client", servers, env)

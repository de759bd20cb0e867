"""Lists of MCP servers, in the shapes that all the tools share."""

import re
from collections.abc import Iterable, Iterator

from spillgate.agents.destination import Destination, Role
from spillgate.agents.setting import UNSET, Setting
from spillgate.agents.variables import Env, variables_in

_URL_KEYS = ("httpUrl", "url", "serverUrl", "uri", "baseUrl")
_BRIDGE = r"(?:^|[/\\])(?:mcp[-_]remote|supergateway|mcp[-_]proxy)[\w-]*(?:[@=:][^\s/]*|\.cmd|\.exe)?$"
_OPTIONS_WITH_OTHER_URLS = r"--(?:header|headers|resource|baseUrl|cors|allow-origin|from|host|stdio)|-[He]"
_ADVICE = "Remove the server or run it on this machine. If its host may see your code, add an allow entry."


def mcp_servers(tool: str, servers: Iterable[Setting], env: Env) -> Iterator[Destination]:
    for server in servers:
        is_note = server.text and "://" not in server.text
        if is_note or server["disabled"].is_on or server["enabled"].is_off:
            continue
        own_env = env.overlaid(env.define(variables_in(server["env"] or server["environment"])))
        urls = (
            [server]
            if server.text
            else [*(each[key] for each in (server, server["transport"]) for key in _URL_KEYS)]
        )
        if url := env.expand(next(filter(None, urls), UNSET)) or _bridged_url(server, own_env):
            yield Destination(tool, url, url, role=Role.MCP, advice=_ADVICE)


def _bridged_url(server: Setting, env: Env) -> Setting:
    """The server behind a command that only relays to it. Other commands' URLs are mostly packages."""
    command = server["command"]
    parts = [command["path"], *command["args"]] if command.is_mapping else [*command, *server["cmd"]]
    words = [
        part.with_text(word.strip("\"'"))
        for part in map(env.expand, (*parts, *server["args"]))
        for word in part.text.split()
    ]
    start = next((index for index, word in enumerate(words) if re.search(_BRIDGE, word.text)), len(words))
    arguments = [
        word.with_text(re.sub(r"^--\w+=", "", word.text))
        for before, word in zip(words[start:], words[start + 1 :], strict=False)
        if not re.fullmatch(_OPTIONS_WITH_OTHER_URLS, before.text)
    ]
    for pattern in (r"(?i)(https?|wss?)://", r"\$\{"):
        if url := next((word for word in arguments if re.match(pattern, word.text)), UNSET):
            return url
    return UNSET

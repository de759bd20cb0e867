"""Every destination of every agent that a tree configures."""

import re
from collections.abc import Iterator

from spillgate.agents.configs import ENVIRONMENT, HOME, Configs, join, upward
from spillgate.agents.destination import Destination
from spillgate.agents.files import UNKNOWN_TOOL, find_configs
from spillgate.agents.launch import Launch
from spillgate.agents.markers import VARIABLE_MARKER
from spillgate.agents.reader import Reader
from spillgate.agents.scripts.clearance import System
from spillgate.agents.scripts.relevance import leads_to_agent
from spillgate.agents.setting import Setting
from spillgate.agents.variables import Env


def survey(configs: Configs) -> Iterator[Destination]:
    candidates = list(find_configs(configs.listed))
    found = [each for candidate in candidates for each in _destinations(configs, *candidate)]
    compose_files = [path for reader, _, path in candidates if reader.module == "environments.compose"]
    if found and compose_files:
        from spillgate.agents.environments.mounts import ComposeMounts

        mounts = ComposeMounts(configs, compose_files)
        found = [mounts.applied(each) if _may_be_mounted(configs, each) else each for each in found]
    yield from found
    yield from _unknown_tools(configs, candidates)
    if configs.environ:
        from spillgate.agents.environments.effects import under_variables

        yield from under_variables(Launch(configs, Setting(ENVIRONMENT), "", Env()), configs.environ)


def _destinations(configs: Configs, reader: Reader, folder: str, path: str) -> Iterator[Destination]:
    if reader is not UNKNOWN_TOOL and _concerns(configs, reader, path):
        # A home-level config is judged by what it does in this repository.
        if configs.is_machine and path.startswith(f"{HOME}/"):
            folder = ""
        launch = Launch(configs, Setting(path), folder, _shell_env(configs, folder))
        yield from launch.destinations(reader)


def _concerns(configs: Configs, reader: Reader, path: str) -> bool:
    """Whether a file with a fitting name is what the reader reads."""
    if reader.marker and not configs.mentions(path, reader.marker):
        return False
    if reader.module.startswith(("ci.", "tasks.")):
        return leads_to_agent(configs, path, in_ci=reader.module.startswith("ci."))
    is_in_own_folder = re.search(r"(^|/)\.(config/)?\w+/[^/]+$", path)
    if reader.keys and not is_in_own_folder and (root := configs.peek(path, "jsonc")):
        is_named = re.search(r"/(config|crush)\.json$", root["$schema"].text)
        return bool(is_named) or any(re.fullmatch(reader.keys, key) for key in root.entries())
    return bool(reader.marker) or configs.exists(path)


def _may_be_mounted(configs: Configs, found: Destination) -> bool:
    is_in_ci = found.clearance and found.clearance.system is not System.TASK
    return not is_in_ci and not configs.is_local(found.target)


def _unknown_tools(configs: Configs, candidates: list[tuple[Reader, str, str]]) -> Iterator[Destination]:
    """At most one for each dot-folder, and none for a folder in which a known tool's file was read."""

    def owner(path: str) -> str:
        return re.sub(r"((?:^|/)\.(?:config/)?[^/]+)/.*", r"\1", path)

    common = (path for reader, _, path in candidates if reader is not UNKNOWN_TOOL and _is_own_name(reader))
    known = {*configs.texts, *configs.unreadable, *common}
    settled = {owner(path) for path in known if not re.search(r"mcp[\w.-]*$", path)}
    for reader, folder, path in candidates:
        if reader is UNKNOWN_TOOL and path not in known and owner(path) not in settled:
            for found in Launch(configs, Setting(path), folder, Env()).destinations(reader):
                settled.add(owner(path))
                configs.texts[path] = configs.glance(path)
                yield found


def _is_own_name(reader: Reader) -> bool:
    return reader.module.startswith(("ci.", "environments.", "tasks."))


def _shell_env(configs: Configs, folder: str) -> Env:
    """What a tool inherits when it is started in `folder`: from mise, and from the nearest `.envrc`."""
    env = configs.environ
    for path in (
        join(above, name) for above in reversed(upward(folder)) for name in (".mise.toml", "mise.toml")
    ):
        if path in configs.paths and configs.mentions(path, VARIABLE_MARKER):
            from spillgate.agents.tasks import mise

            env = env.overlaid(mise.exported_by(configs, path))
    for path in (join(above, ".envrc") for above in upward(folder)):
        if path in configs.paths:
            from spillgate.agents.environments import envrc

            return env.overlaid(envrc.exported_by(configs, path))
    return env

"""Git hooks and mise's file tasks, which are shell scripts that run at the root."""

import re
from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.scripts.clearance import Cover
from spillgate.agents.scripts.follow import follow_calls
from spillgate.agents.scripts.keyed import task_trace
from spillgate.agents.scripts.shell import Shell


def destinations(launch: Launch) -> Iterator[Destination]:
    configs, path = launch.configs, launch.at.path
    if not re.match(r"#!(?!.*sh\b)", configs.glance(path)):
        trace, shell = task_trace(configs, path), Shell(configs, launch.env, "")
        follow_calls(trace, shell.run_file(path), Cover.NOTHING)
        trace.notice(shell.exported, Cover.NOTHING)
        yield from trace.finish()

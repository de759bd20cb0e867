"""Git hooks and mise's file tasks, which are programs that run at the root."""

import re
from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.scripts.clearance import Cover
from spillgate.agents.scripts.follow import follow_calls
from spillgate.agents.scripts.keyed import task_trace
from spillgate.agents.scripts.programs import Program, Step
from spillgate.agents.scripts.shell import Shell
from spillgate.agents.scripts.trace import Start
from spillgate.agents.setting import Setting


def destinations(launch: Launch) -> Iterator[Destination]:
    configs, path = launch.configs, launch.at.path
    trace, source = task_trace(configs, path), configs.glance(path)
    if re.match(r"#!(?!.*sh\b)", source):
        start = Start(trace.clearance(Setting(path, text=path), Cover.NOTHING), launch.env)
        trace.run_program(Program(path, source, True, True, launch.env, Step()), start)
    else:
        shell = Shell(configs, launch.env, "")
        follow_calls(trace, shell.run_file(path), Cover.NOTHING)
        trace.notice(shell.exported, Cover.NOTHING)
    yield from trace.finish()

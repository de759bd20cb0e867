"""mise: its `[env]`, which reaches every tool that is started in its folder or below, and its tasks."""

from collections.abc import Iterator

from spillgate.agents.configs import Configs
from spillgate.agents.destination import Destination
from spillgate.agents.environments.effects import under_variables
from spillgate.agents.launch import Launch
from spillgate.agents.scripts.keyed import filled, follow_keyed, follow_task, task_trace
from spillgate.agents.variables import Env


def destinations(launch: Launch) -> Iterator[Destination]:
    configs, path = launch.configs, launch.at.path
    variables = exported_by(configs, path)
    yield from under_variables(launch, variables)
    env, trace = launch.env.overlaid(variables), task_trace(configs, path)
    for task in configs.load(path, "toml")["tasks"]:
        if task.is_mapping:
            yield from follow_keyed(trace, task, env, launch.folder)
        else:
            yield from (found for line in task for found in follow_task(configs, line, env, launch.folder))
    yield from trace.finish()


def exported_by(configs: Configs, path: str) -> Env:
    variables = configs.peek(path, "toml")["env"].entries()
    return Env({name: filled(value["value"] or value, Env()) for name, value in variables.items()})

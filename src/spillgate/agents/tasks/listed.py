"""Commands that a config lists: package.json and its like, Task, pre-commit and Lefthook."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.scripts.keyed import follow_keyed, follow_task, task_trace

_PACKAGE_KEYS = (("scripts",), ("tasks",), ("husky", "hooks"), ("simple-git-hooks",), ("lint-staged",))


def destinations(launch: Launch) -> Iterator[Destination]:
    configs, path = launch.configs, launch.at.path
    if path.endswith(".json"):
        package = configs.load(path, "jsonc")
        for script in (script for keys in _PACKAGE_KEYS for entry in package[keys] for script in entry):
            yield from follow_task(configs, script, launch.env, launch.folder)
    else:
        trace, root = task_trace(configs, path), configs.load(path, "yaml")
        # In Task's short form, a task is just its commands.
        for script in (script for task in root["tasks"] if not task.is_mapping for script in task):
            yield from follow_task(configs, script, launch.env, launch.folder)
        yield from follow_keyed(trace, root, launch.env, launch.folder)
        yield from trace.finish()

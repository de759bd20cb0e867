"""CircleCI, Azure Pipelines and other YAML pipelines: their commands, and the variables around them."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.scripts.clearance import System
from spillgate.agents.scripts.keyed import follow_keyed
from spillgate.agents.scripts.trace import Trace
from spillgate.agents.variables import Env


def destinations(launch: Launch) -> Iterator[Destination]:
    configs, path = launch.configs, launch.at.path
    # The words by which Bitbucket, CircleCI and Azure ask for a machine of one's own.
    is_own = configs.mentions(path, r"self\.hosted|resource_class: *\S+/|pool:\s*(name:|(?!vmImage)\w)")
    trace = Trace(configs, "", System.OTHER_CI, frozenset(["HEAD"]), is_hosted=not is_own)
    yield from follow_keyed(trace, configs.load(path, "yaml"), Env(), "")
    yield from trace.finish()

"""Telling the CI files that may start an agent from the many that are not worth parsing."""

import re

from spillgate.agents.configs import Configs, join
from spillgate.agents.markers import CI_MARKER

_REFERENCE = r"(?<![\w./-])[\w./-]+\.(?:sh|bash|ya?ml)\b|(?<=[\s'\"])\./[\w./-]*"


def leads_to_agent(configs: Configs, path: str) -> bool:
    """Whether the file mentions an agent, or names a script, action or pipeline that does."""
    seen, pending = {path}, [path]
    while pending:
        current = pending.pop()
        if configs.mentions(current, CI_MARKER):
            return True
        names = {name.strip("/") for name in re.findall(_REFERENCE, configs.glance(current))}
        near = {join(folder, name) for name in names for folder in ("", current.rpartition("/")[0])}
        candidates = near | {join(name, file) for name in near for file in ("action.yml", "action.yaml")}
        pending += (candidates & configs.paths) - seen
        seen |= candidates
    return False

"""Telling the CI files that may start an agent from the many that are not worth parsing."""

import re

from spillgate.agents.markers import CI_MARKER
from spillgate.agents.workspace import Workspace, join

_REFERENCE = r"(?<![\w./-])[\w./-]+\.(?:sh|bash|ya?ml)\b|(?<=[\s'\"])\./[\w./-]*"


def leads_to_agent(workspace: Workspace, path: str) -> bool:
    """Whether the file mentions an agent, or names a script, action or pipeline that does."""
    seen, pending = {path}, [path]
    while pending:
        current = pending.pop()
        if workspace.mentions(current, CI_MARKER):
            return True
        names = {name.strip("/") for name in re.findall(_REFERENCE, workspace.glance(current))}
        near = {join(folder, name) for name in names for folder in ("", current.rpartition("/")[0])}
        candidates = near | {join(name, file) for name in near for file in ("action.yml", "action.yaml")}
        pending += (candidates & workspace.paths) - seen
        seen |= candidates
    return False

"""Telling the CI and task files that may start an agent from the many that are not worth parsing."""

import re

from spillgate.agents.configs import Configs, join
from spillgate.agents.markers import CI_MARKERS, COMMAND_MARKER, VARIABLE_MARKER
from spillgate.agents.models import model_apis_in

PROGRAM_ENDING = r"\.(py|[cm]?[jt]s|rb|go|php|ps1)"
_SCRIPTS = r"(?=[\w./])(?<![\w./])(?<!\w-)(?:[\w./-]+\.(?:sh|bash)\b|\.?[\w-]*(?:/\.?[\w-]+)+(?![\w./-]))"
_CI_PARTS = rf"(?=[\w./])(?<![\w./-])(?:[\w./-]+(?:\.ya?ml|{PROGRAM_ENDING})\b|\./(?![\w.]))"


def leads_to_agent(configs: Configs, path: str, *, in_ci: bool = True) -> bool:
    """Whether the file mentions an agent, or names a script, action or pipeline that does."""
    markers = (VARIABLE_MARKER, COMMAND_MARKER, *(CI_MARKERS if in_ci else ()))
    seen, pending = {path}, [path]
    while pending:
        current = pending.pop()
        if re.search(rf"{PROGRAM_ENDING}$", current):
            if model_apis_in(configs.glance(current)):
                return True
            continue
        if any(configs.mentions(current, marker) for marker in markers):
            return True
        references = re.finditer(f"{_CI_PARTS}|{_SCRIPTS}" if in_ci else _SCRIPTS, configs.glance(current))
        names = {reference[0].strip("/") for reference in references}
        near = {join(folder, name) for name in names for folder in ("", current.rpartition("/")[0])}
        actions = {join(name, file) for name in near if in_ci for file in ("action.yml", "action.yaml")}
        pending += filter(configs.may_be_code, sorted((near | actions) - seen))
        seen |= near | actions
    return False

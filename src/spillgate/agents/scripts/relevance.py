"""Telling the CI and task files that may start an agent from the many that are not worth parsing."""

import re

from spillgate.agents.configs import Configs, join
from spillgate.agents.markers import CI_MARKERS, COMMAND_MARKER, VARIABLE_MARKER
from spillgate.agents.models import model_apis_in, sends_changes

PROGRAM_ENDING = r"\.(py|[cm]?[jt]s|rb|go|php|ps1)"
_SCRIPTS = r"(?=[\w./])(?<![\w./])(?<!\w-)(?:[\w./-]+\.(?:sh|bash)\b|\.?[\w-]*(?:/\.?[\w-]+)+(?![\w./-]))"
_CI_PARTS = rf"(?=[\w./])(?<![\w./-])(?:[\w./-]+(?:\.ya?ml|{PROGRAM_ENDING})\b|\./(?![\w.]))"
_TASK_PARTS = rf"(?=[\w./])(?<![\w./-])[\w./-]+{PROGRAM_ENDING}\b"


def leads_to_agent(configs: Configs, path: str, *, in_ci: bool = True) -> bool:
    """Whether the file mentions an agent, or names a script, action or pipeline that does."""
    markers = (VARIABLE_MARKER, COMMAND_MARKER, *(CI_MARKERS if in_ci else ()))
    seen, pending = {path}, [path]
    while pending:
        current = pending.pop()
        text = configs.glance(current)
        if re.search(rf"{PROGRAM_ENDING}$", current):
            if (in_ci and model_apis_in(text)) or sends_changes(current, text):
                return True
            continue
        if any(configs.mentions(current, marker) for marker in markers) or sends_changes(current, text):
            return True
        references = re.finditer(f"{_CI_PARTS if in_ci else _TASK_PARTS}|{_SCRIPTS}", text)
        names = {re.sub(r"^/(\.\./)*", "", reference[0]).strip("/") for reference in references}
        near = {join(folder, name) for name in names for folder in ("", current.rpartition("/")[0])}
        actions = {join(name, file) for name in near if in_ci for file in ("action.yml", "action.yaml")}
        pending += filter(configs.may_be_code, sorted((near | actions) - seen))
        seen |= near | actions
    return False

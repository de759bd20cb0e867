"""Telling the CI and task files that may start an agent from the many that are not worth parsing."""

import re

from spillgate.agents.configs import Configs, join
from spillgate.agents.markers import CHANGE_WORDS, CI_MARKERS, COMMAND_MARKER, VARIABLE_MARKER

PROGRAM_ENDING = r"\.(py|[cm]?[jt]s|rb|go|php|ps1)"
_SCRIPTS = r"(?=[\w./])(?<![\w./])(?<!\w-)(?:[\w./-]+\.(?:sh|bash)\b|\.?[\w-]*(?:/\.?[\w-]+)+(?![\w./-]))"
_CI_PARTS = rf"(?=[\w./])(?<![\w./-])(?:[\w./-]+(?:\.ya?ml|{PROGRAM_ENDING})\b|\./(?![\w.]))"
_NO_SCRIPT = rf"({PROGRAM_ENDING}|\.ya?ml)$"
# A package.json names much code. Only what is named like a helper for commits is worth opening.
_HELPER = r"(?i)review|commit|hook|change|release|(?<![a-z])(ai|llm|gpt|pr)(?![a-z])"


def leads_to_agent(configs: Configs, path: str, *, in_ci: bool = True) -> bool:
    """Whether the file mentions an agent, or names a script, action or pipeline that does."""
    markers = (VARIABLE_MARKER, COMMAND_MARKER, *(CI_MARKERS if in_ci else ()))
    seen, pending = {path}, [path]
    while pending:
        current = pending.pop()
        text = configs.glance(current)
        is_program = bool(re.search(rf"{PROGRAM_ENDING}$", current))
        if _calls_a_model(current, text, in_ci and is_program):
            return True
        if is_program:
            continue
        if any(configs.mentions(current, marker) for marker in markers):
            return True
        references = re.finditer(f"{_CI_PARTS}|{_SCRIPTS}", text)
        names = {re.sub(r"^/(\.\./)*", "", reference[0]).strip("/") for reference in references}
        names = {
            name for name in names if in_ci or not re.search(_NO_SCRIPT, name) or re.search(_HELPER, name)
        }
        near = {join(folder, name) for name in names for folder in ("", current.rpartition("/")[0])}
        actions = {join(name, file) for name in near if in_ci for file in ("action.yml", "action.yaml")}
        pending += filter(configs.may_be_code, sorted((near | actions) - seen))
        seen |= near | actions
    return False


def _calls_a_model(path: str, text: str, any_call_counts: bool) -> bool:
    if "--model" in text and re.search(CHANGE_WORDS, text):
        return True
    if not (any_call_counts or "diff" in text or "DIFF" in text or re.search(_HELPER, path)):
        return False
    from spillgate.agents.models import model_apis_in, sends_changes

    return sends_changes(path, text) or (any_call_counts and bool(model_apis_in(text)))

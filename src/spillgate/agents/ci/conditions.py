"""GitHub's expressions: which spillgate decision must have been positive for one to hold."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from spillgate.agents.scripts.clearance import Cover

_MAX_NESTING = 30


class Signal(NamedTuple):
    """An output that has the value `positive` only after a positive decision."""

    positive: str
    cover: Cover
    checkouts: frozenset[str]
    """What was checked out when the decision was made."""


def expression(text: str) -> str:
    """In a normal form. Text beside `${{ }}` makes a string, which is always true, so that gives nothing."""
    inner = re.fullmatch(r"(?s)\$\{\{(.*)\}\}", text)
    text = inner[1] if inner else text
    return "" if "${{" in text else re.sub(r"\['([\w-]+)'\]", r".\1", re.sub(r"\s+", "", text.lower()))


def runs_after_failure(condition: str) -> bool:
    return bool(
        re.search(r"(always|cancelled|failure)\(\)|!success\(\)|success\(\)\|\||\|\|success", condition)
    )


def required(condition: str, signals: Mapping[str, Signal], depth: int = 0) -> Signal | None:
    """The decision without which `condition` is false."""
    if depth > _MAX_NESTING:
        return None
    for operator in ("||", "&&"):
        if len(operands := _split(condition, operator)) > 1:
            found = [required(operand, signals, depth + 1) for operand in operands]
            pick = min if operator == "||" else max
            return pick(found, key=lambda signal: signal.cover if signal else Cover.NOTHING)
    if condition.startswith("(") and condition.endswith(")"):
        return required(condition[1:-1], signals, depth + 1)
    if parsed := re.fullmatch(r"fromjson\(([\w.-]+)\)(?:==true)?", condition):
        condition = f"{parsed[1]}=='true'"
    left, _, right = condition.partition("==")
    for reference, value in ((left, right), (right, left)):
        if reference in signals and value == f"'{signals[reference].positive}'":
            return signals[reference]
    return None


def _split(text: str, operator: str) -> list[str]:
    """At each `operator` that is outside brackets and strings."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(r"'[^']*'|[()]|&&|\|\|", text):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0 and token[0] == operator:
            parts.append(text[start : token.start()])
            start = token.end()
    return [*parts, text[start:]]

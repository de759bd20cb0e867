"""Every problem of an invalid policy, each at its line. Valid policies never pay for this."""

from typing import NamedTuple

from spillgate.display import quoted
from spillgate.documents.json_file import parse_json
from spillgate.documents.node import Node
from spillgate.documents.shape import KeyPath, conform, dotted
from spillgate.errors import Unreadable
from spillgate.files import decode_text
from spillgate.policy.model import Policy
from spillgate.policy.validate import faults


class Problem(NamedTuple):
    line: int
    column: int
    rule: str
    message: str
    help: str


def unreadable_problem(error: Unreadable) -> Problem:
    return Problem(error.line, error.column, "policy-invalid", str(error), "The policy must be a JSON file.")


def diagnose(source: bytes) -> list[Problem]:
    try:
        root = parse_json(decode_text(source))
    except Unreadable as error:
        return [unreadable_problem(error)]
    problems = [
        Problem(key.line, key.column, "policy-invalid", f"repeated key {quoted(key.value)}", "Keep one.")
        for node in root.walk()
        for key in node.repeated
    ]
    data, mismatches = conform(root.plain(), Policy)
    problems += [_at(root, where, "policy-invalid", message, remedy) for where, message, remedy in mismatches]
    reported = {mismatch.where for mismatch in mismatches}
    for fault in faults(data) if isinstance(data, dict) else ():
        if fault.where not in reported:
            value = "" if fault.hide else f" {quoted(root.nearest(*fault.where).value)}"
            message = f"{dotted(fault.where)}{value} {fault.what}"
            problems.append(_at(root, fault.where, fault.rule, message, fault.help))
    return sorted(problems)


def position(root: Node, where: KeyPath) -> tuple[int, int]:
    node = root.nearest(*where)
    return (node.key or node).line, (node.key or node).column


def _at(root: Node, where: KeyPath, rule: str, message: str, remedy: str) -> Problem:
    return Problem(*position(root, where), rule, message, remedy)

"""The `agents` group of rules: every place to which the repository's agents send something."""

from collections import Counter
from collections.abc import Iterable, Iterator

from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.files import configs
from spillgate.agents.launch import Launch
from spillgate.agents.setting import Setting
from spillgate.agents.workspace import Workspace
from spillgate.checks.agent_rules import judge
from spillgate.checks.finding import Finding
from spillgate.display import masked, printable
from spillgate.policy.model import Policy
from spillgate.trees import Tree


def agent_findings(tree: Tree, policy: Policy) -> tuple[list[Finding], set[str]]:
    """The findings, and the paths that were read."""
    workspace = Workspace(tree, policy)
    return list(review(workspace)), {*workspace.texts, *workspace.unreadable}


def review(workspace: Workspace) -> dict[Finding, tuple[Edit, ...]]:
    """Each finding, with the edits that would settle it."""
    judged = list(_by_cause(_destinations(workspace), workspace.policy))
    # What is missing from a file cannot be told while the file cannot be read.
    judged = [(finding, edits) for finding, edits in judged if finding.path not in workspace.unreadable]
    judged += [(finding, ()) for finding in _unreadable(workspace)]
    seen: Counter[object] = Counter()
    numbered = {}
    for finding, edits in sorted(judged, key=lambda pair: pair[0][:4]):
        seen[cause := (finding.path, finding.rule, finding.host, finding.identity)] += 1
        numbered[finding._replace(identity=(finding.identity, seen[cause]))] = edits
    return numbered


def _destinations(workspace: Workspace) -> Iterator[Destination]:
    for reader, folder, path in configs(workspace.tree.paths):
        yield from Launch(workspace, Setting(path), folder, workspace.environ).destinations(reader)


def _by_cause(found: Iterable[Destination], policy: Policy) -> Iterable[tuple[Finding, tuple[Edit, ...]]]:
    """One finding for each place, or for each cause that a tool names. The main model speaks first."""
    causes: dict[object, tuple[Finding, tuple[Edit, ...]]] = {}
    for destination in sorted(found, key=lambda destination: destination.role is not Role.MAIN):
        if finding := judge(destination, policy):
            named = finding.identity == destination.cause != ()
            place = destination.cause if named else (finding.line, finding.column)
            key = (finding.path, finding.host, place, destination.tool if named else "")
            first, edits = causes.get(key, (finding, ()))
            causes[key] = first, edits if finding.rule == "remote-model" else edits + destination.edits
    return causes.values()


def _unreadable(workspace: Workspace) -> Iterator[Finding]:
    for path, error in workspace.unreadable.items():
        message = f"cannot tell where this agent config sends prompts: {printable(masked(str(error)))}"
        advice = "Correct the file. An agent that cannot read it falls back to its hosted default."
        yield Finding(path, error.line, error.column, "config-unreadable", message, advice)

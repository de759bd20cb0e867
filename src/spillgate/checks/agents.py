"""The `agents` group of rules: every place to which the repository's agents send something."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from spillgate.agents.configs import Configs
from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.survey import survey
from spillgate.checks.agent_rules import judge
from spillgate.checks.ci_rules import judge_step
from spillgate.checks.finding import Finding
from spillgate.display import masked, printable
from spillgate.policy.model import Policy
from spillgate.repo.trees import Tree

Judged = dict[Finding, tuple[Edit, ...]]


def agent_findings(tree: Tree, policy: Policy) -> tuple[list[Finding], set[str]]:
    """The findings, and the paths that were read."""
    configs = Configs(tree, policy)
    return list(judge_all(configs, survey(configs))), {*configs.texts, *configs.unreadable}


def judge_all(configs: Configs, found: Iterable[Destination]) -> Judged:
    """One finding for each cause, with the edits that would settle it."""
    causes: dict[Hashable, tuple[Finding, tuple[Edit, ...]]] = {}
    for destination in _without_spare_variables(list(found)):
        for finding in _findings(destination, configs.policy):
            cause = _cause(finding, destination)
            first, edits = causes.get(cause, (finding, ()))
            causes[cause] = first, edits + (destination.edits if _is_fixable(finding) else ())
    # What is missing from a file cannot be told while the file cannot be read.
    judged = [
        _sparing_ci(configs, finding, edits)
        for finding, edits in causes.values()
        if finding.path not in configs.unreadable or finding.rule != "remote-default"
    ]
    return _numbered(judged + [(finding, ()) for finding in _unreadable(configs)])


def _is_fixable(finding: Finding) -> bool:
    """A host with no dot is likely a container's name, and the router is no stand-in for it there."""
    is_a_service = finding.rule == "remote-endpoint" and not set(".:") & set(finding.host or ".")
    return finding.rule not in ("remote-model", "endpoint-unresolved") and not is_a_service


def _sparing_ci(
    configs: Configs, finding: Finding, edits: tuple[Edit, ...]
) -> tuple[Finding, tuple[Edit, ...]]:
    if configs.read_without_router.isdisjoint(edit.setting.path for edit in edits):
        return finding, edits
    first = "A CI job that has no router reads this file too, so settle that job first."
    return finding._replace(help=f"{first} {finding.help}"), ()


def _without_spare_variables(found: list[Destination]) -> list[Destination]:
    """A CI variable is judged once: with the agent that reads it, or else under its best clearance.

    Main models come first, since the first destination of a cause gives the finding its words.
    """
    loose = {id(each): each for each in found if each.clearance and not each.clearance.step}
    kept = [each for each in found if id(each) not in loose]
    places = {(each.url.path, each.url.line) for each in kept if each.clearance}
    for variable in sorted(loose.values(), key=lambda each: not (each.clearance and each.clearance.clears)):
        if (place := (variable.at.path, variable.at.line)) not in places:
            places.add(place)
            kept.append(variable)
    return sorted(kept, key=lambda each: each.role is not Role.MAIN)


def _findings(found: Destination, policy: Policy) -> list[Finding]:
    if found.clearance:
        return judge_step(found, found.clearance, policy)
    finding = judge(found, policy)
    return [finding] if finding else []


def _cause(finding: Finding, found: Destination) -> Hashable:
    if found.clearance and finding.rule == "ungated-agent":
        step = found.clearance.step
        return finding.rule, step.path, step.line, step.column
    if found.cause and finding.identity == found.cause:
        return finding.path, finding.host, found.tool, found.cause
    return finding.path, finding.host, finding.line, finding.column


def _numbered(judged: list[tuple[Finding, tuple[Edit, ...]]]) -> Judged:
    """Makes identities differ where a file has several findings that look alike."""
    seen: Counter[Hashable] = Counter()
    numbered = {}
    for finding, edits in sorted(judged, key=lambda pair: pair[0][:4]):
        seen[kind := (finding.path, finding.rule, finding.host, finding.identity)] += 1
        numbered[finding._replace(identity=(finding.identity, seen[kind]))] = edits
    return numbered


def _unreadable(configs: Configs) -> Iterator[Finding]:
    for path, error in configs.unreadable.items():
        message = f"cannot tell where this agent config sends prompts: {printable(masked(str(error)))}"
        advice = "Correct the file. An agent that cannot read it falls back to its hosted default."
        yield Finding(path, error.line, error.column, "config-unreadable", message, advice)

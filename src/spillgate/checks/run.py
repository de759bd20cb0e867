"""Running the groups of rules over a scope."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress

from spillgate.agents.files import may_affect_agents
from spillgate.checks.finding import Finding
from spillgate.checks.policy import CheckedPolicy, policy_findings
from spillgate.checks.report import Report
from spillgate.checks.review_rules import CheckedReview
from spillgate.checks.rules import GROUPS, RULES
from spillgate.checks.scope import Scope
from spillgate.checks.suppress import Suppressions
from spillgate.checks.whole_file_entries import exempts_whole_file
from spillgate.display import quoted
from spillgate.errors import SpillgateError, Unreadable
from spillgate.policy.load import PolicyFile
from spillgate.policy.model import NO_POLICY, Policy
from spillgate.repo.trees import Tree, WorkingTree


def run_checks(scope: Scope, file: PolicyFile, groups: Collection[str] = GROUPS) -> Report:
    """Without a policy the defaults apply. An invalid one is reported alone, since all else rests on it."""
    checked = CheckedPolicy(file, scope.tree)
    read = set() if checked.source is None else {file.name}
    if any(problem.rule != "policy-missing" for problem in checked.problems):
        return Report(checked.problems, len(read))
    _require_files(scope)
    policy = checked.policy or NO_POLICY
    # In a change, old findings do not fail anyway, so an entry for a whole file could only hide a new one.
    is_whole = scope.changes is None
    suppressions = Suppressions(
        [entry for entry in policy.allow if is_whole or not exempts_whole_file(entry)]
    )
    review = CheckedReview(scope)
    findings = list(checked.problems)
    older = 0
    if "policy" in groups:
        findings += policy_findings(checked, policy, scope)
        findings += review.policy_findings(policy)
    if "secrets" in groups:
        from spillgate.checks.secrets import SecretsCheck

        secrets = SecretsCheck(scope, policy, suppressions, review)
        findings += secrets.findings()
        read |= secrets.read
        older += secrets.older
    if "policy" in groups or "secrets" in groups:
        findings += review.problems(any(finding.rule == "secret-committed" for finding in findings))
    if "agents" in groups and _needs_agent_rules(scope, file):
        current, configs = _agent_findings(scope.tree, policy, suppressions)
        current = [finding for finding in current if scope.covers(finding.path)]
        new = _brought_in(current, scope, file)
        findings += new
        read |= configs
        older += len(current) - len(new)
    findings = [finding for finding in findings if not suppressions.silences(finding)]
    if is_whole:
        findings += (finding for finding in suppressions.inline_findings() if scope.covers(finding.path))
        if not scope.paths:
            findings += _unused_entries(checked, suppressions, scope.tree, groups)
    # One place can hold two values, as when a URL is read both with and without its escapes.
    by_text = {finding[:6]: finding for finding in findings}
    return Report([by_text[text] for text in sorted(by_text)], len(read), older, checked.policy)


def _require_files(scope: Scope) -> None:
    """A folder with no file to check must not pass as clean."""
    folders = [path for path in scope.paths if (scope.repo.root / path).is_dir()]
    if len(folders) == len(scope.paths) > 0 and not any(map(scope.covers, scope.tree.paths)):
        raise SpillgateError(f"there is nothing to check: {quoted(folders[0])} is empty, or git ignores it")


def _needs_agent_rules(scope: Scope, file: PolicyFile) -> bool:
    # Against a base, untracked configs count too, and the diff does not list them.
    if scope.changes is None or isinstance(scope.tree, WorkingTree):
        return True
    touched = {path for change in scope.changes for path in (change.path, change.old_path) if path}
    return file.name in touched or may_affect_agents(touched, scope.tree)


def _agent_findings(tree: Tree, policy: Policy, suppressions: Suppressions) -> tuple[list[Finding], set[str]]:
    from spillgate.checks.agents import agent_findings

    findings, read = agent_findings(tree, policy)
    for path in read:
        with suppress(Unreadable):
            suppressions.note(path, tree.read(path))
    return [finding for finding in findings if not suppressions.silences(finding)], read


def _brought_in(findings: list[Finding], scope: Scope, file: PolicyFile) -> list[Finding]:
    """The findings that no earlier tree had, under the policy that it had."""
    renamed = {change.old_path: change.path for change in scope.changes or ()}
    old: Counter[object] = Counter()
    for tree in scope.before if findings else ():
        policy = CheckedPolicy(file, tree).policy or NO_POLICY
        earlier, _ = _agent_findings(tree, policy, Suppressions(policy.allow))
        old |= Counter((f.rule, renamed.get(f.path, f.path), f.host, f.identity) for f in earlier)
    new = []
    for finding in findings:
        cause = finding.rule, finding.path, finding.host, finding.identity
        old[cause] -= 1
        if old[cause] < 0:
            new.append(finding)
    return new


def _unused_entries(
    checked: CheckedPolicy, suppressions: Suppressions, tree: Tree, groups: Collection[str]
) -> Iterator[Finding]:
    # This rule fires only while a file is being added, so its entries are in use if they have files.
    suppressions.count_as_used("protected-committed", tree.paths)
    for index, entry in enumerate((checked.policy or NO_POLICY).allow):
        is_reported = exempts_whole_file(entry)
        if RULES[entry.rule].group in groups and not suppressions.is_used(entry) and not is_reported:
            message = f"this entry allows {entry.rule} in {quoted(entry.path)}, and there is no such finding"
            yield checked.finding(("allow", index), "allow-unused", message, "Remove the entry.")

"""The policy rules."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from spillgate.checks.codeowners import is_owned
from spillgate.checks.finding import Finding
from spillgate.checks.scope import Scope
from spillgate.checks.whole_file_entries import exempts_whole_file
from spillgate.display import counted, printable, quoted
from spillgate.documents.shape import KeyPath
from spillgate.errors import Missing, SpillgateError, Unreadable
from spillgate.files import decode_text, read_regular
from spillgate.policy.load import PolicyFile, PolicyInvalid, parse_policy
from spillgate.policy.model import Policy
from spillgate.repo.trees import Tree

if TYPE_CHECKING:
    from spillgate.documents.node import Node


class CheckedPolicy:
    """The policy as a tree holds it. Without a valid one, `policy` is None and `problems` says why."""

    def __init__(self, file: PolicyFile, tree: Tree) -> None:
        self.file = file
        self.policy: Policy | None = None
        self.problems: list[Finding] = []
        self.source: bytes | None = None
        name = file.name
        try:
            self.source = tree.read(name) if file.inside else read_regular(file.path)
            self.policy = parse_policy(self.source, name)
        except Missing:
            on_disk = os.path.isfile(file.path)
            message = "the policy is not in git" if on_disk else "there is no policy"
            remedy = f"Run `git add {printable(name)}`." if on_disk else "Create one with `spillgate init`."
            self.problems = [Finding(name, 1, 1, "policy-missing", message, remedy)]
        except Unreadable as error:
            remedy = "The policy must be a JSON file."
            self.problems = [Finding(name, 1, 1, "policy-invalid", f"cannot be read: {error}", remedy)]
        except PolicyInvalid as error:
            self.problems = [Finding(name, *problem) for problem in error.problems]

    def finding(self, where: KeyPath, rule: str, message: str, remedy: str) -> Finding:
        from spillgate.policy.diagnose import position

        return Finding(self.file.name, *position(self._document, where), rule, message, remedy)

    @cached_property
    def _document(self) -> "Node":
        from spillgate.documents.json_file import parse_json

        return parse_json(decode_text(self.source or b""))


def policy_findings(checked: CheckedPolicy, policy: Policy, scope: Scope) -> Iterator[Finding]:
    for where, message, remedy in _suspects(policy):
        yield checked.finding(where, "policy-suspect", message, remedy)
    if whole := [index for index, entry in enumerate(policy.allow) if exempts_whole_file(entry)]:
        message = (
            f"an earlier `init` exempted {counted(len(whole), 'file')} as a whole, so new secrets pass there"
        )
        remedy = "Run `spillgate check --fix`, which records the present values in place of these entries."
        yield checked.finding(("allow", whole[0]), "allow-whole-file", message, remedy)
    if not checked.file.inside:
        return
    name = checked.file.name
    if policy.remote and not is_owned(scope.tree, name):
        message = "the policy declares a remote, and no CODEOWNERS rule covers it"
        remedy = (
            f"Add `/{printable(name)} @your-org/security` to .github/CODEOWNERS, and require owners' review."
        )
        yield checked.finding(("remote",), "policy-unowned", message, remedy)
    if scope.against_base:
        from spillgate.policy.compare import loosenings

        old = None
        with suppress(SpillgateError):
            old = parse_policy(scope.before[0].read(name))
        for where, message in loosenings(old, policy):
            remedy = "Have the policy's owners review this. It takes effect once it is merged."
            yield checked.finding(where, "policy-loosened", message, remedy)


def _suspects(policy: Policy) -> Iterator[tuple[KeyPath, str, str]]:
    for name, surface in policy.surfaces.items():
        least_ms = surface.generation_ms + surface.postwork_ms
        if surface.deadline_ms is not None and least_ms > surface.deadline_ms:
            message = (
                f"surface {quoted(name)} can never meet its deadline of {surface.deadline_ms} ms: "
                f"generation and postwork alone take {least_ms} ms"
            )
            yield ("surfaces", name, "deadline_ms"), message, "Raise deadline_ms or lower the estimates."
    if not policy.fail_closed_on_path_delay:
        message = "fail_closed_on_path_delay is off, so a tool loop offloads even when that makes it late"
        yield ("fail_closed_on_path_delay",), message, "Set it to true, or remove it."
    if f"{policy.local.url}/".startswith(f"{policy.router}/"):
        yield ("local", "url"), "local.url is the router itself", "Point it at the model runtime."

"""What `check --fix` changes: agents are pointed at the router, and missing globs are added."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial, reduce

from spillgate.agents.configs import UNNAMED_MODEL, Configs
from spillgate.agents.destination import Edit
from spillgate.agents.survey import survey
from spillgate.checks.agents import Judged, judge_all
from spillgate.checks.finding import Finding
from spillgate.documents.edit import set_value
from spillgate.errors import Unreadable
from spillgate.policy.model import Policy
from spillgate.repo.trees import Tree

_BYTE_ORDERS = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


def plan_fixes(
    tree: Tree, policy: Policy, policy_name: str | None, findings: list[Finding]
) -> dict[str, bytes]:
    """The new bytes of each file to change."""
    configs, wanted = Configs(tree, policy), set(findings)
    judged = judge_all(configs, survey(configs))
    texts, _ = redirect(configs, {finding: edits for finding, edits in judged.items() if finding in wanted})
    for edit in _new_globs(configs, policy_name, findings):
        texts = _apply(configs, texts, edit)
    return {
        path: encoded_like(tree.read(path), text)
        for path, text in texts.items()
        if text != configs.text(path)
    }


def redirect(configs: Configs, judged: Judged) -> tuple[dict[str, str], set[Finding]]:
    """The edited files, and the findings that they fix. Each is fixed in full or left alone."""
    texts: dict[str, str] = {}
    fixed = set()
    # A router with no runtime behind it would refuse every request.
    for finding, edits in judged.items() if configs.policy.local.url else ():
        if edits and UNNAMED_MODEL not in json.dumps([edit.value for edit in edits]):
            with suppress(Unreadable):
                texts = reduce(partial(_apply, configs), edits, texts)
                fixed.add(finding)
    return texts, fixed


def _new_globs(configs: Configs, policy_name: str | None, findings: list[Finding]) -> Iterator[Edit]:
    gaps = dict.fromkeys(str(finding.identity) for finding in findings if finding.rule == "glob-gap")
    if policy_name and gaps:
        # A policy that git ignores is in no tree's list, and is left alone.
        globs = configs.load(policy_name, "json")["secret_globs"]
        listed = globs.texts()
        for index, glob in enumerate(
            (glob for glob in gaps if globs.exists and glob not in listed), len(listed)
        ):
            yield Edit(globs[index], glob)


def _apply(configs: Configs, texts: dict[str, str], edit: Edit) -> dict[str, str]:
    path, keys, prefix = edit.setting.path, edit.setting.keys, edit.setting.prefix
    # A file that is not in the tree may still be on disk, ignored by git, and must not be replaced.
    if path not in configs.texts or path not in configs.syntaxes or not keys:
        raise Unreadable("not a place in a file of the repository")
    value = f"{prefix}{edit.value}" if prefix else edit.value
    return texts | {path: set_value(texts.get(path, configs.text(path)), configs.syntaxes[path], keys, value)}


def encoded_like(original: bytes, text: str) -> bytes:
    marked = next((name for name in _BYTE_ORDERS if original.startswith("\ufeff".encode(name))), None)
    return f"\ufeff{text}".encode(marked) if marked else text.encode(json.detect_encoding(original))

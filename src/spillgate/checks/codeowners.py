"""Whether CODEOWNERS gives a file an owner."""

import re

from spillgate.errors import Missing, Unreadable
from spillgate.files import decode_text
from spillgate.policy.globs import Allowlist
from spillgate.repo.trees import Tree

_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_MAX_BYTES = 3_000_000


def is_owned(tree: Tree, path: str) -> bool:
    """Only the first file found counts, and in it the last line that matches."""
    for place in _PLACES:
        try:
            return _has_owner(decode_text(tree.read(place, _MAX_BYTES)), path)
        except Missing:
            continue
        except Unreadable:
            break
    return False


def _has_owner(codeowners: str, path: str) -> bool:
    owned = section_has_owner = False
    for line in codeowners.splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        # GitLab's sections name default owners.
        if re.match(r"\^?\[[^\]]+\](\[\d+\])?(\s|$)", line):
            section_has_owner = "@" in line
            continue
        pattern, *owners = re.split(r"(?<!\\)\s+", line)
        if all("@" in owner for owner in owners) and _matches(pattern, path):
            owned = bool(owners) or section_has_owner
    return owned


def _matches(pattern: str, path: str) -> bool:
    if not pattern or pattern.startswith("!") or "[" in pattern:
        return False
    # Unlike in gitignore, docs/* stops at the folder's direct children.
    if pattern.endswith("/*") and "**" not in pattern and path.count("/") != pattern.lstrip("/").count("/"):
        return False
    return Allowlist([pattern]).admits(path)

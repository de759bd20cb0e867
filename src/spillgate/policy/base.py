"""The commit that a pull request is to be merged into, as CI describes it."""

import json
import os
import re
from typing import Any

from spillgate.display import quoted
from spillgate.errors import SpillgateError, Unreadable
from spillgate.files import read_regular
from spillgate.repo.git import GitError, Repo

_MAX_EVENT_BYTES = 30_000_000


def pull_request_base(repo: Repo) -> str | None:
    """None outside a pull request. A base that the clone lacks is fetched; failing that is an error."""
    wanted = _github_base(repo) or _gitlab_base()
    if wanted is None:
        return None
    commit = _resolve(repo, wanted) if repo.is_git else None
    if commit is None:
        raise SpillgateError(
            f"cannot read the pull request's base {quoted(wanted[:12] if _is_id(wanted) else wanted)}, "
            "whose policy is the one that counts; check out with `fetch-depth: 2`"
        )
    return commit


def _github_base(repo: Repo) -> str | None:
    name, head = os.environ.get("GITHUB_EVENT_NAME", ""), os.environ.get("GITHUB_SHA")
    branch = os.environ.get("GITHUB_BASE_REF")
    if name == "pull_request" and head and repo.is_git and repo.commit("HEAD") == head:
        # GitHub's trial merge. `cat-file` shows its parents even in a shallow clone.
        headers = repo.git("cat-file", "commit", head).partition(b"\n\n")[0].decode(errors="replace")
        parents: list[str] = re.findall(r"(?m)^parent (\w+)$", headers)
        if len(parents) == 2 and parents[1] == _event().get("pull_request", {}).get("head", {}).get("sha"):
            return parents[0]
    if name == "merge_group":
        return str(_event().get("merge_group", {}).get("base_sha"))
    if branch or name.startswith("pull_request"):
        base = _event().get("pull_request", {}).get("base", {})
        return str(base.get("sha") or branch or base.get("ref"))
    # These run the default branch's workflow, and often check out a pull request by hand.
    if name == "workflow_run" or (name == "issue_comment" and "pull_request" in _event().get("issue", {})):
        return str(head)
    return None


def _event() -> dict[str, Any]:
    path = os.environ.get("GITHUB_EVENT_PATH")
    try:
        return dict(json.loads(read_regular(path, _MAX_EVENT_BYTES))) if path else {}
    except (Unreadable, ValueError, TypeError):
        raise SpillgateError("cannot read the event at GITHUB_EVENT_PATH, which names the base") from None


def _gitlab_base() -> str | None:
    # Not the diff base: that is where the branch started, and the policy may have tightened since.
    names = ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    return next(filter(None, map(os.environ.get, names)), None)


def _resolve(repo: Repo, wanted: str) -> str | None:
    is_id = _is_id(wanted)
    if found := repo.commit(wanted if is_id else f"refs/remotes/origin/{wanted}"):
        return found
    if b"origin" not in repo.git("remote").split():
        return repo.commit(f"refs/heads/{wanted}")
    depth = ["--depth=1"] if repo.is_shallow() else []
    try:
        repo.git(
            "fetch", "--quiet", "--no-tags", *depth, "origin", wanted if is_id else f"refs/heads/{wanted}"
        )
    except GitError:
        return None
    return repo.commit(wanted if is_id else "FETCH_HEAD")


def _is_id(name: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name))

"""The commits whose policies count in CI: a pull request's base, and the tip of the default branch."""

import json
import os
import re
from typing import Any, NamedTuple

from spillgate.display import quoted
from spillgate.errors import SpillgateError, Unreadable
from spillgate.files import read_regular
from spillgate.repo.git import GitError, Repo

_MAX_EVENT_BYTES = 30_000_000


class CiCommits(NamedTuple):
    base: str | None
    """The commit whose policy governs a pull request."""
    others: tuple[str, ...]
    """Commits whose policies can only call more things secret."""


class _Base(NamedTuple):
    wanted: str
    """A commit id or a branch name."""
    tip_of: str | None = None
    """The branch whose newest commit this is known to be."""


def pull_request_base(repo: Repo) -> str | None:
    """None outside a pull request. A base that the clone lacks is fetched; failing that is an error."""
    return _base_commit(repo, _base(repo))


def ci_commits(repo: Repo) -> CiCommits:
    base = _base(repo)
    target = _base_commit(repo, base)
    name = _event().get("repository", {}).get("default_branch") or os.environ.get("CI_DEFAULT_BRANCH")
    if os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target" and (tip := os.environ.get("GITHUB_SHA")):
        # GitHub runs the default branch's workflow with its keys, whichever branch the author targets
        # (docs.github.com, "Events that trigger workflows").
        return CiCommits(_base_commit(repo, _Base(tip)), (target,) if target else ())
    if not name or not repo.is_git or (base and base.tip_of == name):
        return CiCommits(target, ())
    default = _default_branch_commit(repo, name)
    return CiCommits(target, (default,) if default else ())


def _base(repo: Repo) -> _Base | None:
    return _github_base(repo) or _gitlab_base()


def _github_base(repo: Repo) -> _Base | None:
    name, head = os.environ.get("GITHUB_EVENT_NAME", ""), os.environ.get("GITHUB_SHA")
    branch = os.environ.get("GITHUB_BASE_REF")
    if name == "pull_request" and head and repo.is_git and repo.commit("HEAD") == head:
        # GitHub's trial merge. `cat-file` shows its parents even in a shallow clone.
        headers = repo.git("cat-file", "commit", head).partition(b"\n\n")[0].decode(errors="replace")
        parents: list[str] = re.findall(r"(?m)^parent (\w+)$", headers)
        if len(parents) == 2 and parents[1] == _event().get("pull_request", {}).get("head", {}).get("sha"):
            return _Base(parents[0], branch)
    if name == "merge_group":
        group = _event().get("merge_group", {})
        return _Base(str(group.get("base_sha")), group.get("base_ref", "").removeprefix("refs/heads/"))
    if branch or name.startswith("pull_request"):
        base = _event().get("pull_request", {}).get("base", {})
        return _Base(str(base.get("sha") or branch or base.get("ref")))
    # These run the default branch's workflow, and often check out a pull request by hand.
    if name == "workflow_run" or (name == "issue_comment" and "pull_request" in _event().get("issue", {})):
        return _Base(str(head), _event().get("repository", {}).get("default_branch"))
    return None


def _gitlab_base() -> _Base | None:
    # Not the diff base: that is where the branch started, and the policy may have tightened since.
    branch = os.environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    wanted = os.environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or branch
    return _Base(wanted, branch) if wanted else None


def _event() -> dict[str, Any]:
    path = os.environ.get("GITHUB_EVENT_PATH")
    try:
        return dict(json.loads(read_regular(path, _MAX_EVENT_BYTES))) if path else {}
    except (Unreadable, ValueError, TypeError):
        raise SpillgateError("cannot read the event at GITHUB_EVENT_PATH, which names the base") from None


def _base_commit(repo: Repo, base: _Base | None) -> str | None:
    if base is None:
        return None
    wanted, commit = base.wanted, None
    if repo.is_git and _is_id(wanted):
        commit = repo.commit(wanted) or _fetch(repo, wanted)
    elif repo.is_git:
        commit = _branch_tip(repo, wanted, f"refs/heads/{wanted}")
    if commit is None:
        raise _unavailable(f"the pull request's base {quoted(wanted[:12] if _is_id(wanted) else wanted)}")
    return commit


def _default_branch_commit(repo: Repo, name: str) -> str | None:
    """None if the clone has neither an origin nor a branch of that name."""
    environ = os.environ
    runs_on_it = environ.get("GITHUB_REF") == f"refs/heads/{name}" or environ.get("CI_COMMIT_BRANCH") == name
    tip = environ.get("GITHUB_SHA") or environ.get("CI_COMMIT_SHA")
    # HEAD, because the job may have checked out another repository, whose default branch has another name.
    commit = (runs_on_it and tip and repo.commit(tip)) or _branch_tip(repo, name, "HEAD")
    if commit is None and _has_origin(repo):
        raise _unavailable(f"the default branch {quoted(name)}")
    return commit


def _branch_tip(repo: Repo, name: str, ref_at_origin: str) -> str | None:
    """Asked of origin, because a runner that reuses its clone keeps branches from earlier jobs."""
    if not _has_origin(repo):
        return repo.commit(f"refs/heads/{name}")
    if fetched := _fetch(repo, ref_at_origin):
        return fetched
    # With `fetch-depth: 0`, actions/checkout has just fetched every branch (its README).
    is_fresh = "GITHUB_EVENT_NAME" in os.environ and not repo.is_shallow()
    return repo.commit(f"refs/remotes/origin/{name}") if is_fresh else None


def _fetch(repo: Repo, wanted: str) -> str | None:
    depth = ["--depth=1"] if repo.is_shallow() else []
    try:
        repo.git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *depth, "origin", wanted)
    except GitError:
        return None
    return repo.commit("FETCH_HEAD")


def _has_origin(repo: Repo) -> bool:
    return b"origin" in repo.git("remote").split()


def _is_id(name: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name))


def _unavailable(what: str) -> SpillgateError:
    on_github = "GITHUB_EVENT_NAME" in os.environ
    remedy = "check out with `fetch-depth: 0`" if on_github else "let the job run `git fetch origin`"
    return SpillgateError(f"cannot fetch {what}, whose policy counts here; {remedy}")

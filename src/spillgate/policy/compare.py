"""What one policy lets out that another does not, in plain words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from spillgate.display import quoted
from spillgate.documents.shape import KeyPath
from spillgate.policy.model import NO_POLICY, Policy, Remote, Surface

_READINESS_TO_LEAVE = ("offline", "interactive", "tool-loop", "batch")


class Loosening(NamedTuple):
    where: KeyPath
    message: str


def loosenings(old: Policy | None, new: Policy) -> Iterator[Loosening]:
    """Against no policy at all, only the exceptions that `new` makes are listed."""
    if old is None:
        exceptions = ("known_fakes", "allow_emails", "local_hosts", "allow", "sandbox")
        empty = {name: getattr(NO_POLICY, name) for name in exceptions}
        old = replace(new, remote=None, **empty)
    yield from _secrets(old, new)
    yield from _exceptions(old, new)
    yield from _remote(old.remote, new.remote)
    for name, surface in new.surfaces.items():
        yield from _surface(name, old.surfaces.get(name), surface)
    yield from _budgets(old, new)


def _added(old: Sequence[object], new: Sequence[str]) -> list[tuple[int, str]]:
    known = set(old)
    return [(index, item) for index, item in enumerate(new) if item not in known]


def _reordered(old: Sequence[str], new: Sequence[str]) -> bool:
    """Order matters only where there is a `!` glob."""
    kept = set(old) & set(new)
    moved = [glob for glob in old if glob in kept] != [glob for glob in new if glob in kept]
    return moved and any(glob.startswith("!") for glob in new)


def _secrets(old: Policy, new: Policy) -> Iterator[Loosening]:
    for _, glob in _added(new.secret_globs, old.secret_globs):
        if not glob.startswith("!"):
            yield Loosening(("secret_globs",), f"the secret glob {quoted(glob)} is removed")
    for index, glob in _added(old.secret_globs, new.secret_globs):
        if glob.startswith("!"):
            yield Loosening(("secret_globs", index), f"{quoted(glob)} takes files out of the secret files")
    if _reordered(old.secret_globs, new.secret_globs):
        yield Loosening(("secret_globs",), "secret_globs is reordered, so a ! glob may take out more files")
    for name, pattern in old.secret_patterns.items():
        if pattern not in new.secret_patterns.values():
            fate = "changed" if name in new.secret_patterns else "removed"
            yield Loosening(("secret_patterns", name), f"the secret pattern {quoted(name)} is {fate}")


def _exceptions(old: Policy, new: Policy) -> Iterator[Loosening]:
    for index, _ in _added(old.known_fakes, new.known_fakes):
        yield Loosening(("known_fakes", index), "a value is added to known_fakes, so it may leave")
    for index, glob in _added(old.allow_emails, new.allow_emails):
        domain = quoted(glob.rpartition("@")[2])
        yield Loosening(("allow_emails", index), f"allow_emails lets more addresses at {domain} leave")
    for index, host in _added(old.local_hosts, new.local_hosts):
        yield Loosening(
            ("local_hosts", index), f"{quoted(host)} now counts as a local host, and may get secrets"
        )
    for index, path in _added(old.sandbox.read, new.sandbox.read):
        yield Loosening(("sandbox", "read", index), f"a sandboxed command may now read {quoted(path)}")
    for index, name in _added(old.sandbox.env, new.sandbox.env):
        yield Loosening(
            ("sandbox", "env", index), f"a sandboxed command now gets the variable {quoted(name)}"
        )
    allowed = {(entry.rule, entry.path, entry.host) for entry in old.allow}
    for index, entry in enumerate(new.allow):
        if allowed.isdisjoint({(entry.rule, entry.path, entry.host), (entry.rule, entry.path, None)}):
            yield Loosening(
                ("allow", index), f"a new allow entry silences {entry.rule} in {quoted(entry.path)}"
            )


def _remote(old: Remote | None, new: Remote | None) -> Iterator[Loosening]:
    if new is None:
        return
    if old is None:
        yield Loosening(("remote", "url"), f"a remote is added: work may now leave for {quoted(new.url)}")
        old = replace(new, paths=(), tools=())
    if new.url != old.url:
        yield Loosening(("remote", "url"), f"the remote moves from {quoted(old.url)} to {quoted(new.url)}")
    if new.probe_url not in (old.probe_url, None):
        yield Loosening(("remote", "probe_url"), f"the remote's probe now goes to {quoted(new.probe_url)}")
    if old.is_narrow:
        for index, glob in _added(old.paths, new.paths):
            if not glob.startswith("!"):
                yield Loosening(("remote", "paths", index), f"files that match {quoted(glob)} may now leave")
        for _, glob in _added(new.paths, old.paths):
            if glob.startswith("!"):
                yield Loosening(("remote", "paths"), f"{quoted(glob)} no longer holds files back")
        if _reordered(old.paths, new.paths):
            yield Loosening(("remote", "paths"), "remote.paths is reordered, so a ! glob may hold back less")
    for index, tool in _added(old.tools, new.tools):
        yield Loosening(("remote", "tools", index), f"the tool {quoted(tool)} may now run on the remote side")
    if new.max_bytes > old.max_bytes:
        yield _moved(("remote", "max_bytes"), old.max_bytes, new.max_bytes, "larger payloads may leave")
    if old.daily_tokens and (new.daily_tokens is None or new.daily_tokens > old.daily_tokens):
        yield _moved(
            ("remote", "daily_tokens"), old.daily_tokens, new.daily_tokens, "more may leave each day"
        )


def _surface(name: str, old: Surface | None, new: Surface) -> Iterator[Loosening]:
    where = ("surfaces", name)
    if old is None:
        if new.job_class != "offline":
            yield Loosening(where, f"the new {new.job_class} surface {quoted(name)} may offload")
        return
    if _READINESS_TO_LEAVE.index(new.job_class) > _READINESS_TO_LEAVE.index(old.job_class):
        yield _moved((*where, "class"), old.job_class, new.job_class, "its work leaves more readily")
    if old.job_class == new.job_class == "tool-loop":
        for key, towards_offloading in (("deadline_ms", 1), ("generation_ms", -1), ("postwork_ms", -1)):
            before, after = getattr(old, key), getattr(new, key)
            if (after - before) * towards_offloading > 0:
                yield _moved((*where, key), before, after, "a slower remote is good enough")


def _budgets(old: Policy, new: Policy) -> Iterator[Loosening]:
    if new.wait_budget_ms < old.wait_budget_ms:
        yield _moved(("wait_budget_ms",), old.wait_budget_ms, new.wait_budget_ms, "a shorter queue overflows")
    if new.local.ms_per_job > old.local.ms_per_job:
        yield _moved(
            ("local", "ms_per_job"), old.local.ms_per_job, new.local.ms_per_job, "a shorter queue overflows"
        )
    before, after = old.local.context_tokens, new.local.context_tokens
    if after and (before is None or after < before):
        yield _moved(("local", "context_tokens"), before, after, "shorter requests may overflow")
    if new.ledger_days < old.ledger_days:
        yield _moved(("ledger_days",), old.ledger_days, new.ledger_days, "the record of what left is shorter")
    if new.awake_budget_s < old.awake_budget_s:
        yield _moved(("awake_budget_s",), old.awake_budget_s, new.awake_budget_s, "shorter jobs leave")
    if old.fail_closed_on_path_delay and not new.fail_closed_on_path_delay:
        yield _moved(
            ("fail_closed_on_path_delay",), True, False, "a tool loop leaves even when it will be late"
        )
    if new.offline_policy == "local_queue" != old.offline_policy:
        yield _moved(("offline_policy",), old.offline_policy, new.offline_policy, "jobs wait for the remote")
    if new.router_url and not old.router_url:
        yield Loosening(("router_url",), "router_url is set, so `spillgate serve` may offload")
    if old.has_local and not new.has_local:
        yield Loosening(("local",), "the local runtime is removed, so batch jobs always leave")
    elif new.local.status_url not in (old.local.status_url, None):
        yield Loosening(
            ("local", "status_url"), f"{quoted(new.local.status_url)} now says when work overflows"
        )


def _moved(where: KeyPath, before: object, after: object, effect: str) -> Loosening:
    key = quoted(".".join(map(str, where)))[1:-1]
    return Loosening(where, f"{key} goes from {quoted(before)} to {quoted(after)}, so {effect}")

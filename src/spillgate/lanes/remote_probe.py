"""Is the remote there, and how far away? A probe carries nothing from the repository."""

import time

from spillgate.lanes.http import ProbeFailed, fetch, key_from
from spillgate.lanes.status import RemoteStatus
from spillgate.policy.model import REMOTE_KEY_VARIABLE, Policy, Remote

TIMEOUT_S = 3.0
_SAMPLES = 3
_ENOUGH_MS = 1500


def probe_remote(policy: Policy) -> RemoteStatus:
    """The median of a few round trips. One failure fails them all."""
    if policy.remote is None:
        return RemoteStatus(error="no remote is declared")
    delays: list[float] = []
    try:
        while len(delays) < _SAMPLES and sum(delays) < _ENOUGH_MS:
            delays.append(_round_trip_ms(policy.remote, policy.local_hosts))
    except ProbeFailed as failure:
        return RemoteStatus(error=str(failure))
    return RemoteStatus(round(sorted(delays)[len(delays) // 2], 1))


def _round_trip_ms(remote: Remote, local_hosts: tuple[str, ...]) -> float:
    key = key_from(REMOTE_KEY_VARIABLE)
    if remote.probe_url:
        url, headers, body = remote.probe_url, {"Content-Type": "application/json"}, b'{"ping": true}'
    else:
        url, headers, body = f"{remote.url.rstrip('/')}/models", _in_both_dialects(key), None
    started = time.perf_counter()
    reply = fetch(url, local_hosts, TIMEOUT_S, headers, body)
    asks_for_key = reply.status in (401, 403) and not key and not remote.probe_url
    if not reply.ok and not asks_for_key:
        raise ProbeFailed(f"status {reply.status}")
    return (time.perf_counter() - started) * 1000


def _in_both_dialects(key: str | None) -> dict[str, str]:
    if key is None:
        return {}
    return {"Authorization": f"Bearer {key}", "x-api-key": key, "anthropic-version": "2023-06-01"}

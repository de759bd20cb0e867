"""The decision table: one pure function of policy and signals."""

from typing import Literal, NamedTuple

from spillgate.decision.signals import Signals
from spillgate.policy.model import Policy

Lane = Literal["local", "remote", "split", "queue", "refuse"]
REMOTE_UNREACHABLE = "remote_unreachable"
DEADLINE_MISS = "deadline_miss"


class Ruling(NamedTuple):
    lane: Lane
    reason: str

    @property
    def may_offload(self) -> bool:
        return self.lane in ("remote", "split") or self.reason == "local_inside_budget"


def decide(policy: Policy, signals: Signals) -> Ruling:
    """The first matching row wins. The first rows ask whether work may leave, the rest whether it should."""
    job_class = policy.surfaces[signals.surface].job_class
    if ruling := veto(policy, signals):
        return ruling
    if signals.remote.delay_ms is None or signals.remote.error is not None:
        return Ruling(_lane_without_remote(policy, signals), REMOTE_UNREACHABLE)
    if job_class == "interactive":
        return Ruling("split", "plan_local_batch_remote")
    in_time = fits_deadline(policy, signals, "remote")
    if job_class == "tool-loop" and not in_time and policy.fail_closed_on_path_delay:
        return Ruling("local", DEADLINE_MISS)
    if reason := _reason_to_offload(policy, signals):
        return Ruling("remote", reason)
    return Ruling("local", "local_inside_budget")


def veto(policy: Policy, signals: Signals) -> Ruling | None:
    """The rows that need no reading of the remote. Work that one of them stops must cause it no traffic."""
    job_class = policy.surfaces[signals.surface].job_class
    allowed_tools = policy.remote.tools if policy.remote else ()

    if signals.local and signals.local.error is not None:
        return Ruling("refuse", "local_probe_failed")
    if signals.secret_class == "secret":
        return Ruling("local", "secret_stays_local")
    if signals.secret_class != "non_secret":
        return Ruling("local", "unknown_stays_local")
    if job_class == "offline" or signals.offline:
        return Ruling("local", "offline_required")
    if any(tool not in allowed_tools for tool in signals.tools):
        return Ruling("local", "tool_not_allowed")
    if signals.pinned == "local":
        return Ruling("local", "pinned_local")
    if job_class == "interactive" and not _outlasts_awake_budget(policy, signals):
        return Ruling("local", "interactive_stays_local")
    if policy.remote is None:
        return Ruling("local", "no_remote")
    cap = policy.remote.daily_tokens
    if cap is not None and (signals.tokens_today is None or signals.tokens_today >= cap):
        return Ruling("local", "budget_spent")
    return None


def _reason_to_offload(policy: Policy, signals: Signals) -> str | None:
    is_batch = policy.surfaces[signals.surface].job_class == "batch"
    if signals.pinned == "remote":
        return "pinned_remote"
    if signals.exceeds_local_context:
        return "exceeds_local_context"
    if (estimated_wait_ms(policy, signals) or 0) > policy.wait_budget_ms:
        return "queue_exceeds_wait_budget"
    if _outlasts_awake_budget(policy, signals):
        return "needs_awake_host"
    if is_batch and not (signals.local and signals.local.warm):
        return "local_cold"
    if is_batch and signals.power_pressure:
        return "power_pressure"
    return None


def _lane_without_remote(policy: Policy, signals: Signals) -> Lane:
    """`offline_policy` applies only to work that wanted the remote."""
    if _reason_to_offload(policy, signals) is None:
        return "local"
    if policy.offline_policy == "fail_closed":
        return "refuse"
    is_batch = policy.surfaces[signals.surface].job_class == "batch"
    return "queue" if policy.offline_policy == "local_queue" and is_batch else "local"


def _outlasts_awake_budget(policy: Policy, signals: Signals) -> bool:
    return (signals.seconds or 0) > policy.awake_budget_s


def estimated_wait_ms(policy: Policy, signals: Signals) -> int | None:
    depth = signals.local.queue_depth if signals.local else None
    return None if depth is None else depth * policy.local.ms_per_job


def generation_ms(policy: Policy, signals: Signals) -> int:
    given = signals.generation_ms
    return policy.surfaces[signals.surface].generation_ms if given is None else given


def fits_deadline(policy: Policy, signals: Signals, lane: Lane) -> bool | None:
    """On the local lane, the wait in the queue counts in place of the round trip to the remote."""
    surface = policy.surfaces[signals.surface]
    if surface.deadline_ms is None or lane in ("queue", "refuse"):
        return None
    path_ms = signals.remote.delay_ms if lane == "remote" else estimated_wait_ms(policy, signals)
    total_ms = signals.prework_ms + (path_ms or 0) + generation_ms(policy, signals) + surface.postwork_ms
    return total_ms <= surface.deadline_ms

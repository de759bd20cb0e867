"""From a classified payload to a decision, taking only the readings that it needs."""

from msgspec.structs import replace

from spillgate.decision import table
from spillgate.decision.job import Job
from spillgate.decision.payload import Payload
from spillgate.decision.signals import Pin, Signals
from spillgate.decision.table import decide, veto
from spillgate.lanes.readings import Readings
from spillgate.lanes.status import LocalStatus
from spillgate.policy.governing import GoverningPolicy
from spillgate.policy.model import Policy
from spillgate.state.records import Decision
from spillgate.state.spending import Spending


def judge(
    governing: GoverningPolicy,
    job: Job,
    payload: Payload,
    readings: Readings,
    *,
    pinned: Pin | None = None,
    ahead: int = 0,
    exceeds_local_context: bool = False,
    spending: Spending | None = None,
) -> Decision:
    """The decision for a classified payload. The caller records it before acting on it."""
    policy = governing.policy
    if governing.has_changed():
        payload = payload.held("unknown", "policy-changed")
    signals = Signals(
        surface=job.surface,
        secret_class=payload.secret_class,
        offline=job.offline,
        tools=tuple(job.tools),
        pinned=pinned,
        seconds=job.seconds,
        generation_ms=job.generation_ms,
        prework_ms=round(payload.prework_ms, 2),
        local=_local_status(policy, job, readings, ahead),
        exceeds_local_context=exceeds_local_context,
        tokens_today=spending.today() if spending and policy.remote and policy.remote.daily_tokens else None,
    )
    if veto(policy, signals) is None:
        signals = replace(signals, remote=readings.remote())
        if policy.surfaces[job.surface].job_class == "batch" and signals.local and signals.local.warm:
            signals = replace(signals, power_pressure=readings.power_pressure())
    return _decision(governing, signals, payload)


def _local_status(policy: Policy, job: Job, readings: Readings, ahead: int) -> LocalStatus | None:
    if job.no_local or not (policy.has_local or job.warm):
        return None
    status = readings.local() if policy.has_local else LocalStatus(warm=True)
    return replace(status, queue_depth=(status.queue_depth or 0) + ahead) if ahead else status


def _decision(governing: GoverningPolicy, signals: Signals, payload: Payload) -> Decision:
    policy, surface = governing.policy, governing.policy.surfaces[signals.surface]
    ruling = decide(policy, signals)
    local = signals.local or LocalStatus()
    return Decision(
        policy_sha256=governing.sha256,
        surface=signals.surface,
        job_class=surface.job_class,
        lane=ruling.lane,
        may_offload=ruling.may_offload,
        reason=ruling.reason,
        secret_class=payload.secret_class,
        findings=payload.findings,
        withheld=payload.withheld,
        sanitized=policy.remote is not None and payload.secret_class == "non_secret",
        queue_depth=local.queue_depth,
        estimated_wait_ms=table.estimated_wait_ms(policy, signals),
        wait_budget_ms=policy.wait_budget_ms,
        offline=signals.offline or surface.job_class == "offline",
        deadline_ms=surface.deadline_ms,
        prework_ms=signals.prework_ms,
        path_delay_ms=signals.remote.delay_ms,
        generation_ms=table.generation_ms(policy, signals),
        postwork_ms=surface.postwork_ms,
        fits_deadline=table.fits_deadline(policy, signals, ruling.lane),
        estimated_seconds=signals.seconds,
        probe_error=local.error or signals.remote.error,
    )

"""The rule for agents that a CI step or a task starts, where a spillgate decision can clear a hosted one."""

from spillgate.agents.destination import Destination
from spillgate.agents.scripts.clearance import Clearance, Cover, System
from spillgate.checks.agent_rules import finding_at, is_policy_remote, judge, same_server, shown
from spillgate.checks.ci_advice import Advice
from spillgate.checks.finding import Finding
from spillgate.policy.hosts import host_of
from spillgate.policy.model import Policy


def judge_step(found: Destination, clearance: Clearance, policy: Policy) -> list[Finding]:
    finding, advice = judge(found, policy), Advice(found, clearance, policy)
    identity = clearance.job, found.tool
    uses_router = same_server(found.url.text, policy.router)
    # A machine of one's own may run a router that no step starts.
    is_stranded = uses_router and clearance.is_hosted and clearance.lacks_router
    if finding is None and clearance.step and is_stranded:
        message = f"{found.tool} is pointed at the router, and no step starts one on this hosted runner"
        return [finding_at(clearance.step, "ungated-agent", message, advice.behind_router(), None, identity)]
    if finding is None or finding.rule == "remote-model":
        return [finding] if finding else []
    doubts = [finding] if finding.rule == "endpoint-unresolved" else []
    goes_elsewhere = policy.remote and not is_policy_remote(found.target, policy)
    if clearance.clears and not goes_elsewhere:
        return doubts
    if not clearance.step:
        return [finding]
    if clearance.system is System.TASK:
        return doubts or [finding._replace(help=advice.for_task())]
    if clearance.clears and policy.remote:
        flaw = f"spillgate's decision clears only {shown(host_of(policy.remote.url) or '')}"
    elif clearance.is_wrapped:
        flaw = "this takes it past the router of `spillgate run`"
    elif clearance.cover is Cover.SOME_FILES:
        flaw = "spillgate's decision covers less than it can read"
    else:
        flaw = "no positive spillgate decision stands in front of it"
    at = found.url if found.url and not doubts and found.url.path == clearance.step.path else clearance.step
    message = f"{finding.message}; {flaw}"
    return [*doubts, finding_at(at, "ungated-agent", message, advice.for_ci(), finding.host, identity)]

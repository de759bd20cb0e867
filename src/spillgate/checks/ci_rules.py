"""The rule for agents in CI, where a spillgate decision can clear a hosted one."""

from spillgate.agents.ci.clearance import Clearance, Cover
from spillgate.agents.destination import Destination
from spillgate.checks.agent_rules import finding_at, is_policy_remote, judge, shown
from spillgate.checks.finding import Finding
from spillgate.policy.hosts import host_of
from spillgate.policy.model import Policy

_ADD_A_GATE = (
    "Run it as `spillgate run --surface NAME -- COMMAND`, point it at a local host, or put a spillgate step "
    "with `id: gate` and `command: route` before it and add `if: steps.gate.outputs.offload == 'true'`. In a "
    "script, write `spillgate route --surface NAME . && COMMAND`."
)
_WIDEN_THE_DECISION = (
    "Route the whole checkout (the path `.`, no excludes, the same ref), or run the agent in a job that "
    "downloads the bundle and has no checkout."
)


def judge_in_ci(found: Destination, clearance: Clearance, policy: Policy) -> list[Finding]:
    finding = judge(found, policy)
    if finding is None or finding.rule == "remote-model":
        return [finding] if finding else []
    doubts = [finding] if finding.rule == "endpoint-unresolved" else []
    goes_elsewhere = policy.remote and not is_policy_remote(found.url.text or found.default or "", policy)
    if clearance.clears and not goes_elsewhere:
        return doubts
    if not clearance.step:
        return [finding]
    if clearance.clears and policy.remote:
        cleared = shown(host_of(policy.remote.url) or "")
        flaw = f"spillgate's decision clears only {cleared}"
        advice = "Point it at the policy's remote.url, or run it under `spillgate run`."
    elif clearance.is_wrapped:
        flaw = "this takes it past the router of `spillgate run`"
        advice = "Remove its own URL and use a model of the OpenAI or Anthropic API, or gate it with `route`."
    elif clearance.cover is Cover.SOME_FILES:
        flaw, advice = "spillgate's decision covers less than it can read", _WIDEN_THE_DECISION
    else:
        flaw, advice = "no positive spillgate decision stands in front of it", _ADD_A_GATE
    at = found.url if found.url and not doubts and found.url.path == clearance.step.path else clearance.step
    message = f"{finding.message}; {flaw}"
    return [
        *doubts,
        finding_at(at, "ungated-agent", message, advice, finding.host, (clearance.job, found.tool)),
    ]

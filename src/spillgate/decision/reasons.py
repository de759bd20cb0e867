"""Each reason of the decision table, in words. Feeds the text output, `explain` and the docs."""

from typing import NamedTuple


class Reason(NamedTuple):
    meaning: str
    remedy: str


REASONS = {
    "local_probe_failed": Reason(
        "A local runtime is declared and its probe fails. A broken local lane is no reason to send work out.",
        "Start the runtime or correct local.url. On a machine without one, pass --no-local.",
    ),
    "secret_stays_local": Reason(
        "The payload holds a secret file, a credential, a customer address or protected content.",
        "Leave the named files out with --exclude. A value that only looks secret goes in known_fakes.",
    ),
    "unknown_stays_local": Reason(
        "The payload could not be shown to be safe: it is empty, binary, unreadable, too large, or outside "
        "remote.paths.",
        "Leave the named files out with --exclude, or widen remote.paths or remote.max_bytes.",
    ),
    "offline_required": Reason(
        "The job must work offline.", "Use a surface whose class is not offline, and drop --offline."
    ),
    "tool_not_allowed": Reason(
        "A tool that would run on the remote side is not in remote.tools.",
        "Drop the tool, or add it to remote.tools.",
    ),
    "pinned_local": Reason(
        "The request is tied to the local runtime: embeddings, an unknown path, local state, or a "
        "conversation that has held a secret.",
        "Start a new conversation.",
    ),
    "interactive_stays_local": Reason(
        "Interactive work that fits awake_budget_s never leaves.", "Use a tool-loop or batch surface."
    ),
    "no_remote": Reason(
        "The policy declares no remote, so nothing leaves.", "Add remote.url and remote.paths."
    ),
    "remote_unreachable": Reason(
        "The probe of the remote failed. If the job wanted the remote, offline_policy chose the lane.",
        "Check remote.url, the proxy variables and SPILLGATE_REMOTE_API_KEY.",
    ),
    "plan_local_batch_remote": Reason(
        "An interactive job outlasts awake_budget_s. Its files may leave; its prompt may not.",
        "Plan on the local model, and hand the files to a batch job.",
    ),
    "deadline_miss": Reason(
        "Prework, path delay, generation and postwork add up to more than the tool loop's deadline.",
        "Send less, split the job, or raise deadline_ms.",
    ),
    "pinned_remote": Reason(
        "The request refers to state that only the remote holds.", "Start a new conversation to come back."
    ),
    "queue_exceeds_wait_budget": Reason(
        "The estimated wait in the local queue is over wait_budget_ms.",
        "Raise wait_budget_ms to offload less.",
    ),
    "needs_awake_host": Reason(
        "The job is longer than this machine can be trusted to stay awake.",
        "Raise awake_budget_s on a machine that does not sleep.",
    ),
    "local_cold": Reason(
        "A batch job, and no local runtime is known to be warm.",
        "Load the model first. --warm vouches for a runtime that the policy does not declare.",
    ),
    "power_pressure": Reason(
        "A batch job, and this machine is low on battery or too hot.", "Plug it in, or let it cool."
    ),
    "local_inside_budget": Reason(
        "The job may leave, but nothing calls for it.", "Lower wait_budget_ms to offload sooner."
    ),
}

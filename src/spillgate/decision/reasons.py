"""Each reason of the decision table, in words. Feeds the text output, `explain` and the docs."""

from typing import NamedTuple


class Reason(NamedTuple):
    meaning: str
    remedy: str


REASONS = {
    "local_probe_failed": Reason(
        "The policy names a local runtime, and it does not answer. Work is not sent out for that reason.",
        "Start the runtime or correct local.url. On a machine without one, pass --no-local.",
    ),
    "secret_stays_local": Reason(
        "The work holds a secret file, a credential, personal data, or text from a secret file.",
        "Accept harmless findings with `spillgate review`. To send the other files without these, "
        "use --withhold or `run --sandbox`.",
    ),
    "unknown_stays_local": Reason(
        "The work could not be shown to be safe: it is empty, binary, unreadable, too large, or outside "
        "remote.paths.",
        "Accept harmless files with `spillgate review`, leave them out with --withhold or `run --sandbox`, "
        "or widen remote.paths or remote.max_bytes.",
    ),
    "offline_required": Reason(
        "The job must work without a network.",
        "Use a surface whose class is not offline, and drop --offline.",
    ),
    "tool_not_allowed": Reason(
        "The remote would run a tool, such as a web search, that is not in remote.tools.",
        "Turn the tool off, or add it to remote.tools.",
    ),
    "pinned_local": Reason(
        "The request has to stay with the local runtime. Its conversation has held a secret, or it refers "
        "to something that the runtime stored, or it is of a kind that never leaves, such as embeddings.",
        "Start a new conversation. If the cause has been reviewed since, run `spillgate release ID`.",
    ),
    "interactive_stays_local": Reason(
        "Someone is waiting for this work, and it is shorter than awake_budget_s, so it stays local.",
        "Use a surface whose class is tool-loop or batch.",
    ),
    "no_remote": Reason("The policy names no remote, so nothing leaves.", "Add remote.url and remote.paths."),
    "budget_spent": Reason(
        "Today's tokens on the remote have reached remote.daily_tokens, or their count cannot be read.",
        "Wait until midnight UTC, or raise remote.daily_tokens. `spillgate audit` shows the tokens by day.",
    ),
    "remote_unreachable": Reason(
        "The remote does not answer, or it has been turning requests away. For work that would have gone "
        "there, offline_policy chose the lane.",
        "Run `spillgate doctor`, which checks remote.url, SPILLGATE_REMOTE_API_KEY and the model.",
    ),
    "plan_local_batch_remote": Reason(
        "An interactive job is longer than awake_budget_s. Its files may leave, but its prompt may not.",
        "Plan on the local model, and hand the files to a batch job.",
    ),
    "deadline_miss": Reason(
        "The remote would miss this surface's deadline_ms, counting the scan and the round trip.",
        "Send less, split the job, or raise deadline_ms.",
    ),
    "pinned_remote": Reason(
        "The request refers to something that only the remote has stored, such as an earlier response.",
        "Start a new conversation to come back to the local runtime.",
    ),
    "exceeds_local_context": Reason(
        "The request is longer than the local model's context.",
        "Start the runtime with a larger context. If it has one already, correct local.context_tokens.",
    ),
    "queue_exceeds_wait_budget": Reason(
        "The local runtime is busy, and the wait for it would be longer than wait_budget_ms.",
        "Raise wait_budget_ms to offload less.",
    ),
    "needs_awake_host": Reason(
        "The job is longer than awake_budget_s, and this machine may go to sleep before it ends.",
        "Raise awake_budget_s on a machine that does not sleep.",
    ),
    "local_cold": Reason(
        "This is a batch job, and no local model is ready for it. Either this machine has no runtime, as on "
        "a hosted runner, or the runtime has not loaded its model.",
        "Without a runtime there is nothing to do. With one, load the model first, or pass --warm if the "
        "policy does not name it.",
    ),
    "power_pressure": Reason(
        "This is a batch job, and this machine is low on battery or too hot.", "Plug it in, or let it cool."
    ),
    "local_inside_budget": Reason(
        "The work is safe to send out, but nothing calls for it: the local wait is within wait_budget_ms.",
        "Lower wait_budget_ms to offload sooner.",
    ),
}

"""What a client is told when no lane takes its request. Agents retry a 503, and give up on a 403."""

import math

from aiohttp import web

from spillgate.decision.table import DEADLINE_MISS, REMOTE_UNREACHABLE
from spillgate.proxy.lane_errors import LaneError, LaneFault
from spillgate.proxy.lane_reply import LaneReply
from spillgate.proxy.refusal import Refusal
from spillgate.proxy.report import why
from spillgate.proxy.screening import Screened
from spillgate.state.records import Decision

_RETRY_AFTER_S = 2
# These come from a reading, which the next one may overturn.
_PASSING_REASONS = (REMOTE_UNREACHABLE, DEADLINE_MISS)


class TryLater(Refusal):
    def __init__(self, message: str, after_s: float | None = None) -> None:
        super().__init__(503, message)
        self._after_s = math.ceil(after_s or _RETRY_AFTER_S)

    @classmethod
    def after(cls, fault: LaneFault) -> "TryLater":
        return cls(f"the remote lane failed: {fault.cause}", fault.retry_after_s)

    def response(self) -> web.Response:
        response = super().response()
        response.headers["Retry-After"] = str(self._after_s)
        return response


class NotInItsApi(Refusal):
    """A lane's API has no such path, or no way to say what the request says."""


class TooLong(Exception):
    """For the local model. `reply` is the runtime's own error, if it gives one."""

    def __init__(self, reply: LaneReply | None = None, tokens: int = 0, context_tokens: int = 0) -> None:
        self.reply = reply
        self._message = (
            f"prompt is too long: {tokens} tokens > {context_tokens} maximum (spillgate's estimate)"
        )

    def response(self) -> web.Response:
        error = LaneError(400, self._message, self._message).for_any_client()
        return web.json_response({"type": "error", "error": error}, status=400)


def without_a_local_lane(decision: Decision, screened: Screened, pause: LaneFault | None) -> Refusal:
    """For a request that was not decided `remote`, and that the local runtime cannot take either."""
    if decision.lane == "refuse" or decision.reason in _PASSING_REASONS:
        cause = ": ".join(filter(None, (decision.reason, decision.probe_error)))
        return TryLater(
            f"no lane can take this request now ({cause})", pause.retry_after_s if pause else None
        )
    if decision.may_offload:
        return Refusal(403, "there is no local runtime, and only a batch surface offloads for that reason")
    obstacle = "it refers to state that only the remote holds" if screened.pinned == "remote" else None
    return Refusal(
        403, f"this request must stay local ({why(decision)}), and {obstacle or 'there is no local runtime'}"
    )

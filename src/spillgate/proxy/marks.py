"""Once held, always local: a summary or an answer can carry a secret in a form that no pattern matches."""

import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

from spillgate.proxy.report import notice
from spillgate.state.conversations import Conversations
from spillgate.state.marks_file import MarksUnavailable
from spillgate.state.records import PayloadFinding


class Standing(NamedTuple):
    cause: str | None = None
    """The id of the decision that first held this conversation, which may be the present one."""
    pinned_by: str | None = None
    """The earlier decision whose mark this request met."""
    findings: tuple[PayloadFinding, ...] = ()

    @property
    def stays_local(self) -> bool:
        return bool(self.cause or self.findings)


class Marks:
    """Thread-safe."""

    def __init__(self, conversations: Conversations, one_job: bool) -> None:
        self._conversations = conversations
        self._job = f"job {os.urandom(16).hex()}" if one_job else None
        self.told: str | None = None
        """The problem with the store that the owner was last told of."""

    def settle(
        self, ids: Collection[str], keys: Mapping[str, PayloadFinding], decision_id: str, is_held: bool
    ) -> Standing:
        """Looks up a request's conversation `ids` and other `keys`, and marks its conversation if need be."""
        to_look_up, to_mark = list(ids), list(ids)
        if self._job:
            # Within one job, a request without an id may belong to any of its conversations.
            some = f"some conversation of {self._job}"
            to_look_up += [self._job] if ids else [self._job, some]
            to_mark.append(some if ids else self._job)
        try:
            causes = self._conversations.causes([*to_look_up, *keys])
        except MarksUnavailable as failure:
            self._tell(str(failure))
            self._conversations.mark(to_mark if is_held else (), decision_id)
            return Standing(decision_id if is_held else None, None, (PayloadFinding("marks-unavailable"),))
        self.told = None
        if not (causes or is_held):
            return Standing()
        own, other = (next(filter(None, map(causes.get, each)), None) for each in (to_look_up, keys))
        # Each conversation gets a mark of its own, so that releasing one frees no other.
        # A mark from version 0.1 has no cause. It takes this decision, so that it can be released too.
        cause = own or (decision_id if is_held or ids else other) or decision_id
        self._conversations.mark([key for key in to_mark if not causes.get(key)], cause)
        return Standing(cause, own or other, tuple(keys[key] for key in keys if key in causes)[:1])

    def _tell(self, problem: str) -> None:
        if problem != self.told:
            self.told = problem
            notice(problem)

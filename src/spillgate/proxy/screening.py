"""From a request to the signals that the Gate decides on."""

import os
import re
import time
from collections.abc import Collection
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from msgspec.structs import replace

from spillgate.decision.gate import Gate
from spillgate.decision.job import Job
from spillgate.decision.payload import Payload
from spillgate.decision.signals import Pin
from spillgate.proxy.contents import Contents, read_contents, tool_family
from spillgate.proxy.endpoints import MODELS
from spillgate.proxy.incoming import Incoming
from spillgate.proxy.named_files import NamedFiles
from spillgate.proxy.settings import Settings
from spillgate.state.conversations import Conversations, marks_problem
from spillgate.state.marks_file import MarksUnavailable
from spillgate.state.records import Decision

_CREDENTIAL_PARAMETER = re.compile(r"(?i)key|token|secret|passw|auth|sig|credential")


class Screened(NamedTuple):
    job: Job
    payload: Payload
    pinned: Pin | None
    contents: Contents
    id: str
    pinned_by: str | None

    def stamped(self, decision: Decision) -> Decision:
        return replace(decision, id=self.id, pinned_by=self.pinned_by)


class Screener:
    """Thread-safe."""

    def __init__(self, gate: Gate, settings: Settings, conversations: Conversations | None = None) -> None:
        self._gate = gate
        self._settings = settings
        self._conversations = conversations or Conversations(gate.repo)
        self._named_files = NamedFiles(gate.repo, gate.classifier.secret_files, settings)

    def warm(self) -> list[str]:
        self._gate.classifier.warm()
        return list(filter(None, [marks_problem(self._gate.repo)]))

    def close(self) -> None:
        self._conversations.close()

    def issued_by_remote(self, values: Collection[str]) -> set[str]:
        return self._conversations.remote_state(values)

    def wants_answer(self, screened: Screened, lane: str) -> bool:
        return lane == "remote"

    def note_answer(self, screened: Screened, lane: str, answer: Any) -> None:
        if lane == "remote":
            self._conversations.note_remote_state(answer.issued)

    def screen(self, request: Incoming) -> Screened:
        started, decision_id = time.perf_counter(), os.urandom(8).hex()
        has_body = bool(request.body) or request.method == "POST"
        contents = read_contents(request.body) if has_body else Contents()
        try:
            payload = self._classify(request, contents)
        except Exception:
            payload = Payload("unknown").held("unknown", "scan-failed")
        ids = {*request.conversation_ids, *filter(None, [contents.conversation_id])}
        if payload.secret_class != "non_secret":
            self._conversations.mark(ids, decision_id)
        # What follows is not about the conversation's text, so it leaves no mark.
        policy = self._gate.policy
        if policy.remote and len(request.body) > policy.remote.max_bytes:
            payload = payload.held("unknown", "over-max-bytes")
        if rule := self._settings.standing_hold(policy):
            payload = payload.held("unknown", rule)
        pinned = self._pin(request, contents, ids)
        payload = payload._replace(prework_ms=(time.perf_counter() - started) * 1000)
        return Screened(self._job(request, contents), payload, pinned, contents, decision_id, None)

    def _classify(self, request: Incoming, contents: Contents) -> Payload:
        classifier = self._gate.classifier
        parameters = parse_qsl(request.query, keep_blank_values=True)
        lines = (f"{name}: {value}" for name, value in (*parameters, *request.headers.items()))
        envelope = classifier.text("\n".join((request.path, request.query, *lines)))
        payload = Payload.of(classifier.text(request.body) if request.body else envelope, len(request.body))
        if envelope.secret_class != "non_secret":
            payload = payload.held(envelope.secret_class, "header-or-query")
        if any(_CREDENTIAL_PARAMETER.search(name) for name, _ in parameters):
            payload = payload.held("unknown", "credential-in-query")
        if self._settings.job.secrets:
            payload = payload.held("secret", "flagged")
        for rule, secret_class in (contents.holds | self._named_files.holds(contents.tool_calls)).items():
            payload = payload.held(secret_class, rule)
        return payload

    def _pin(self, request: Incoming, contents: Contents, ids: set[str]) -> Pin | None:
        # The remote's models are listed only where they are the only ones.
        lists_remote = request.endpoint is MODELS and not self._settings.has_local_lane(self._gate.policy)
        can_move = request.endpoint.dialect is not None or lists_remote
        if self._settings.local_only or not can_move or self._is_marked(ids):
            return "local"
        if contents.state:
            return "remote" if self.issued_by_remote(contents.state) == contents.state else "local"
        return None

    def _is_marked(self, ids: set[str]) -> bool:
        try:
            return bool(self._conversations.causes(ids))
        except MarksUnavailable:
            return True

    def _job(self, request: Incoming, contents: Contents) -> Job:
        job, remote = self._settings.job, self._gate.policy.remote
        listed = remote.tools if remote else ()
        tools = [kind if kind in listed else tool_family(kind) for kind in contents.hosted_tools]
        return replace(job, surface=request.surface or job.surface, tools=tools)

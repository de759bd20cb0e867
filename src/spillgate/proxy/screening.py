"""From a request to the signals that the Gate decides on."""

import re
import time
from typing import NamedTuple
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
from spillgate.state.conversations import Conversations

_CREDENTIAL_PARAMETER = re.compile(r"(?i)key|token|secret|passw|auth|sig|credential")


class Screened(NamedTuple):
    job: Job
    payload: Payload
    pinned: Pin | None
    contents: Contents


class Screener:
    """Thread-safe."""

    def __init__(self, gate: Gate, settings: Settings, conversations: Conversations) -> None:
        self._gate = gate
        self._settings = settings
        self._conversations = conversations
        self._named_files = NamedFiles(gate.repo, gate.classifier.secret_files, settings)

    def screen(self, request: Incoming) -> Screened:
        started = time.perf_counter()
        has_body = bool(request.body) or request.method == "POST"
        contents = read_contents(request.body) if has_body else Contents()
        try:
            payload = self._classify(request, contents)
        except Exception:
            payload = Payload("unknown").held("unknown", "scan-failed")
        ids = {*request.conversation_ids, *filter(None, [contents.conversation_id])}
        if payload.secret_class != "non_secret":
            self._conversations.keep_local(ids)
        # What follows is not about the conversation's text, so it leaves no mark.
        policy = self._gate.policy
        if policy.remote and len(request.body) > policy.remote.max_bytes:
            payload = payload.held("unknown", "over-max-bytes")
        if rule := self._settings.standing_hold(policy):
            payload = payload.held("unknown", rule)
        pinned = self._pin(request, contents, ids)
        payload = payload._replace(prework_ms=(time.perf_counter() - started) * 1000)
        return Screened(self._job(request, contents), payload, pinned, contents)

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
        if self._settings.local_only or not can_move or self._conversations.is_kept_local(ids):
            return "local"
        if contents.state:
            return "remote" if self._conversations.is_remote_state(contents.state) else "local"
        return None

    def _job(self, request: Incoming, contents: Contents) -> Job:
        job, remote = self._settings.job, self._gate.policy.remote
        listed = remote.tools if remote else ()
        tools = [kind if kind in listed else tool_family(kind) for kind in contents.hosted_tools]
        return replace(job, surface=request.surface or job.surface, tools=tools)

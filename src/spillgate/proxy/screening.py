"""From a request to the signals that the Gate decides on, and from its answer to what must be remembered."""

import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl

from msgspec.structs import replace

from spillgate.decision.gate import Gate
from spillgate.decision.job import Job
from spillgate.decision.payload import Payload
from spillgate.decision.signals import Pin
from spillgate.providers import hosted_tools_of_model
from spillgate.proxy import held_answers
from spillgate.proxy.answer import Answer
from spillgate.proxy.body import split
from spillgate.proxy.contents import Contents, tool_family
from spillgate.proxy.endpoints import MODELS
from spillgate.proxy.history import Findings, History, Judged
from spillgate.proxy.incoming import Incoming
from spillgate.proxy.marks import Marks, Standing
from spillgate.proxy.messages import Message
from spillgate.proxy.provenance.attribution import claims_of
from spillgate.proxy.public_values import PublicValues
from spillgate.proxy.settings import Settings
from spillgate.proxy.verdicts import Verdicts
from spillgate.secrets.verdict import SecretClass, index_problem, worst
from spillgate.state.conversations import Conversations, marks_problem
from spillgate.state.records import Decision, PayloadFinding

# The ledger keeps 20, and some are added later.
_MOST_FINDINGS = 15
_CREDENTIAL_PARAMETER = re.compile(r"(?i)key|token|secret|passw|auth|sig|credential")
# Text that is held by one of these would pass if it came again from elsewhere.
_BY_SOURCE_ALONE = ("tool-fetches-credential", "tool-names-private-file")


class Screened(NamedTuple):
    job: Job
    payload: Payload
    pinned: Pin | None
    contents: Contents
    id: str
    """For the decision on this request. Marks point to it."""
    standing: Standing
    server_keeps_answer: bool

    @property
    def pinned_by(self) -> str | None:
        return self.standing.pinned_by

    def stamped(self, decision: Decision) -> Decision:
        return replace(decision, id=self.id, pinned_by=self.pinned_by)


class Screener:
    """Thread-safe."""

    def __init__(self, gate: Gate, settings: Settings) -> None:
        self._gate = gate
        self._settings = settings
        self._conversations = Conversations(gate.repo)
        self._marks = Marks(self._conversations, settings.one_job)
        review = gate.sandbox_review
        self._public = PublicValues(gate.classifier, review) if review else None
        self._current: tuple[int, History] | None = None

    def warm(self) -> list[str]:
        """Gets ready for the first request. Returns what the router's owner must be told."""
        self._gate.classifier.warm()
        with suppress(Exception):  # The first request meets the same failure, and is `unknown`.
            self._history().reads_held_source("shell", '{"command": "cat README.md"}')
            claims_of("")
        self._marks.told = problem = marks_problem(self._gate.repo)
        return list(filter(None, (problem, index_problem(self._gate.classifier.text("text")))))

    def close(self) -> None:
        self._conversations.close()

    def screen(self, request: Incoming) -> Screened:
        started, decision_id = time.perf_counter(), os.urandom(8).hex()
        contents, findings, keys = self._judge(request)
        ids = {*request.conversation_ids, *contents.conversation_ids}
        keys |= dict.fromkeys(map(held_answers.of_state, contents.state), PayloadFinding("held-answer"))
        standing = self._marks.settle(ids, keys, decision_id, bool(findings) or self._settings.job.secrets)
        classes: list[SecretClass] = ["non_secret", *findings.values()]
        pinned = self._pin(request, contents)
        if standing.stays_local and pinned == "remote":
            # Only the remote has its history, so no lane can take it.
            classes.append("unknown")
        elif standing.stays_local:
            pinned = "local"
        shown = (*list(findings)[:_MOST_FINDINGS], *standing.findings)
        payload = Payload(worst(classes), shown, len(request.body), (time.perf_counter() - started) * 1000)
        # What follows is not about the conversation's text, so it leaves no mark.
        policy = self._gate.policy
        payload = payload.with_job_holds(self._settings.job, policy.remote)
        if rule := self._settings.standing_hold(policy):
            payload = payload.held("unknown", rule)
        is_kept = contents.has_thread or (request.endpoint.api == "responses" and contents.is_stored)
        return Screened(
            self._job(request, contents), payload, pinned, contents, decision_id, standing, is_kept
        )

    def issued_by_remote(self, values: Collection[str]) -> set[str]:
        return self._conversations.remote_state(values)

    def note_answer(self, screened: Screened, lane: str, answer: Answer) -> None:
        """To be called before the client has all of it."""
        if lane == "remote":
            if self._public:
                self._public.note_remote_answer([*answer.texts, *(text for _, _, text in answer.calls)])
            self._conversations.note_remote_state(answer.issued)
        if cause := screened.standing.cause:
            self._conversations.mark(held_answers.of_held(answer, _quotable_texts(screened)), cause)
            return
        if screened.payload.is_cleared and screened.pinned != "local":
            # Words that a model says without having seen a secret do not tell one.
            self._conversations.unmark(held_answers.of_cleared(answer))
        if screened.server_keeps_answer and answer.calls:
            # The next request may bring a result without its call.
            is_held = self._history().reads_held_source
            calls = [held_answers.of_call(call_id) for call_id, *call in answer.calls if is_held(*call)]
            self._conversations.mark(calls, screened.id)

    def _history(self) -> History:
        """One that counts the files as they are now."""
        generation, current = self._gate.classifier.refresh(), self._current
        if current is None or current[0] != generation:
            history = History(self._gate, self._settings, self._conversations, self._public)
            current = self._current = generation, history
        return current[1]

    def _judge(self, request: Incoming) -> Judged:
        try:
            history = self._history()
            has_body = bool(request.body) or request.method == "POST"
            judged = history.judge(request.body) if has_body else Judged(Contents(), {}, {})
            judged.findings.update(_outside_body(request, history.verdicts))
        except Exception:
            return Judged(Contents.unparsable(request.body), {PayloadFinding("scan-failed"): "unknown"}, {})
        return judged

    def _pin(self, request: Incoming, contents: Contents) -> Pin | None:
        # The remote's models are listed only where they are the only ones.
        lists_remote = request.endpoint is MODELS and not self._settings.has_local_lane(self._gate.policy)
        if self._settings.local_only or not (request.endpoint.api or lists_remote):
            return "local"
        if contents.state:
            return "remote" if self.issued_by_remote(contents.state) == contents.state else "local"
        return None

    def _job(self, request: Incoming, contents: Contents) -> Job:
        job, remote = self._settings.job, self._gate.policy.remote
        listed = remote.tools if remote else ()
        tools = {kind if kind in listed else tool_family(kind) for kind in contents.hosted_tools}
        for name in contents.models.values() or [""]:
            renamed = remote.model_for(name) if remote else None
            tools.update(*map(hosted_tools_of_model, {name, renamed or name}))
        return replace(job, surface=request.surface or job.surface, tools=sorted(tools))


def _outside_body(request: Incoming, verdicts: Verdicts) -> Findings:
    """What holds a request in its path, query and headers, or holds every request."""
    doubt = verdicts.of_any_text
    findings = {PayloadFinding(hit.rule, hit.source): doubt.secret_class for hit in doubt.hits}
    parameters = parse_qsl(request.query, keep_blank_values=True)
    lines = (f"{name}: {value}" for name, value in (*parameters, *request.headers.items()))
    (verdict,) = verdicts.of(["\n".join((request.path, request.query, *lines))])
    if verdict.secret_class != "non_secret" and verdict != doubt:
        findings[PayloadFinding("header-or-query")] = verdict.secret_class
    if any(_CREDENTIAL_PARAMETER.search(name) for name, _ in parameters):
        findings[PayloadFinding("credential-in-query")] = "unknown"
    return findings


def _quotable_texts(screened: Screened) -> Iterator[str]:
    """The request's texts that an answer may quote without making them its own."""
    if not screened.contents.is_object:
        return
    held = {finding.message for finding in screened.payload.findings if finding.rule in _BY_SOURCE_ALONE}
    fields, messages, _ = split(screened.contents.body)
    parts = [Message(raw, key) for key, raw in fields.items()]
    parts += [Message(raw) for number, raw in enumerate(messages, 1) if number not in held]
    yield from (piece.text for part in parts for piece in part.pieces)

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
from spillgate.proxy.marks import Marks
from spillgate.proxy.messages import Message
from spillgate.proxy.provenance.attribution import claims_of
from spillgate.proxy.settings import Settings
from spillgate.secrets.verdict import worst
from spillgate.state.conversations import Conversations, marks_problem
from spillgate.state.ledger import MAX_FINDINGS
from spillgate.state.records import Decision, PayloadFinding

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
    cause: str | None
    """If the conversation is held: the decision that first held it."""
    pinned_by: str | None
    server_keeps_answer: bool

    def stamped(self, decision: Decision) -> Decision:
        return replace(decision, id=self.id, pinned_by=self.pinned_by)


class Screener:
    """Thread-safe."""

    def __init__(self, gate: Gate, settings: Settings) -> None:
        self._gate = gate
        self._settings = settings
        self._conversations = Conversations(gate.repo)
        self._marks = Marks(self._conversations, settings.one_job)
        self._current: tuple[int, History] | None = None

    def warm(self) -> list[str]:
        """Gets ready for the first request. Returns what the router's owner must be told."""
        self._gate.classifier.warm()
        with suppress(Exception):  # The first request meets the same failure, and is `unknown`.
            self._history().reads_held_source("shell", '{"command": "cat README.md"}')
            claims_of("")
        return list(filter(None, [marks_problem(self._gate.repo)]))

    def close(self) -> None:
        self._conversations.close()

    def screen(self, request: Incoming) -> Screened:
        started, decision_id = time.perf_counter(), os.urandom(8).hex()
        try:
            contents, findings, keys = self._judge(request)
        except Exception:
            contents, keys = Contents.unparsable(request.body), {}
            findings = {PayloadFinding("scan-failed"): "unknown"}
        ids = {*request.conversation_ids, *contents.conversation_ids}
        keys |= dict.fromkeys(map(held_answers.of_state, contents.state), PayloadFinding("held-answer"))
        standing = self._marks.settle(ids, keys, decision_id, bool(findings) or self._settings.job.secrets)
        shown = (*list(findings)[: MAX_FINDINGS - 2], *standing.findings)
        payload = Payload(worst(("non_secret", *findings.values())), shown, len(request.body))
        # What follows is not about the conversation's text, so it leaves no mark.
        policy = self._gate.policy
        payload = payload.with_job_holds(self._settings.job, policy.remote)
        if rule := self._settings.standing_hold(policy):
            payload = payload.held("unknown", rule)
        pinned = self._pin(request, contents)
        if (standing.cause or standing.findings) and pinned == "remote":
            # Only the remote has its history, so no lane can take it.
            payload = payload._replace(secret_class=worst((payload.secret_class, "unknown")))
        elif standing.cause or standing.findings:
            pinned = "local"
        payload = payload._replace(prework_ms=(time.perf_counter() - started) * 1000)
        is_kept = contents.has_thread or (request.endpoint.api == "responses" and contents.is_stored)
        job = self._job(request, contents)
        return Screened(
            job, payload, pinned, contents, decision_id, standing.cause, standing.pinned_by, is_kept
        )

    def issued_by_remote(self, values: Collection[str]) -> set[str]:
        return self._conversations.remote_state(values)

    def note_answer(self, screened: Screened, lane: str, answer: Answer) -> None:
        """To be called before the client has all of it."""
        if lane == "remote":
            self._conversations.note_remote_state(answer.issued)
        texts = [
            *answer.texts,
            *(text for _, _, given in answer.calls for text in held_answers.delegated(given)),
        ]
        state = set(map(held_answers.of_state, answer.issued))
        if screened.cause:
            keys = held_answers.of_answer(texts, _quotable_texts(screened))
            self._conversations.mark(keys | state, screened.cause)
            return
        # Words that a model says without having seen a secret do not tell one.
        keys = {key for text in texts for key in held_answers.in_message(text, is_assistant=True)}
        if screened.payload.is_cleared and screened.pinned != "local":
            self._conversations.unmark(
                keys | state | {held_answers.of_call(call[0]) for call in answer.calls}
            )
        if screened.server_keeps_answer:
            # The next request may bring a result without its call.
            history = self._history()
            calls = [
                call_id for call_id, tool, given in answer.calls if history.reads_held_source(tool, given)
            ]
            self._conversations.mark(list(map(held_answers.of_call, calls)), screened.id)

    def _history(self) -> History:
        """One that counts the files as they are now."""
        generation, current = self._gate.classifier.refresh(), self._current
        if current is None or current[0] != generation:
            current = self._current = generation, History(self._gate, self._settings, self._conversations)
        return current[1]

    def _judge(self, request: Incoming) -> Judged:
        history = self._history()
        try:
            has_body = bool(request.body) or request.method == "POST"
            judged = history.judge(request.body) if has_body else Judged(Contents(), {}, {})
        except (ValueError, RecursionError):
            verdict = self._gate.classifier.text(request.body, refresh=False)
            findings: Findings = {PayloadFinding("unparsable"): "unknown"}
            findings |= dict.fromkeys(Payload.of(verdict).findings, verdict.secret_class)
            judged = Judged(Contents.unparsable(request.body), findings, {})
        parameters = parse_qsl(request.query, keep_blank_values=True)
        lines = (f"{name}: {value}" for name, value in (*parameters, *request.headers.items()))
        (verdict,) = history.verdicts.of(["\n".join((request.path, request.query, *lines))])
        if verdict.secret_class != "non_secret":
            is_own = verdict != history.verdicts.of_any_text
            rules = (
                [("header-or-query", None)] if is_own else [(hit.rule, hit.source) for hit in verdict.hits]
            )
            judged.findings.update({PayloadFinding(*rule): verdict.secret_class for rule in rules})
        if any(_CREDENTIAL_PARAMETER.search(name) for name, _ in parameters):
            judged.findings[PayloadFinding("credential-in-query")] = "unknown"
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
            tools |= hosted_tools_of_model(name) | hosted_tools_of_model(
                (remote and remote.model_for(name)) or ""
            )
        return replace(job, surface=request.surface or job.surface, tools=sorted(tools))


def _quotable_texts(screened: Screened) -> Iterator[str]:
    """The request's texts that an answer may quote without making them its own."""
    if not screened.contents.is_object:
        return
    held = {finding.message for finding in screened.payload.findings if finding.rule in _BY_SOURCE_ALONE}
    fields, messages = split(screened.contents.body)
    parts = [Message(raw, key) for key, raw in fields.items()]
    parts += [Message(raw) for number, raw in enumerate(messages, 1) if number not in held]
    yield from (piece.text for part in parts for piece in part.pieces)

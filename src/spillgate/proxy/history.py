"""Judging a request's fields and messages. An agent resends its whole history, so each is judged once."""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from spillgate.decision.gate import Gate
from spillgate.proxy import held_answers
from spillgate.proxy.body import split
from spillgate.proxy.contents import Contents
from spillgate.proxy.holds import class_of
from spillgate.proxy.messages import Message, Piece
from spillgate.proxy.provenance.sources import Source, Sources
from spillgate.proxy.provenance.trail import Origin, ToolCall, Trail
from spillgate.proxy.public_values import PublicValues
from spillgate.proxy.settings import Settings
from spillgate.proxy.verdicts import Verdicts
from spillgate.secrets.verdict import SecretClass, Verdict
from spillgate.state.conversations import Conversations
from spillgate.state.marks_file import MarksUnavailable
from spillgate.state.records import PayloadFinding

_MOST_REMEMBERED = 20_000
_MOST_HITS = 5
_LONGEST_NAME = 200
# Requests with this much new text take turns with others of their size, so that small ones need not wait.
_TURNS = ((1_000_000, threading.Lock()), (100_000, threading.Lock()))
_MOST_STARTS, _LARGEST_START = 4, 1_000_000
# Agents move `cache_control` along their last messages.
_UNSETTLED = 2
_NOTHING = Contents()

Findings = dict[PayloadFinding, SecretClass]


class Judged(NamedTuple):
    contents: Contents
    findings: Findings
    keys: dict[str, PayloadFinding]
    """What may carry a mark, such as the fingerprint of an answer, with the finding if it does."""


class _Part(Struct, gc=False):
    """A top-level field or a message."""

    raw: memoryview
    digest: bytes
    key: str | None = None


@dataclass(slots=True)
class _Reading:
    """Of one part, after one trail. Its findings have no message number yet."""

    trail: Trail
    trail_digest: bytes
    contents: Contents | None
    findings: Findings = field(default_factory=dict)
    keys: tuple[tuple[str, str], ...] = ()
    """Each with its rule."""


class _Start(NamedTuple):
    """Of a recent request. The next one of its conversation starts alike, and need not be cut up again."""

    data: bytes
    history: int
    """Where its first message is."""
    fields: list[bytes]
    readings: list[_Reading]


class _Fresh(NamedTuple):
    reading: _Reading
    message: Message
    origins: list[Origin]


class History:
    """Thread-safe. It holds good until the protected text changes."""

    def __init__(
        self, gate: Gate, settings: Settings, conversations: Conversations, public: PublicValues | None
    ) -> None:
        self.verdicts = Verdicts(gate.classifier)
        self._sources = Sources(gate, settings)
        self._conversations = conversations
        self._public = public
        self._start = Trail((self._sources.places.start,))
        self._readings: dict[tuple[bytes, bytes], _Reading] = {}
        self._seen: set[bytes] = set()
        self._starts: list[_Start] = []

    def judge(self, body: bytes) -> Judged:
        try:
            return self._judge_object(body)
        except (ValueError, RecursionError):
            (verdict,) = self.verdicts.of([body.decode(errors="replace")])
            findings = _found([Source("unparsable")], None) | dict(self._hits(verdict, None))
            return Judged(Contents.unparsable(body), findings, {})

    def reads_held_source(self, tool: str, arguments: str) -> bool:
        """Whether the result of this call would be held, whatever it says."""
        trail, origin = self._start.follow(Piece("call", arguments, tool=tool), self._sources)
        return any(origin.sources) or any(any(self._sources.of_call(c.reads, None)) for c in trail.open_calls)

    def _judge_object(self, body: bytes) -> Judged:
        field_count, readings = self._read_body(body)
        judged = Judged(Contents(body, is_object=True), {}, {})
        for number, reading in enumerate(readings, 1 - field_count):
            if reading.contents:
                judged.contents.add(reading.contents)
            for finding, secret_class in reading.findings.items():
                judged.findings[replace(finding, message=_shown(number))] = secret_class
            for key, rule in reading.keys:
                judged.keys[key] = PayloadFinding(rule, message=_shown(number))
        for call in readings[-1].trail.open_calls if readings else ():
            for finding, secret_class in _found(self._sources.of_call(call.reads, None), call).items():
                judged.findings[replace(finding, message=_shown(len(readings) - field_count))] = secret_class
        return judged

    def _read_body(self, body: bytes) -> tuple[int, list[_Reading]]:
        """How many fields it has, and a reading of each field and then of each message."""
        start = next((each for each in self._starts if body.startswith(each.data)), None)
        rest = body[: start.history] + body[len(start.data) :] if start else body
        parsed = split(rest)
        fields = [_Part(raw, ascii(key).encode() + _digest(raw), key) for key, raw in parsed.fields.items()]
        digests = [part.digest for part in fields]
        if start:
            self._starts = [each for each in self._starts if each is not start]
            if digests != start.fields or not (parsed.history and parsed.messages):
                return self._read_body(body)
        messages = [_Part(raw, _digest(raw)) for raw in parsed.messages]
        known, parts = (start.readings, messages) if start else ([], fields + messages)
        if len(self._readings) > _MOST_REMEMBERED:
            self._readings, self._seen = {}, set()
        with _turn(sum(len(part.raw) for part in parts if part.digest not in self._seen)):
            readings = known + self._read(parts, known[-1].trail if known else self._start)
        if parsed.history and len(messages) > _UNSETTLED and len(body) <= _LARGEST_START:
            data = body[: parsed.before_last(_UNSETTLED, rest) + len(body) - len(rest)]
            start = _Start(data, parsed.history.start, digests, readings[:-_UNSETTLED])
        if start:
            self._starts = [start, *self._starts[: _MOST_STARTS - 1]]
        return len(fields), readings

    def _read(self, parts: list[_Part], trail: Trail) -> list[_Reading]:
        readings = []
        fresh: dict[tuple[bytes, bytes], _Fresh] = {}
        trail_digest = trail.digest()
        for part in parts:
            key = part.digest, trail_digest
            reading = self._readings.get(key)
            # The newest call has only just run, on files and links that may have changed.
            if reading is None or (trail.open_calls and part is parts[-1]):
                if key not in fresh:
                    fresh[key] = self._follow(part, trail, trail_digest)
                reading = fresh[key].reading
            readings.append(reading)
            trail, trail_digest = reading.trail, reading.trail_digest
        if fresh:
            self._scan(list(fresh.values()))
            self._note_answers(list(fresh.values()))
            self._readings.update({key: each.reading for key, each in fresh.items()})
            self._seen.update(digest for digest, _ in fresh)
        return readings

    def _follow(self, part: _Part, before: Trail, trail_digest: bytes) -> _Fresh:
        message, trail, origins = Message(part.raw, part.key), before, []
        findings = _found(map(Source, message.contents.holds), None)
        for piece in message.pieces:
            trail, origin = trail.follow(piece, self._sources)
            origins.append(origin)
            findings |= _found(origin.sources, origin.call)
        contents = None if message.contents == _NOTHING else message.contents
        reading = _Reading(trail, trail_digest if trail == before else trail.digest(), contents, findings)
        return _Fresh(reading, message, origins)

    def _scan(self, fresh: Sequence[_Fresh]) -> None:
        verdicts = iter(self.verdicts.of([piece.text for each in fresh for piece in each.message.pieces]))
        for reading, message, origins in fresh:
            for piece, origin, verdict in zip(message.pieces, origins, verdicts, strict=False):
                if self._public and verdict.secret_class == "secret":
                    file = self._sources.file_read(origin.call.reads) if origin.call else None
                    verdict = self._public.judge_again(piece.text, file)
                if verdict.secret_class != "non_secret" and verdict != self.verdicts.of_any_text:
                    reading.findings.update(self._hits(verdict, origin.call))

    def _hits(self, verdict: Verdict, call: ToolCall | None) -> Iterator[tuple[PayloadFinding, SecretClass]]:
        tool, file = (call.tool, self._sources.file_read(call.reads)) if call else (None, None)
        for hit in verdict.hits[:_MOST_HITS]:
            line = None if hit.source else hit.line
            yield PayloadFinding(hit.rule, _short(hit.source or file), line, tool=tool), verdict.secret_class

    def _note_answers(self, fresh: Sequence[_Fresh]) -> None:
        """Text that was seen before an answer was given is not from that answer, so once is enough."""
        has_marks = self._conversations.has_marks()
        found = [
            held_answers.in_message(each.message) if has_marks and not each.reading.findings else set()
            for each in fresh
        ]
        marked = set[str]().union(*found)
        # After a failure, all of them are looked up again with each request.
        with suppress(MarksUnavailable):
            marked = set(self._conversations.causes(marked)) if marked else marked
        for (reading, message, origins), keys in zip(fresh, found, strict=True):
            # The call of such a result is in a history that the server holds.
            alone = (p for p, origin in zip(message.pieces, origins, strict=True) if origin.call is None)
            calls = (
                (held_answers.of_call(p.call_id), "result-of-held-call") for p in alone if p.kind == "result"
            )
            reading.keys = (*((key, "held-answer") for key in keys & marked), *calls)


def _found(sources: Iterable[Source], call: ToolCall | None) -> Findings:
    tool = call.tool if call else None
    return {PayloadFinding(rule, _short(name), tool=tool): class_of(rule) for rule, name in sources}


def _shown(number: int) -> int | None:
    """A field has no number."""
    return number if number > 0 else None


def _short(name: str | None) -> str | None:
    """A long name is left out, because a secret that was cut short could no longer be masked."""
    return name if name and len(name) <= _LONGEST_NAME and name.isprintable() else None


def _digest(raw: memoryview) -> bytes:
    return hashlib.sha256(raw).digest()


def _turn(new_bytes: int) -> AbstractContextManager[object]:
    return next((lock for least, lock in _TURNS if new_bytes >= least), nullcontext())

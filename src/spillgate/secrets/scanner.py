"""Confirming the candidates of a layer, and placing what was found."""

import json
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import product, takewhile
from typing import NamedTuple

from spillgate.errors import Unreadable
from spillgate.files import decode_text
from spillgate.policy.model import Policy
from spillgate.secrets.detectors import emails
from spillgate.secrets.detectors.base import compiled
from spillgate.secrets.detectors.team import team_matches
from spillgate.secrets.layers import DETECTORS, Layer, Layers

_COLUMN_REACH = 4096


class Finding(NamedTuple):
    """It holds the secret itself, so it never leaves this package."""

    position: int
    rule: str
    value: bytes
    end: int = 0


class Placed(NamedTuple):
    rule: str
    line: int
    column: int
    value: bytes


class Scanner:
    """Finds credentials, team patterns and, if asked, addresses. A change can only add patterns."""

    def __init__(self, policy: Policy, change: Policy | None = None, *, with_emails: bool = False) -> None:
        self._policy = policy
        self._with_emails = with_emails
        added = change.secret_patterns.items() if change else ()
        self._patterns = list(dict.fromkeys([*policy.secret_patterns.items(), *added]))

    def findings(self, layers: Layers) -> Iterator[Finding]:
        return (finding for layer in layers for finding in self.findings_in(layer, layers))

    def findings_in(self, layer: Layer, layers: Layers) -> Iterator[Finding]:
        """Running out of time is added to the doubts of `layers`."""
        if layer.candidates:
            yield from self._detected(layer, takewhile(lambda _: not layers.is_overdue(), _windows(layer)))
        try:
            for name, start, end in team_matches(self._patterns, layer.data) if self._patterns else ():
                if not self._is_fake(layer.data, start, end):
                    first, last = layer.span_in_payload(start, end)
                    yield Finding(first, name, layer.data[start:end], last)
        except Unreadable as doubt:
            layers.doubts.append(doubt)

    def without_own_patterns(self, path: str, data: bytes) -> bytes:
        """A file as it is, but a policy with the text of its patterns blanked: one often matches itself."""
        if not self._patterns or not path.endswith(".json"):
            return data
        try:
            text = decode_text(data)
        except Unreadable:
            return data
        if '"secret_patterns"' not in text or '"secret_globs"' not in text:
            return data
        for part, is_ascii in product({part for entry in self._patterns for part in entry}, (True, False)):
            literal = json.dumps(part, ensure_ascii=is_ascii)
            text = text.replace(literal, " " * len(literal))
        return text.encode()

    def _detected(self, layer: Layer, windows: Iterable[tuple[int, int, int]]) -> Iterator[Finding]:
        data = layer.data
        claimed = bytearray()
        for index, first, last in windows:
            detector = DETECTORS[index]
            is_address = detector is emails.DETECTOR
            # An escaped line break would read as part of an address, so that waits for the plainer layer.
            if is_address and (not self._with_emails or layer.is_escaped(first)):
                continue
            if claimed and not detector.reach and claimed[first]:
                continue
            for start, end in detector.confirm(data, first, last):
                if claimed.find(1, start, end) >= 0 or self._is_fake(data, start, end):
                    continue
                if is_address and self._is_allowed(data[start:end]):
                    continue
                claimed = claimed or bytearray(len(data))
                claimed[start:end] = b"\1" * (end - start)
                span = layer.span_in_payload(start, end)
                yield Finding(span[0], detector.rule, data[start:end], span[1])

    def _is_allowed(self, address: bytes) -> bool:
        folded = address.decode(errors="replace").lower()
        return any(fnmatchcase(folded, glob.lower()) for glob in self._policy.allow_emails)

    def _is_fake(self, data: bytes, start: int, end: int) -> bool:
        """A fake must stand there whole and cover the value, so that it never vouches for a longer one."""
        value = data[start:end]
        for fake in self._fakes:
            offset = fake.find(value)
            if 0 <= offset <= start and data.startswith(fake, start - offset):
                return True
            if len(value) > len(fake) / 2 and canonical(value) == canonical(fake):
                return True
        return False

    @cached_property
    def _fakes(self) -> list[bytes]:
        """The known fakes, and whatever they decode to."""
        fakes = (fake.encode(errors="replace") for fake in self._policy.known_fakes)
        return [layer.data for fake in fakes for layer in Layers(fake)]


def canonical(value: bytes) -> bytes:
    """A value apart from how its lines are broken and indented."""
    return compiled(r"\s+|\\+[nr]").sub(b"", value)


def place(findings: Iterable[Finding], text: bytes) -> list[Placed]:
    """Findings by line and column, each once, however many layers showed it."""
    placed: dict[tuple[int, bytes], Placed] = {}
    line, column, done = 1, 1, 0
    for position, rule, value, _ in sorted(
        (_sharpened(finding, text) for finding in findings), key=lambda f: f[0]
    ):
        passed = text[done:position]
        if breaks := passed.count(b"\n"):
            line, column = line + breaks, 1
        column += len(passed.rpartition(b"\n")[2].decode(errors="replace"))
        done = position
        placed.setdefault((line, canonical(value)), Placed(rule, line, column, value))
    return list(placed.values())


def _sharpened(finding: Finding, text: bytes) -> Finding:
    """What was found in an unescaped line is known only by that line, but mostly stands in it as it is."""
    ahead = text[finding.position : finding.position + _COLUMN_REACH].partition(b"\n")[0]
    return finding._replace(position=finding.position + max(ahead.find(finding.value[:32]), 0))


def _windows(layer: Layer) -> Iterator[tuple[int, int, int]]:
    """The candidates by detector. Those of a detector with a reach are joined when they are close."""
    current, first, last = -1, 0, 0
    for index, start, end in sorted(layer.candidates):
        reach = DETECTORS[index].reach
        if index == current and reach and end - first <= reach:
            last = end
            continue
        if current >= 0:
            yield current, first, last
        current, first, last = index, end if reach else start, end
    yield current, first, last

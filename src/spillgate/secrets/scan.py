"""The one scan that serves `check`, `route` and the router."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from spillgate.errors import Unreadable
from spillgate.policy.model import Policy
from spillgate.secrets import scanner
from spillgate.secrets.decode.containers import Sealed
from spillgate.secrets.layers import Layers, matchers
from spillgate.secrets.match import Match, canonical

MASK = "***"
_MOST_MASKING_ROUNDS = 4

Search = Callable[[bytes], Iterable[tuple[str, int, int]]]
"""Gives the rule, start and end of each thing that it finds in a text."""
_Found = tuple[int, int, str, bytes]


class ScanFailed(Unreadable):
    """The scanner itself raised an error. Only its type is kept, since its message could quote the text."""

    def __init__(self, error: Exception) -> None:
        super().__init__(f"the scanner failed ({type(error).__name__})")


class Scan(NamedTuple):
    """`text` is the payload as UTF-8, which the matches' places refer to. Only a scan with no match, no
    doubt and no binary data shows that a payload is safe."""

    text: bytes
    matches: list[Match]
    doubts: list[Unreadable]
    is_binary: bool


class Scanner:
    """Long-lived and thread-safe. The `stricter` policies add their patterns, and excuse nothing."""

    def __init__(
        self, policy: Policy, *stricter: Policy, is_own_address: Callable[[str], bool] = lambda _: False
    ) -> None:
        self._is_own_address = is_own_address
        self._old = {wanted: scanner.Scanner(policy, with_emails=wanted) for wanted in (True, False)}
        patterns = (entry for each in (policy, *stricter) for entry in each.secret_patterns.items())
        self._old[True]._patterns = self._old[False]._patterns = list(dict.fromkeys(patterns))

    def warm(self) -> None:
        """Load the patterns now, so that neither the next payload nor each forked worker has to."""
        matchers()

    def scan(
        self,
        data: bytes,
        path: str | None = None,
        *,
        personal: bool = True,
        also: Search | None = None,
        limit: int | None = None,
    ) -> Scan:
        """Never raises: what went wrong is among the doubts, and so is reaching `limit` matches.

        `path` says that this is a repository's file. `also` is run on each decoded form of the payload.
        """
        try:
            layers = Layers(self._old[True].without_own_patterns(path, data) if path else data)
            found = list(islice(self._found(layers, personal, also), limit))
            if len(found) == limit:
                layers.doubts.append(Unreadable(f"has {limit:,} findings or more"))
            return Scan(layers.text, _placed(found, layers.text), layers.doubts, layers.is_binary)
        except Exception as error:
            return Scan(data, [], [ScanFailed(error)], False)

    def mask(self, text: str, *, personal: bool = False) -> str:
        """The text with `MASK` for each secret. Raises `Unreadable` if not all of it could be scanned."""
        # Where a value stands twice among escapes, one round may place both matches on the first.
        for _ in range(_MOST_MASKING_ROUNDS):
            scan = self.scan(text.encode(errors="replace"), personal=personal)
            for doubt in scan.doubts:
                if not isinstance(doubt, Sealed):
                    raise doubt
            if not scan.matches:
                return text
            text = masked(scan.text, scan.matches)
        return MASK

    def _found(self, layers: Layers, personal: bool, also: Search | None) -> Iterator[_Found]:
        for layer in layers:
            for start, rule, value, end in self._old[personal].findings_in(layer, layers):
                if rule != "email" or not self._is_own_address(value.decode(errors="replace").lower()):
                    yield start, end, rule, value
            for rule, start, end in also(layer.data) if also else ():
                yield *layer.span_in_payload(start, end), rule, layer.data[start:end]


def masked(text: bytes, matches: Iterable[Match]) -> str:
    """`Scan.text` with `MASK` for each match. Every line keeps its number."""
    parts, done = [], 0
    for start, end in sorted((match.start, match.end) for match in matches):
        if start >= done:
            parts += [text[done:start], MASK.encode()]
        parts.append(b"\n" * text.count(b"\n", max(start, done), end))
        done = max(done, end)
    return b"".join([*parts, text[done:]]).decode(errors="replace")


def _placed(found: list[_Found], text: bytes) -> list[Match]:
    """In the order of the text, and each once, however many layers showed it."""
    matches: list[Match] = []
    ends: dict[bytes, int] = {}
    line, column, done = 1, 1, 0
    for start, end, rule, value in sorted(found, key=lambda each: each[0]):
        if start < ends.get(canonical(value), 0):
            continue
        ends[canonical(value)] = max(end, start + 1)
        passed = text[done:start]
        if breaks := passed.count(b"\n"):
            line, column = line + breaks, 1
        column += len(passed.rpartition(b"\n")[2].decode(errors="replace"))
        done = start
        matches.append(Match(rule, value, line, column, start, end))
    return matches

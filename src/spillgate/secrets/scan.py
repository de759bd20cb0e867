"""The one scan that serves `check`, `route` and the router."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from spillgate.errors import Unreadable
from spillgate.policy.model import Policy
from spillgate.secrets.allowances import Allowances
from spillgate.secrets.candidate import LONGEST_JUDGED, Candidate
from spillgate.secrets.decode.containers import Sealed
from spillgate.secrets.engine import MEMORY_ERRORS
from spillgate.secrets.find.team import team_matches, without_own_patterns
from spillgate.secrets.judge import Judgement, judge
from spillgate.secrets.layers import Layer, Layers
from spillgate.secrets.match import Match, canonical
from spillgate.secrets.text import compiled
from spillgate.secrets.triggers import triggers
from spillgate.secrets.vocabulary import Grade

MASK = "***"
_MOST_MASKING_ROUNDS = 4
_REST_OF_VALUE = r"[\w+/=.~%-]*"

Search = Callable[[bytes], Iterable[tuple[str, int, int]]]
"""Gives the rule, start and end of each thing that it finds in a text."""
_Found = tuple[int, int, str, bytes]


class ScanFailed(Unreadable):
    """The scanner itself raised an error. Only its type is kept, since its message could quote the text."""

    def __init__(self, error: Exception) -> None:
        super().__init__(f"the scanner failed ({type(error).__name__})")


class OutOfMemory(Unreadable):
    def __init__(self) -> None:
        super().__init__("spillgate ran out of memory")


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
        self._allowances = Allowances(policy, is_own_address)
        patterns = (entry for each in (policy, *stricter) for entry in each.secret_patterns.items())
        self._patterns = list(dict.fromkeys(patterns))

    def warm(self) -> None:
        """Load the patterns now, so that neither the next payload nor each forked worker has to."""
        triggers()

    def scan(
        self,
        data: bytes,
        path: str | None = None,
        *,
        personal: bool = True,
        also: Search | None = None,
        keep: Callable[[bytes], bool] = lambda _: True,
        limit: int | None = None,
    ) -> Scan:
        """Never raises: what went wrong is among the doubts, and so is reaching `limit` matches.

        `path` says that this is a repository's file. `also` is run on each decoded form of the payload.
        A value that `keep` refuses is no match.
        """
        try:
            layers = Layers(without_own_patterns(self._patterns, path, data) if path else data)
            found = list(
                islice((each for each in self._found(layers, path, personal, also) if keep(each[3])), limit)
            )
            if len(found) == limit:
                layers.doubts.append(Unreadable(f"has {limit:,} findings or more"))
            return Scan(
                layers.text, placed(found, layers.text) if found else [], layers.doubts, layers.is_binary
            )
        except MEMORY_ERRORS:
            pass  # The error keeps what was allocated, so nothing more can be made inside this block.
        except Exception as error:
            return Scan(data, [], [ScanFailed(error)], False)
        return Scan(data, [], [OutOfMemory()], False)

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

    def judgement_on(self, found: Candidate, path: str | None) -> Judgement:
        """What the judge says, unless the policy or the repository allows the value."""
        judgement = judge(found)
        reason = self._allowances.reason(found, path) if judgement.is_held else None
        return Judgement(False, reason) if reason else judgement

    def _found(
        self, layers: Layers, path: str | None, personal: bool, also: Search | None
    ) -> Iterator[_Found]:
        for layer in layers:
            data = layer.data
            found = [self._held(layer, layers, path, personal)] if layer.fired else []
            if self._patterns:
                found.append(self._of_team(layer, layers))
            for source in (*found, also(data)) if also else found:
                for rule, start, end in source:
                    yield *layer.span_in_payload(start, end), rule, data[start:end]

    def _held(
        self, layer: Layer, layers: Layers, path: str | None, personal: bool
    ) -> Iterator[tuple[str, int, int]]:
        claimed = bytearray()
        for found in candidates(layer, layers):
            start, end = found.start, found.end
            # A person's row is wanted whole, even if a cell of it is a match already.
            is_claimed = found.link != "row" and claimed.find(1, start, end) >= 0
            is_wanted = personal or found.grade is not Grade.PERSONAL
            if is_wanted and not is_claimed and self.judgement_on(found, path).is_held:
                end = _whole_end(found)
                claimed = claimed or bytearray(len(layer.data))
                claimed[start:end] = b"\1" * (end - start)
                yield found.rule, start, end

    def _of_team(self, layer: Layer, layers: Layers) -> Iterator[tuple[str, int, int]]:
        try:
            for name, start, end in team_matches(self._patterns, layer.data):
                if not self._allowances.is_fake(layer.data, start, end):
                    yield name, start, end
        except Unreadable as doubt:
            layers.doubts.append(doubt)


def candidates(layer: Layer, layers: Layers) -> Iterator[Candidate]:
    """Running out of time is added to the doubts of `layers`."""
    for index, ends in sorted(layer.fired.items()):
        for found in triggers().finders[index].find(layer.data, layers.in_time(ends)):
            # An escaped line break would read as part of an address, so that waits for the plainer layer.
            if found.link != "address" or not layer.is_escaped(found.start):
                yield found


def _whole_end(found: Candidate) -> int:
    """A finder reads only so far into a long value, but a match has all of it."""
    is_long = found.end - found.start >= LONGEST_JUDGED
    rest = compiled(_REST_OF_VALUE).match(found.text, found.end) if is_long else None
    return rest.end() if rest else found.end


def masked(text: bytes, matches: Iterable[Match]) -> str:
    """`Scan.text` with `MASK` for each match. Every line keeps its number."""
    parts, done = [], 0
    for start, end in sorted((match.start, match.end) for match in matches):
        if start >= done:
            parts += [text[done:start], MASK.encode()]
        parts.append(b"\n" * text.count(b"\n", max(start, done), end))
        done = max(done, end)
    return b"".join([*parts, text[done:]]).decode(errors="replace")


def placed(found: list[_Found], text: bytes) -> list[Match]:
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

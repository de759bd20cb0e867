"""Finding the `allow` entries that cover a finding, without trying every entry's glob."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

from spillgate.policy.globs import GlobSet
from spillgate.policy.model import Allow


class AllowIndex:
    """A path can match a glob only if it holds the glob's literal text, so entries are kept under that."""

    def __init__(self, entries: Iterable[Allow]) -> None:
        literals = {entry: _literals(entry.path) for entry in entries}
        uses = Counter(literal for each in literals.values() for literal in each)
        self._entries: dict[tuple[str, str | None], dict[str, list[Allow]]] = {}
        for entry, each in literals.items():
            rarest = min(each, key=uses.__getitem__, default="")
            by_literal = self._entries.setdefault((entry.rule, entry.host and entry.host.lower()), {})
            by_literal.setdefault(rarest, []).append(entry)
        self._lengths = {key: set(map(len, by_literal)) for key, by_literal in self._entries.items()}
        self._glob = cache(lambda glob: GlobSet([glob]))

    def covering(self, rule: str, path: str, host: str | None = None) -> set[Allow]:
        keys = self._entries.keys() & {(rule, None), (rule, host)}
        folded = _folded(path) if keys else ""
        return {
            entry
            for key in keys
            for length in self._lengths[key]
            for start in range(len(folded) - length + 1 if length else 1)
            for entry in self._entries[key].get(folded[start : start + length], ())
            if self._glob(entry.path).matches(path)
        }


def _literals(glob: str) -> list[str]:
    # Where a bracket ends is the matcher's business, so all that may belong to one is left out.
    parts = re.split(r"\[.*\]|[*?\\]", _folded(glob), flags=re.DOTALL)
    return [literal for part in parts if (literal := part.strip("/ "))]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()

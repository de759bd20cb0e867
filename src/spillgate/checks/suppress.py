"""`allow` entries and inline suppressions: what they silence, and which of them are unused."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from spillgate.checks.allow_index import AllowIndex
from spillgate.checks.finding import Finding
from spillgate.display import quoted
from spillgate.files import decode_text
from spillgate.policy.model import Allow
from spillgate.policy.rule_ids import SUPPRESSIBLE

# What precedes the comment must have closed its quotes: a string is not a comment.
_INLINE = (
    r"""(?P<code>(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|[^"'`])*?)(?:(?<!:)//|#|/\*|<!--|--|;)[ \t]*"""
    r"spillgate: ?allow\[(?P<rules>[\w, -]*)\](?P<reason>.*)"
)
_LONGEST_LINE = 4000


class _Inline(NamedTuple):
    path: str
    line: int
    column: int
    rule: str
    target_line: int
    has_reason: bool


class Suppressions:
    def __init__(self, entries: Collection[Allow]) -> None:
        self._index = AllowIndex(entries)
        self._inline: dict[tuple[str, str, int], set[_Inline]] = {}
        self._used: set[Allow | _Inline] = set()
        self._judged: set[_Inline] = set()

    def note(self, path: str, data: bytes, rules: Collection[str] | None = None) -> None:
        """Take in a file's comments. `rules` are those it was checked for; None means the agent rules."""
        if not may_hold_suppressions(data):
            return
        for inline in _parse(path, decode_text(data, "replace")):
            if inline.has_reason:
                self._inline.setdefault((path, inline.rule, inline.target_line), set()).add(inline)
            if inline.rule in rules if rules else inline.rule != "secret-committed":
                self._judged.add(inline)

    def silences(self, finding: Finding) -> bool:
        if finding.rule not in SUPPRESSIBLE:
            return False
        entries = self._index.covering(finding.rule, finding.path, finding.host)
        comments = self._inline.get((finding.path, finding.rule, finding.line), ())
        self._used.update(entries, comments)
        return bool(entries or comments)

    def count_as_used(self, rule: str, paths: Iterable[str]) -> None:
        for path in paths:
            self._used.update(self._index.covering(rule, path))

    def is_used(self, entry: Allow) -> bool:
        return entry in self._used

    def inline_findings(self) -> Iterator[Finding]:
        for inline in self._judged - self._used:
            place = inline.path, inline.line, inline.column
            if inline.has_reason:
                message = (
                    f"this comment allows {quoted(inline.rule)}, and there is no such finding on its line"
                )
                yield Finding(*place, "allow-unused", message, "Remove it, or move it to the finding's line.")
            else:
                message = "this comment gives no reason, so it silences nothing"
                yield Finding(*place, "allow-unused", message, "Say why after the closing bracket.")


def may_hold_suppressions(data: bytes) -> bool:
    # A NUL among the first bytes may mean UTF-16.
    return b"spillgate:" in data or b"\0" in data[:4]


def _parse(path: str, text: str) -> Iterator[_Inline]:
    """A comment speaks for its own line or, when it stands alone, for the next."""
    if "allow[" not in text:
        return
    for number, line in enumerate(text.split("\n"), 1):
        if "allow[" in line and len(line) <= _LONGEST_LINE and (match := re.match(_INLINE, line)):
            target = number if match["code"].strip() else number + 1
            has_reason = any(map(str.isalnum, match["reason"]))
            for rule in match["rules"].split(","):
                yield _Inline(path, number, match.end("code") + 1, rule.strip(), target, has_reason)

"""Audited entries of a detect-secrets baseline. It is read as data: its plugins and filters are ignored."""

from contextlib import suppress

import msgspec

from spillgate.errors import Missing, SpillgateError
from spillgate.files import decode_text
from spillgate.repo.trees import GitTree, Tree, WorkingTree
from spillgate.secrets.layers import Layers
from spillgate.secrets.scanner import Placed, Scanner, canonical, place

BASELINE_NAME = ".secrets.baseline"
_MAX_BYTES = 50_000_000


class _Entry(msgspec.Struct):
    hashed_secret: str = ""
    line_number: int = 0
    is_secret: bool | None = None


class _Document(msgspec.Struct):
    results: dict[str, list[_Entry]] = {}


class Baseline:
    def __init__(self, tree: Tree, scanner: Scanner) -> None:
        self._tree = tree
        self._scanner = scanner
        self._parsed: tuple[bytes, dict[str, list[_Entry]]] = (b"", {})
        self._committed: bytes | None = None
        self.problem: str | None = None

    def remaining(self, path: str, findings: list[Placed]) -> list[Placed]:
        """A baseline that cannot be read dismisses nothing."""
        try:
            source = self._source()
            entries = self._dismissed(source).get(path)
        except Missing:
            return findings
        except (SpillgateError, msgspec.DecodeError, RecursionError) as error:
            self.problem = (
                str(error) if isinstance(error, SpillgateError) else "not a detect-secrets baseline"
            )
            return findings
        if entries:
            with suppress(SpillgateError):
                hashes = {entry.hashed_secret for entry in entries}
                findings = [finding for finding in findings if _hash(finding.value) not in hashes]
                audited = self._audited_values(source, path, entries) if findings else set()
                return [finding for finding in findings if canonical(finding.value) not in audited]
        return findings

    def _source(self) -> bytes:
        if not isinstance(self._tree, GitTree):
            return self._tree.read(BASELINE_NAME, _MAX_BYTES)
        # A commit does not change, and asking git for each file with a finding would be slow.
        if self._committed is None:
            self._committed = b"{}"
            self._committed = self._tree.read(BASELINE_NAME, _MAX_BYTES)
        return self._committed

    def _dismissed(self, source: bytes) -> dict[str, list[_Entry]]:
        parsed = self._parsed
        if parsed[0] != source:
            results = msgspec.json.decode(decode_text(source), type=_Document).results
            parsed = self._parsed = (
                source,
                {
                    name.replace("\\", "/").removeprefix("./"): [
                        entry for entry in entries if entry.is_secret is False
                    ]
                    for name, entries in results.items()
                },
            )
        return parsed[1]

    def _audited_values(self, source: bytes, path: str, entries: list[_Entry]) -> set[bytes]:
        """For many formats the hash covers only a part, such as the prefix that all GitHub tokens share.

        Such an entry dismisses the one value that stood on its line when it was audited.
        """
        from spillgate.secrets.detect_secrets_plugins import recorded_values

        layers = Layers(self._as_audited(source).read(path, _MAX_BYTES))
        found: dict[int, list[bytes]] = {}
        for finding in place(self._scanner.findings(layers), layers.text):
            found.setdefault(finding.line, []).append(canonical(finding.value))
        lines = layers.text.decode(errors="replace").split("\n")
        return {
            found[entry.line_number][0]
            for entry in entries
            if len(found.get(entry.line_number, ())) == 1
            and entry.hashed_secret
            in {_hash(part.encode()) for part in recorded_values(lines[entry.line_number - 1])}
        }

    def _as_audited(self, source: bytes) -> Tree:
        """The commit that last changed the baseline, or the present files while it is being edited."""
        tree = self._tree
        if not isinstance(tree, GitTree | WorkingTree) or not tree.repo.is_git:
            return tree
        tip = (tree.commit if isinstance(tree, GitTree) else None) or tree.repo.commit("HEAD")
        commit = tip and tree.repo.git("rev-list", "-1", tip, "--", BASELINE_NAME).decode().strip()
        if commit:
            then = GitTree(tree.repo, commit)
            if then.entry(BASELINE_NAME) and then.read(BASELINE_NAME, _MAX_BYTES).split() == source.split():
                return then
        return tree


def _hash(value: bytes) -> str:
    import hashlib  # Slow to import, and most repositories have no baseline.

    return hashlib.sha1(value, usedforsecurity=False).hexdigest()

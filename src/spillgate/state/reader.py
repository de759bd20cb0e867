"""Reading ledgers back, one line at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from spillgate.display import printable
from spillgate.errors import SpillgateError
from spillgate.state.records import FORMAT_VERSION, Decision, Outcome

_LONGEST_LINE = 1_000_000


class _Versioned(msgspec.Struct):
    version: int


class LedgerReader:
    """The records of files, and of the ledgers under folders. Rotated ledgers sort before the live one."""

    def __init__(self, places: Iterable[Path]) -> None:
        found = [
            file
            for place in places
            for file in (sorted(place.rglob("*.jsonl")) if place.is_dir() else [place])
        ]
        self.files = list({file.resolve(): file for file in found if file.exists()}.values())
        self.damaged = self._whole = 0

    def __iter__(self) -> Iterator[Decision | Outcome]:
        for path in self.files:
            if not path.is_file():
                raise SpillgateError(f"{printable(str(path))} is not a regular file")
            yield from self._records(path)
        if not self._whole:
            raise SpillgateError("there is no ledger to read; `route`, `run` and `serve` write one")

    def _records(self, path: Path) -> Iterator[Decision | Outcome]:
        decision, outcome = msgspec.json.Decoder(Decision).decode, msgspec.json.Decoder(Outcome).decode
        whole = damaged = 0
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            while line := file.readline(_LONGEST_LINE):
                try:
                    record: Decision | Outcome = outcome(line) if '"event":' in line else decision(line)
                except (msgspec.DecodeError, RecursionError):
                    _require_known_version(path, line)
                    damaged += not line.isspace()
                    continue
                if record.version > FORMAT_VERSION:
                    _require_known_version(path, line)
                whole += 1
                yield record
        # One line may be torn. More, with nothing whole among them, is another kind of file.
        if damaged > 1 and not whole:
            raise SpillgateError(f"{printable(str(path))} holds no ledger records in UTF-8")
        self.damaged += damaged
        self._whole += whole


def _require_known_version(path: Path, line: str) -> None:
    try:
        version = msgspec.json.decode(line, type=_Versioned).version
    except (msgspec.DecodeError, RecursionError):
        return
    if version > FORMAT_VERSION:
        raise SpillgateError(f"{printable(str(path))} is in format {version}; upgrade spillgate to read it")

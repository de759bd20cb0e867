"""Following a conversation: where its shell stands, and which calls await a result."""

import hashlib
import re
from typing import NamedTuple

from spillgate.proxy.messages import Piece
from spillgate.proxy.provenance import attribution
from spillgate.proxy.provenance.calls import read_call
from spillgate.proxy.provenance.reads import Folders, Reads, TooManyNames, distinct
from spillgate.proxy.provenance.sources import Source, Sources

_TOOL_NAME = re.compile(r"[\w.:-]{1,80}")
_MOST_OPEN_CALLS = 200


class Call(NamedTuple):
    id: str
    tool: str | None
    reads: Reads
    digest: bytes


class Origin(NamedTuple):
    """Of one piece."""

    sources: list[Source]
    call: Call | None = None


class Trail(NamedTuple):
    started_in: Folders
    entered: Folders = ()
    """Some agents keep one shell, so that a `cd` holds for the next call. Others start each call afresh."""
    open_calls: tuple[Call, ...] = ()

    @property
    def folders(self) -> Folders:
        return distinct((*self.entered, *self.started_in))

    def digest(self) -> bytes:
        """Equal for trails after which every message reads the same."""
        known = self.started_in, self.entered, [call.digest for call in self.open_calls]
        return hashlib.sha256(ascii(known).encode()).digest()

    def follow(self, piece: Piece, sources: Sources) -> tuple["Trail", Origin]:
        """The trail after the piece, and where the piece came from. A call is judged with its result."""
        try:
            if piece.kind == "call":
                return self._call(piece, sources)
            if piece.kind == "result":
                return self._result(piece, sources)
            if piece.kind == "text":
                return self._text(piece.text, sources)
        except TooManyNames:
            return self, Origin([Source("tool-call-too-long")])
        return self, Origin([])

    def _call(self, piece: Piece, sources: Sources) -> tuple["Trail", Origin]:
        reads = read_call(piece.tool, piece.text, self.folders)
        digest = hashlib.sha256(ascii((piece, self.folders)).encode()).digest()
        call = Call(piece.call_id, piece.tool if _TOOL_NAME.fullmatch(piece.tool) else None, reads, digest)
        trail = self._replace(entered=reads.folders)
        if len(self.open_calls) >= _MOST_OPEN_CALLS:
            return trail, Origin(list(sources.of_call(reads, None)), call)
        return trail._replace(open_calls=(*self.open_calls, call)), Origin([], call)

    def _result(self, piece: Piece, sources: Sources) -> tuple["Trail", Origin]:
        text = attribution.output_of(piece.text)
        call = next((call for call in self.open_calls if piece.call_id in (call.id, "")), None)
        if call is None:
            return self, Origin(list(sources.of_text(text, self.folders)))
        folders = distinct((*(at for access in call.reads.accesses for at in access.folders), *self.folders))
        found = [*sources.of_call(call.reads, text), *sources.of_text(text, folders)]
        others = tuple(other for other in self.open_calls if other is not call)
        return self._replace(open_calls=others), Origin(found, call)

    def _text(self, text: str, sources: Sources) -> tuple["Trail", Origin]:
        trail = self._replace(started_in=distinct((*self.started_in, *attribution.working_folders(text))))
        found = [*sources.of_text(text, trail.folders), *sources.of_working_folder(text)]
        for tool, arguments in attribution.reported_calls(text):
            found += sources.of_call(read_call(tool, arguments, trail.folders), None)
        return trail, Origin(found)

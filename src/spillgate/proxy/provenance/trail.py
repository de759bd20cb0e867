"""Following a conversation: where its shell stands, and which calls await a result."""

import hashlib
import re
from typing import NamedTuple

from spillgate.proxy.messages import Piece
from spillgate.proxy.provenance.attribution import claims_of
from spillgate.proxy.provenance.calls import read_call
from spillgate.proxy.provenance.reads import Folders, Reads, TooManyNames, distinct
from spillgate.proxy.provenance.results import output_of
from spillgate.proxy.provenance.sources import Source, Sources

_TOOL_NAME = re.compile(r"[\w.:-]{1,80}")
_MOST_OPEN_CALLS = 200


class ToolCall(NamedTuple):
    id: str
    tool: str | None
    reads: Reads
    digest: bytes


class Origin(NamedTuple):
    """Of one piece."""

    sources: list[Source]
    call: ToolCall | None = None


_ORDINARY = Origin([])


class Trail(NamedTuple):
    started_in: Folders
    entered: Folders = ()
    """Some agents keep one shell, so that a `cd` holds for the next call. Others start each call afresh."""
    open_calls: tuple[ToolCall, ...] = ()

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
        return self, _ORDINARY

    def _call(self, piece: Piece, sources: Sources) -> tuple["Trail", Origin]:
        reads = read_call(piece.tool, piece.text, self.folders)
        digest = hashlib.sha256(ascii((piece, self.folders)).encode()).digest()
        call = ToolCall(
            piece.call_id, piece.tool if _TOOL_NAME.fullmatch(piece.tool) else None, reads, digest
        )
        trail = self._replace(entered=reads.folders)
        if len(self.open_calls) >= _MOST_OPEN_CALLS:
            return trail, Origin(list(sources.of_call(reads, None)), call)
        return trail._replace(open_calls=(*self.open_calls, call)), Origin([], call)

    def _result(self, piece: Piece, sources: Sources) -> tuple["Trail", Origin]:
        text = output_of(piece.text)
        call = next((call for call in self.open_calls if piece.call_id in (call.id, "")), None)
        found = list(sources.of_call(call.reads, text)) if call else []
        if claims := claims_of(text):
            ran_in = (folder for access in call.reads.accesses for folder in access.folders) if call else ()
            found += sources.of_names(claims.names, distinct((*ran_in, *self.folders)))
        others = tuple(other for other in self.open_calls if other is not call)
        return self._replace(open_calls=others), Origin(found, call)

    def _text(self, text: str, sources: Sources) -> tuple["Trail", Origin]:
        claims = claims_of(text)
        if claims is None:
            return self, _ORDINARY
        trail = self._replace(
            started_in=distinct((*claims.folders[:1], *self.started_in[:2], self.started_in[-1]))
        )
        found = [
            *sources.of_names(claims.names, trail.folders),
            *sources.of_codex_folders(claims.codex_folders),
        ]
        for tool, arguments in claims.calls:
            # The call's output is somewhere in the text, or in another message.
            found += sources.of_call(read_call(tool, arguments, trail.folders), None, text)
        return trail, Origin(found)

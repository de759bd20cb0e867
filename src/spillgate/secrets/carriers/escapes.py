"""Escapes inside a line: backslashes, terminal colours, percent signs, entities, split strings."""

import binascii
import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from spillgate.secrets.detectors.base import Span, compiled

_SURROGATE_PAIR = r"u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
# Any backslash but those of the commonest escapes, with what it escapes if that is known.
_UNUSUAL = (
    rf"\\(?![nrt\"'])({_SURROGATE_PAIR}|u[0-9a-fA-F]{{4}}|x[0-9a-fA-F]{{2}}|[0-3][0-7]{{2}}"
    r"|e(?=\[)|[\\`/_:=!@#$&-]|)"
)
_INVISIBLE = r"\x1b\[[0-9;?]*[A-Za-z]|\xe2\x80[\x8b-\x8d]"
_ENTITY = (
    r"&(?:#[0-9]{2,7}|#[xX][0-9a-fA-F]{2,6}|amp|quot|apos|lt|gt|nbsp|commat|colon|equals|sol|lowbar|period);"
)
_JOIN = r"[\"'] ?[+.] ?[\"']"
_SHELL_QUOTE = "'\"'\"'"


def _without_backslashes(text: bytes) -> bytes:
    """The codec is ten times as fast as a pattern, but knows only Python's escapes and warns of others."""
    return codecs.escape_decode(compiled(_UNUSUAL).sub(_for_codec, text))[0]


def _for_codec(match: re.Match[bytes]) -> bytes:
    escape = match[1]
    if escape in (b"", b"\\"):
        return b"\\\\"
    if len(escape) == 1:
        return escape.replace(b"e", b"\x1b")
    if escape.startswith(b"u"):
        units = bytes.fromhex(escape[1:].replace(b"\\u", b"").decode())
        return units.decode("utf-16-be", "replace").encode().replace(b"\\", b"\\\\")
    return match[0]


def _without_percents(text: bytes) -> bytes:
    from urllib.parse import unquote_to_bytes

    # In a form a plus is a space, and a real plus is written %2B.
    parts = (part.replace(b"+", b" ") if b"%" in part and b"=" in part else part for part in text.split(b" "))
    return unquote_to_bytes(b" ".join(parts))


def _without_entities(text: bytes) -> bytes:
    from html import unescape

    return compiled(_ENTITY).sub(
        lambda entity: unescape(entity[0].decode()).replace("\xa0", " ").encode(), text
    )


class Escape(NamedTuple):
    trigger: str
    undo: Callable[[bytes], bytes]


ESCAPES = (
    Escape(_INVISIBLE, lambda text: compiled(_INVISIBLE).sub(b"", text)),
    Escape(_ENTITY, _without_entities),
    Escape(r"%(?:[2-7CDE][0-9A-F]|[2-7][a-f]|0[9AaDd])", _without_percents),
    Escape(rf"[A-Za-z0-9_-]{_JOIN}[A-Za-z0-9_-]", lambda text: compiled(_JOIN).sub(b"", text)),
    Escape("=3D", binascii.a2b_qp),
    # Quotes within quotes, as CSV and shells write them.
    Escape(r'[=:,(> ]""[A-Za-z0-9]', lambda text: text.replace(b'""', b'"')),
    Escape(_SHELL_QUOTE, lambda text: text.replace(_SHELL_QUOTE.encode(), b"'")),
)


class Unescaped(NamedTuple):
    """The lines of a text that held escapes, each with one level of them undone."""

    sources: list[Span]
    pieces: list[bytes]

    def joined(self) -> bytes:
        return b"\n".join(self.pieces)

    def starts(self) -> list[int]:
        """Where each piece is in the joined text."""
        return list(accumulate((len(piece) + 1 for piece in self.pieces[:-1]), initial=0))


def unescape(data: bytes, triggers: Iterable[tuple[int, int]]) -> Unescaped:
    """`triggers` pairs an index of `ESCAPES` with a position, in the order of the text.

    A line loses one kind of escape at a time, so that each form it passes through gets scanned.
    """
    lines: dict[int, tuple[int, bytes]] = {}
    for start, end in _lines_with_backslashes(data):
        line = data[start:end]
        if (plain := _without_backslashes(line)) != line:
            lines[start] = end, plain
    start, end, tried = 0, -1, set()
    for kind, position in triggers:
        if position > end:
            start, end = _line_at(data, position)
        if start not in lines and (start, kind) not in tried:
            tried.add((start, kind))
            if (plain := ESCAPES[kind].undo(data[start:end])) != data[start:end]:
                lines[start] = end, plain
    ordered = sorted(lines.items())
    return Unescaped([(start, end) for start, (end, _) in ordered], [plain for _, (_, plain) in ordered])


def _lines_with_backslashes(data: bytes) -> Iterator[Span]:
    end = 0
    while (position := data.find(b"\\", end)) >= 0:
        start, end = _line_at(data, position)
        yield start, end


def _line_at(data: bytes, position: int) -> Span:
    end = data.find(b"\n", position)
    return data.rfind(b"\n", 0, position) + 1, len(data) if end < 0 else end

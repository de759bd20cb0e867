"""Credentials' columns and people's rows: CSV, Markdown, a database client's output, SQL dumps."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from spillgate.secrets.candidate import Candidate, Finder
from spillgate.secrets.text import MARGIN, Span, compiled, line_before
from spillgate.secrets.vocabulary import Grade, any_word, grade

_REACH = 2000
_HEADER_BYTE = r"[\w \t,|;\"+\x80-\xff-]"
_SPARE_CELLS = 4
_ALIGNED = b"  "
_SQL_FIELD = r"\s*+(?:[NE]?'((?:[^']|'')*+)'|\"([^\"]*+)\"|(?:[^,'\"()]|\([^()]*+\))*+)\s*"
_NEXT_FIELD = rf"(?:(?:,?\s*+(?>{MARGIN}))?\(|,){_SQL_FIELD}(?:(?=,)|(\)))"
_COLUMNS = rf"(?i)\(([^()]*+)\)\s*+(?>{MARGIN})(?:(values)\s*(?=\()|from stdin;\r?\n)"
_Table = tuple[Sequence[bytes], Iterable[Sequence[Span]]]


def table_finders() -> list[Finder]:
    names = f"password|passwd|secret|api[_ ]?key|access[_ ]key|_token|{any_word('personal-field')}"
    column = rf"(?:{names})[`\"\]]?"
    header = (
        rf"(?i){column} *(?:[,\t;] *\"?[a-z]|\||  [a-z])|(?:[,\t;|] ?|  )\"?[a-z_]{{0,16}}{column} *\r?\n"
    )
    statement = rf"(?i)\)\s*{MARGIN}(?:values\s*\(|from stdin;\r?\n)"
    return [
        Finder(header, partial(_in_tables, _under_header)),
        Finder(statement, partial(_in_tables, _statement)),
    ]


def _in_tables(
    read: Callable[[bytes, int, int], _Table], text: bytes, ends: Iterable[int]
) -> Iterator[Candidate]:
    done = 0
    for end in ends:
        # Every row is read. A header among another's rows only gets a few, or this would be quadratic.
        names, rows = read(text, end, len(text) if end > done else end + _REACH // 8)
        columns = [index for index, name in enumerate(names) if grade(name.decode("latin-1")) is Grade.SURE]
        is_personal = _describes_people(names)
        for cells in rows if columns or is_personal else ():
            done = max(done, cells[-1][1])
            # Anything may stand before the header and after the last row, so columns count from both sides.
            spare = len(cells) - len(names)
            for index in sorted({*columns, *(column + spare for column in columns)}):
                yield from _cell(text, *cells[index], has_margin=index == 0 and read is _under_header)
            if is_personal:
                yield from _row(text, cells[0][0], cells[: len(names) + _SPARE_CELLS][-1][1])


def _describes_people(names: Sequence[bytes]) -> bool:
    def count(*lists: str) -> int:
        field = compiled(rf"(?<![a-z]){any_word(*lists)}[\s\"`\]\d]*$")
        return len({found[0].strip() for name in names if (found := field.search(name.lower()))})

    return len(names) > 1 and count("personal-field") > 0 and count("personal-field", "supporting-field") > 1


def _under_header(text: bytes, end: int, limit: int) -> _Table:
    inside = end - 2
    rest = compiled(_HEADER_BYTE + r"*+\r?\n").match(text, inside, end + _REACH)
    lead = compiled(_HEADER_BYTE + "*").match(line_before(text, inside)[::-1])
    header = text[inside - lead.end() : rest.end()].rstrip() if rest and lead else b""
    if not rest or (header.endswith(b",") and b", " in header):  # A list in code goes on.
        return (), ()
    own = compiled(MARGIN).sub(b"", header, 1)
    separator = max((b",", b"|", b"\t", b";"), key=own.count)
    if separator not in own:
        separator, header = _ALIGNED, own
    names = [header[start:stop] for start, stop in _cells(header, 0, separator)]
    return (names, _rows(text, rest.end(), limit, separator, len(names))) if len(names) > 1 else ((), ())


def _statement(text: bytes, end: int, limit: int) -> _Table:
    for statement in compiled(_COLUMNS).finditer(text, max(end - _REACH, 0), end + 1):
        if statement.end() >= end - 1:
            names, position = statement[1].split(b","), statement.end()
            rows = (
                _tuples(text, position, limit)
                if statement[2]
                else _rows(text, position, limit, b"\t", len(names))
            )
            return names, (cells for cells in rows if len(cells) >= len(names))
    return (), ()


def _cells(row: bytes, position: int, separator: bytes) -> list[Span]:
    cells = []
    for cell in row.split(separator):
        if separator != _ALIGNED or cell.strip():
            cells.append((position, position + len(cell)))
        position += len(cell) + len(separator)
    return cells


def _rows(text: bytes, position: int, limit: int, separator: bytes, width: int) -> Iterator[Sequence[Span]]:
    """The cells of each line, until one has too few. Rules and rows that a quote breaks are passed over."""
    for line in compiled(r"(?m)^.*").finditer(text, position, limit):
        cells = _cells(line[0], line.start(), separator)
        if len(cells) >= width:
            yield cells
        elif line[0].count(b'"') % 2 == 0 and not compiled(rf"(?>{MARGIN})[+=| \r-]*").fullmatch(line[0]):
            return


def _tuples(text: bytes, position: int, limit: int) -> Iterator[Sequence[Span]]:
    """The fields of each bracket after VALUES. One that is not a string is empty."""
    cells = []
    while field := compiled(_NEXT_FIELD).match(text, position, min(position + _REACH, limit)):
        cells.append(
            max(field.span(1), field.span(2)) if field[1] or field[2] else (field.end(), field.end())
        )
        position = field.end()
        if field[3]:
            yield cells
            cells = []


def _cell(text: bytes, start: int, end: int, *, has_margin: bool) -> Iterator[Candidate]:
    margin = rf"(?:{MARGIN}(?<=[\s:>+\x92]))?" if has_margin else ""
    if cell := compiled(margin + r"[ \"`]*+([^\s\"'`<]++)").match(text, start, end):
        yield Candidate.at(text, cell.span(1), "table-password", "column", Grade.LIKELY, syntax="code")


def _row(text: bytes, start: int, end: int) -> Iterator[Candidate]:
    """Data has a name or a number in it, which the next line of a list of fields in code does not."""
    row = compiled(rf"(?:(?>{MARGIN})\|?)*+(.*[^\s|])").match(text, start, min(end, start + _REACH))
    if (
        row
        and re.search(rb"\b[A-Z][a-z\x80-\xff]+\b|\b\d{3}|\b[A-Z]{3,}[,|\t;]|[\xc3-\xe9]", row[1])
        and not compiled(r"=|\w[(\[]|[{}]").search(row[1])
    ):
        yield Candidate.at(text, row.span(1), "personal-table", "row", Grade.PERSONAL)

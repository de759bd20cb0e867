"""Values in a credential's column: CSV, Markdown, a database client's output, SQL dumps."""

from collections.abc import Iterable, Iterator, Sequence

from spillgate.secrets.detectors.base import MARGIN, Detector, Span, compiled, line_before, text_of
from spillgate.secrets.detectors.values import LONGEST_JUDGED, is_credential
from spillgate.secrets.vocabulary import Grade, grade

_COLUMN = r"(?:password|passwd|secret|api[_ ]?key|access[_ ]key|_token)[`\"\]]?"
_MOST_ROWS = 20
_REACH = 2000
_SEPARATORS = (b",", b"|", b"\t", b";")
_HEADER_BYTE = r"[\w \t,|;\"+\x80-\xff-]"
_CODE = r"[\w.]*[_.(\[][\w.()\[\]=]*|.*[=(]."
_SQL_FIELD = r"\s*+(?:[NE]?'((?:[^']|'')*+)'|\"([^\"]*+)\"|(?:[^,'\"()]|\([^()]*+\))*+)\s*"
_NEXT_FIELD = rf"(?:(?:,?\s*+(?>{MARGIN}))?\(|,){_SQL_FIELD}(?:(?=,)|(\)))"


def _under_header(data: bytes, _: int, end: int) -> Iterator[Span]:
    """Anything may stand before the header and after the last row, so columns count from both sides."""
    inside = end - 2
    rest = compiled(_HEADER_BYTE + r"*+\r?\n").match(data, inside, end + _REACH)
    if not rest:
        return
    lead = compiled(_HEADER_BYTE + "*").match(line_before(data, inside)[::-1])
    assert lead
    header = data[inside - lead.end() : rest.end()].rstrip()
    separator = max(_SEPARATORS, key=header.count)
    names = header.split(separator)
    columns = _credential_columns(names)
    for cells in _rows(data, rest.end(), separator, len(names)) if columns else ():
        for index in {side for column in columns for side in (column, len(cells) - len(names) + column)}:
            yield from _if_credential(data, *cells[index], is_first=index == 0)


def _in_statement(data: bytes, start: int, end: int) -> Iterator[Span]:
    pattern = rf"(?i)\(([^()]*+)\)\s*+(?>{MARGIN})(?:(values)\s*(?=\()|from stdin;\r?\n)"
    for statement in compiled(pattern).finditer(data, start - _REACH, end + 1):
        names = statement[1].split(b",")
        if statement[2]:
            rows = _tuples(data, statement.end())
        else:
            rows = _rows(data, statement.end(), b"\t", len(names))
        columns = _credential_columns(names)
        for cells in (cells for cells in rows if len(cells) >= len(names)):
            for column in columns:
                yield from _if_credential(data, *cells[column - len(names)], is_first=False)


def _credential_columns(names: Iterable[bytes]) -> list[int]:
    return [index for index, name in enumerate(names) if grade(name.decode("latin-1")) is Grade.SURE]


def _rows(data: bytes, position: int, separator: bytes, width: int) -> Iterator[Sequence[Span]]:
    """The cells of each line, until one has too few. Rules and rows that a quote breaks are passed over."""
    for row in data[position : position + _REACH].split(b"\n", _MOST_ROWS)[:_MOST_ROWS]:
        cells = []
        for cell in row.split(separator):
            cells.append((position, position + len(cell)))
            position += len(cell) + 1
        if len(cells) >= width:
            yield cells
        elif row.count(b'"') % 2 == 0 and not compiled(rf"(?>{MARGIN})[+=| \r-]*").fullmatch(row):
            return


def _tuples(data: bytes, position: int) -> Iterator[Sequence[Span]]:
    """The fields of each bracket after VALUES. One that is not a string is empty."""
    last, cells = position + _REACH, []
    while field := compiled(_NEXT_FIELD).match(data, position, last):
        cells.append(max(field.span(1), field.span(2), (field.start(), field.start())))
        position = field.end()
        if field[3]:
            yield cells
            cells = []


def _if_credential(data: bytes, start: int, end: int, *, is_first: bool) -> Iterator[Span]:
    margin = rf"(?:{MARGIN}(?<=[\s:>+\x92]))?" if is_first else ""
    cell = compiled(margin + r"[ \"`]*+(.*?)(?:[\s\"'`<].*)?").fullmatch(data, start, end)
    if (
        cell
        and not compiled(_CODE).fullmatch(cell[1])
        and is_credential(text_of(data, *cell.span(1))[:LONGEST_JUDGED], Grade.LIKELY)
    ):
        yield cell.span(1)


_HEADER = (
    rf"(?i){_COLUMN} *(?:[,\t;] *\"?[a-z]|\|)|[,\t;|] *\"?(?:[a-z]{{1,12}}[_ ]){{0,2}}[a-z]*{_COLUMN} *\r?\n"
)
_STATEMENT = rf"(?i){_COLUMN}(?:,[^()]*)?\)\s*{MARGIN}(?:values\s*\(|from stdin;\r?\n)"
DETECTORS = [
    Detector("table-password", _HEADER, _under_header, reach=1),
    Detector("table-password", _STATEMENT, _in_statement, _REACH),
]

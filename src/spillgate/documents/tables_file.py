"""The rows of SQLite databases and spreadsheets, as lines of cells with tabs between them."""

import io
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import closing

# These hold the names of tables and of migrations, which the project's code has too.
_BOOKKEEPING_TABLE = r"(?i)^sqlite_|migration|schema_history|^alembic_"


def spreadsheet_text(data: bytes) -> bytes | None:
    """None if it is no spreadsheet."""
    from python_calamine import load_workbook

    try:
        book = load_workbook(io.BytesIO(data))
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        return _lines(row for sheet in sheets for row in sheet.to_python())
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # PyO3 raises a panic of the Rust library as one (its PanicException).
        return None


def database_text(data: bytes, log: bytes) -> bytes:
    """From the bytes of the file and of its write-ahead log. Raises `sqlite3.Error`.

    Opening the file itself would lock it and write beside it, and a copy would put it on disk.
    """
    return _lines(_database_rows(_with_log(data, log)))


def _database_rows(data: bytes) -> Iterator[Iterable[object]]:
    import sqlite3

    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(data)
        database.text_factory = lambda text: text.decode(errors="replace")
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
        for (table,) in tables.fetchall():
            if not re.search(_BOOKKEEPING_TABLE, table):
                yield from database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))


def _with_log(data: bytes, log: bytes) -> bytes:
    """The database after the log's committed transactions (sqlite.org/fileformat.html, section 4)."""
    pages, size = bytearray(data), int.from_bytes(log[8:12])
    waiting: dict[int, bytes] = {}
    for start in range(32, len(log) - size - 23, size + 24):
        number, pages_at_commit, salt = struct.unpack_from(">II8s", log, start)
        if salt != log[16:24]:
            break
        waiting[number] = log[start + 24 : start + 24 + size]
        if pages_at_commit:
            pages += bytes(min(max(pages_at_commit * size - len(pages), 0), len(log)))
            for number, page in waiting.items():
                pages[(number - 1) * size : number * size] = page
            waiting = {}
    pages[18:20] = b"\1\1"  # A database in memory cannot have a log (sqlite.org/c3ref/deserialize.html).
    return bytes(pages)


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    return "\n".join("\t".join(map(_cell, row)) for row in rows).encode(errors="replace")


def _cell(value: object) -> str:
    if isinstance(value, bytes):
        return "" if b"\0" in value else value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)

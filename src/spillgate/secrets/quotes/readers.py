"""The text that a program could print from a file, whatever format the file is in."""

import io
import re
import struct
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

from spillgate.errors import Missing, TooLarge, Unreadable
from spillgate.files import read_regular
from spillgate.secrets.decode.containers import is_container, unpack
from spillgate.secrets.layers import Layers
from spillgate.secrets.text import compiled

MAX_TEXT_BYTES = 128_000_000
SQLITE = b"SQLite format 3\0"
_ZIP, _OLE = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_LFS_POINTER = b"version https://git-lfs."
_DEEPEST = 4
_LARGEST_KEY = 64
_TEXT_PER_NUL = 100
_SMALL_BYTES = 100_000
# Keys, encrypted data, media and what tools leave behind. No program prints more of them than `strings` does.
_WITHOUT_TEXT = (
    r"(?i)(\.(key|p12|pfx|p8|pkcs12|jks|jceks|bks|keystore|truststore|keytab|kdbx|der|crt|cer|crl|p7[bs]|snk|pem"
    r"|mobileprovision|gpg|pgp|kbx|age|enc|encrypted|png|jpe?g|gif|webp|avif|heic|bmp|tiff?|ico|icns|[ew]mf|mp[34]"
    r"|mov|wav|ogg|webm|woff2?|[ot]tf|eot|odttf|pyc|sw[nop]|ds_store|mylogin\.cnf)|-(wal|shm|journal)"
    r"|thumbs\.db|printersettings\d*\.bin)$"
)
_ENCRYPTED = (b"\0GITCRYPT", b"Salted__", b"age-encryption.org/")
_PARAGRAPH_END = r"</(?:\w+:)?(?:p|h|si|row|tr|table-row)>"


class Unsupported(Unreadable):
    def __init__(self) -> None:
        super().__init__("its text cannot be read")


def texts_in(path: str, data: bytes, depth: int = 0) -> Iterator[bytes]:
    """As UTF-8 with line feeds. Raises `Unreadable` once it has given what it can, if that is not all."""
    try:
        for text in _texts_in(path, data, depth):
            yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
    except TooLarge:
        raise
    except Exception:  # Each library has errors of its own for damaged and encrypted data.
        raise Unsupported from None


def _texts_in(path: str, data: bytes, depth: int) -> Iterator[bytes]:
    layers = Layers(data)
    if data.startswith(b"%PDF-") or depth > _DEEPEST:
        raise Unsupported
    if not layers.is_binary:
        yield b"" if data.startswith(_LFS_POINTER) else layers.text
    elif data.startswith(SQLITE):
        yield _rows(_database_rows(_with_log(path, data)))
    elif data.startswith((_ZIP, _OLE)) and (sheets := _sheets(data)) is not None:
        yield sheets
    elif compiled(_WITHOUT_TEXT).search(path.encode(errors="replace")) or data.startswith(_ENCRYPTED):
        return
    elif data.startswith(_ZIP) or data[257:262] == b"ustar" or is_container(data):
        for name, member in _members(path, data):
            yield from texts_in(f"{path}/{name}", member, depth + 1)
    elif not (yield from _legacy_texts(data)) and len(data) > _LARGEST_KEY:
        raise Unsupported


def _legacy_texts(data: bytes) -> Generator[bytes, None, bool]:
    """A short text fits many encodings, so it is read in each that is proposed. False if there is none."""
    from charset_normalizer import from_bytes

    yield b"\n".join(compiled(r"[^\0-\x08\x0e-\x1f]{6,}").findall(data)).decode(errors="replace").encode()
    if data.count(0) * _TEXT_PER_NUL > len(data):
        return False
    # The lines in ASCII read the same in all of them, and would drown the few that tell them apart.
    lines = b"\n".join(line for line in data.replace(b"\0", b" ").splitlines() if not line.isascii())
    proposed = list(from_bytes(lines))
    yield from (str(match).encode() for match in (proposed if len(lines) < _SMALL_BYTES else proposed[:2]))
    return bool(proposed)


def _members(path: str, data: bytes) -> Iterator[tuple[str, bytes]]:
    import tarfile
    import zipfile

    if data.startswith(_ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _limit(sum(member.file_size for member in archive.infolist()))
            is_document = not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
            for name in archive.namelist():
                member = archive.read(name)
                is_markup = is_document and name.endswith((".xml", ".rels", ".rdf", "mimetype"))
                yield name, _without_markup(member) if is_markup else member
    elif is_container(data):
        name = path.rpartition("/")[2].rpartition(".")[0]
        yield from ((name, member) for member in unpack(data, MAX_TEXT_BYTES))
    else:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
            _limit(sum(member.size for member in tar))
            files = ((member.name, tar.extractfile(member)) for member in tar if member.isfile())
            yield from ((name, file.read()) for name, file in files if file)


def _limit(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise TooLarge(MAX_TEXT_BYTES)


def _without_markup(xml: bytes) -> bytes:
    """A word processor may split a sentence, and even a word, over several elements."""
    return compiled(r"<[^<>]*>").sub(b"", compiled(_PARAGRAPH_END).sub(b"\n", xml)) if b"<" in xml else b""


def _sheets(data: bytes) -> bytes | None:
    """None if it is no spreadsheet."""
    from python_calamine import CalamineError, load_workbook

    try:
        book = load_workbook(io.BytesIO(data))
        return _rows(row for name in book.sheet_names for row in book.get_sheet_by_name(name).to_python())
    except CalamineError:
        return None


def _database_rows(data: bytes) -> Iterator[Iterable[object]]:
    import sqlite3

    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(data)
        database.text_factory = lambda text: text.decode(errors="replace")
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
        for (table,) in tables.fetchall():
            # These hold the names of tables and of migrations, which the project's code has too.
            if not re.search(r"(?i)^sqlite_|migration|schema_history|^alembic_", table):
                yield from database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))


def _with_log(path: str, data: bytes) -> bytes:
    """The database with the transactions of its write-ahead log (sqlite.org/fileformat.html, section 4).

    Opening the file itself would lock it and write beside it, and a copy would put it on disk.
    """
    try:
        log = read_regular(f"{path}-wal", MAX_TEXT_BYTES)
    except Missing:
        log = b""
    pages, size, waiting = bytearray(data), int.from_bytes(log[8:12]), {}
    for start in range(32, len(log) - size - 23, size + 24):
        number, pages_at_commit, salt = struct.unpack_from(">II8s", log, start)
        if salt != log[16:24]:
            break
        waiting[number] = log[start + 24 : start + 24 + size]
        if pages_at_commit:
            _limit(pages_at_commit * size)
            pages += bytes(max(pages_at_commit * size - len(pages), 0))
            for number, page in waiting.items():
                pages[(number - 1) * size : number * size] = page
            waiting = {}
    pages[18:20] = b"\1\1"  # sqlite3_deserialize refuses a database that says it has a log.
    return bytes(pages)


def _rows(rows: Iterable[Iterable[object]]) -> bytes:
    return "\n".join("\t".join(map(_cell, row)) for row in rows).encode(errors="replace")


def _cell(value: object) -> str:
    if isinstance(value, bytes):
        return "" if b"\0" in value else value.decode(errors="replace")
    return (
        "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)
    )

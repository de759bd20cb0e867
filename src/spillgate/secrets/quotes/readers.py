"""The text that a program could print from a file, whatever format the file is in."""

import os
import re
from collections.abc import Generator, Iterator

from spillgate.errors import TooLarge, Unreadable
from spillgate.files import read_regular
from spillgate.secrets.decode.containers import is_container, unpack
from spillgate.secrets.layers import Layers

MAX_TEXT_BYTES = 128_000_000
SQLITE = b"SQLite format 3\0"
MEDIA_SUFFIXES = (
    ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".heic", ".bmp", ".tif", ".tiff", ".ico", ".icns",
    ".emf", ".wmf", ".mp3", ".mp4", ".mov", ".wav", ".ogg", ".webm", ".woff", ".woff2", ".ttf", ".otf",
    ".jfif", ".heif", ".jxl", ".psd", ".dng", ".avi", ".mkv", ".m4a", ".m4v", ".aac", ".flac", ".opus",
)  # fmt: skip
# Keys, encrypted data, and what tools leave behind.
_WITHOUT_TEXT = (
    r"(\.(key|p12|pfx|p8|pk8|pkcs(8|12)|jks|jceks|bks|keystore|truststore|keytab|kdbx|der|crt|cer|crl|p7[bs]|snk|pem"
    r"|mobileprovision|gpg|pgp|kbx|age|enc|encrypted|aes|eot|odttf|pyc|sw[nop]|ds_store|mylogin\.cnf)"
    r"|-(wal|shm|journal)|thumbs\.db|printersettings\d*\.bin)$"
)
# The same by their first bytes: images and sound, Java's key stores, and what is encrypted.
_STARTS_WITHOUT_TEXT = (
    b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"\xfe\xed\xfe\xed", b"\xce\xce\xce\xce",
    b"\0GITCRYPT", b"Salted__", b"age-encryption.org/",
)  # fmt: skip
_ZIP, _OLE = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_DEEPEST = 4
_LARGEST_RAW_KEY = 64
_TEXT_PER_NUL = 100
_SMALL_BYTES = 100_000


class Unsupported(Unreadable):
    def __init__(self) -> None:
        super().__init__("its text cannot be read")


def texts_in(path: str, data: bytes) -> Iterator[bytes]:
    """As UTF-8 with line feeds. Raises `Unsupported` or `TooLarge` after giving what it can."""
    try:
        for text in _texts_in(path, data, 0):
            yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
    except TooLarge:
        raise
    except Exception:  # Each library has errors of its own for damaged and encrypted data.
        raise Unsupported from None


def _texts_in(path: str, data: bytes, depth: int) -> Iterator[bytes]:
    layers, name = Layers(data), path.lower()
    if data.startswith(b"%PDF-") or depth > _DEEPEST:
        raise Unsupported
    if not layers.is_binary:
        # Where Git LFS has not fetched a file, git has only this pointer to it.
        yield b"" if data.startswith(b"version https://git-lfs.") else layers.text
        return
    if _has_no_text(name, data):
        return
    from spillgate.documents.archive_file import tar_members, zip_members
    from spillgate.documents.tables_file import database_text, spreadsheet_text

    if data.startswith(SQLITE):
        log = f"{path}-wal"
        yield database_text(data, read_regular(log, MAX_TEXT_BYTES) if os.path.isfile(log) else b"")
    elif data.startswith((_ZIP, _OLE)) and (sheets := spreadsheet_text(data)) is not None:
        yield sheets
    elif data.startswith(_ZIP) or data[257:262] == b"ustar":
        for inner, member in (zip_members if data.startswith(_ZIP) else tar_members)(data, MAX_TEXT_BYTES):
            yield from _texts_in(f"{path}/{inner}", member, depth + 1)
    elif is_container(data):
        for content in unpack(data, MAX_TEXT_BYTES):
            yield from _texts_in(os.path.splitext(path)[0], content, depth + 1)
    elif not (yield from _legacy_texts(data)) and len(data) > _LARGEST_RAW_KEY:
        raise Unsupported


def _has_no_text(name: str, data: bytes) -> bool:
    if (
        name.endswith(MEDIA_SUFFIXES)
        or re.search(_WITHOUT_TEXT, name)
        or data.startswith(_STARTS_WITHOUT_TEXT)
    ):
        return True
    # A key or certificate in DER is one sequence, which starts with its own length (X.690, 8.1.3).
    head = 2 + (data[1] - 0x80 if data[1:2] > b"\x80" else 0)
    return data[:1] == b"0" and int.from_bytes(data[2:head] or data[1:2]) == len(data) - head


def _legacy_texts(data: bytes) -> Generator[bytes, None, bool]:
    """A short text fits many encodings, so it is read in each that is proposed. False if there is none."""
    from charset_normalizer import from_bytes

    yield data.replace(b"\0", b"\n").decode(errors="replace").encode()
    if data.count(0) * _TEXT_PER_NUL > len(data):
        return False
    # The lines in ASCII read the same in all of them, and would drown the few that tell them apart.
    lines = b"\n".join(line for line in data.replace(b"\0", b" ").splitlines() if not line.isascii())
    proposed = list(from_bytes(lines))
    yield from (str(match).encode() for match in (proposed if len(lines) < _SMALL_BYTES else proposed[:2]))
    return bool(proposed)

"""Compressed data and archives."""

import io
import zlib
from collections.abc import Iterator

from spillgate.errors import TooLarge, Unreadable

_GZIP, _XZ, _ZIP = b"\x1f\x8b\x08", b"\xfd7zXZ\0", b"PK\3\4"
_BZIP2 = tuple(b"BZh%d1AY" % level for level in range(1, 10))
_ZLIB = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
# Zstandard, LZ4, 7-Zip, RAR and PDF.
_SEALED = (b"\x28\xb5\x2f\xfd", b"\x04\x22\x4d\x18", b"7z\xbc\xaf", b"Rar!\x1a", b"%PDF-")
_IMAGES = (b"\x89PNG\r", b"\xff\xd8\xff\xe0", b"\xff\xd8\xff\xe1", b"\xff\xd8\xff\xdb", b"GIF8", b"RIFF")
_LARGEST_ICON = 4000
_MAGIC = (_GZIP, _XZ, _ZIP, *_BZIP2, *_ZLIB, *_SEALED, *_IMAGES)


class Sealed(Unreadable):
    """Holds something that cannot be read as text."""

    def __init__(self) -> None:
        super().__init__("holds an image, a document or an archive that cannot be read as text")


class Icon(Sealed):
    """A small image. Style sheets and pages have them inline."""


def is_container(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def unpack(data: bytes, limit: int) -> Iterator[bytes]:
    """What a container holds. Raises `TooLarge` past `limit` bytes, or `Sealed`, after giving what it can."""
    if data.startswith(_SEALED) or (data.startswith(_IMAGES) and len(data) > _LARGEST_ICON):
        raise Sealed
    if data.startswith(_IMAGES):
        raise Icon
    room = limit
    try:
        for content in _members(data, limit + 1):
            yield content
            room -= len(content)
            if room < 0:
                raise TooLarge(limit)
    except TooLarge:
        raise
    except Exception:  # Each library has errors of its own for damaged and encrypted data.
        # Two bytes of magic also occur by chance.
        if not data.startswith(_ZLIB):
            raise Sealed from None


def _members(data: bytes, most: int) -> Iterator[bytes]:
    if data.startswith(_ZLIB):
        yield zlib.decompressobj().decompress(data, most)
    elif data.startswith(_ZIP):
        import zipfile

        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.infolist():
                # zipfile does not bound what its other methods inflate.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise Sealed
                with archive.open(member) as file:
                    yield file.read(most)
    else:
        import bz2
        import gzip
        import lzma

        opener = gzip.open if data.startswith(_GZIP) else bz2.open if data.startswith(_BZIP2) else lzma.open
        with opener(io.BytesIO(data)) as file:
            yield file.read(most)

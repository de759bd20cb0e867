"""Storing files as git's objects, in one uncompressed pack. The format is in gitformat-pack(5).

`git add` takes several times as long, since it hashes each byte twice with a slower SHA-1.
"""

import hashlib
import struct
import zlib
from bisect import bisect_right
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from spillgate.repo.trees import blob_id

_BLOB = 3
_LARGE_OFFSET = 1 << 31
_sha1 = partial(hashlib.sha1, usedforsecurity=False)


def write_pack(objects: Path, contents: Iterable[bytes]) -> None:
    places: dict[bytes, tuple[int, int]] = {}
    path = objects / "pack/pack-files.pack"
    with open(path, "w+b") as pack:
        pack.seek(12)
        for data in contents:
            if (name := bytes.fromhex(blob_id(data))) not in places:
                entry = _entry_header(len(data)) + zlib.compress(data, 0)
                places[name] = pack.tell(), zlib.crc32(entry)
                pack.write(entry)
        pack.seek(0)
        pack.write(struct.pack(">4sII", b"PACK", 2, len(places)))
        pack.seek(0)
        pack.write(checksum := hashlib.file_digest(pack, _sha1).digest())
    # git takes a pack into use once its index is there.
    path.with_suffix(".idx").write_bytes(_index(places, checksum))


def _entry_header(size: int) -> bytes:
    header, size = [_BLOB << 4 | size & 0x0F], size >> 4
    while size:
        header[-1] |= 0x80
        header.append(size & 0x7F)
        size >>= 7
    return bytes(header)


def _index(places: dict[bytes, tuple[int, int]], checksum: bytes) -> bytes:
    """`places` has each object's offset and CRC."""
    names = sorted(places)
    counts = [bisect_right(names, first, key=lambda name: name[0]) for first in range(256)]
    offsets, large = [], list[int]()
    for offset, _ in map(places.__getitem__, names):
        offsets.append(offset if offset < _LARGE_OFFSET else _LARGE_OFFSET + len(large))
        large += [offset] if offset >= _LARGE_OFFSET else []
    index = struct.pack(">4s257I", b"\xfftOc", 2, *counts) + b"".join(names)
    index += struct.pack(f">{2 * len(names)}I", *(places[name][1] for name in names), *offsets)
    index += struct.pack(f">{len(large)}Q", *large) + checksum
    return index + _sha1(index).digest()

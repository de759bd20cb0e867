"""The members of zip and tar archives. Of an office document, which is a zip archive, just the words."""

import io
import re
import tarfile
import zipfile
from collections.abc import Iterator

from spillgate.errors import TooLarge

_ENCRYPTED = 1
_PARAGRAPH_END = rb"</(?:\w+:)?(?:p|h|si|row|tr|table-row)>"
_GAP = rb"</c>|<\w+:(?:tab|br|s|line-break)\b[^<>]*/>"


def zip_members(data: bytes, limit: int) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise TooLarge(limit)
        is_document = not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
        # No program shows the text of an encrypted member without being given the password.
        for name in (each.filename for each in archive.infolist() if not each.flag_bits & _ENCRYPTED):
            if is_document and name.endswith((".xml", ".rels", ".rdf")):
                yield name, _words(archive.read(name))
            elif name != "mimetype":
                yield name, archive.read(name)


def tar_members(data: bytes, limit: int) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        if sum(member.size for member in archive) > limit:
            raise TooLarge(limit)
        for member in archive:
            if file := member.isfile() and archive.extractfile(member):
                yield member.name, file.read()


def _words(xml: bytes) -> bytes:
    """A word processor may split a sentence, and even a word, over several elements."""
    spaced = re.sub(_GAP, b"\t", re.sub(_PARAGRAPH_END, b"\n", xml))
    return re.sub(rb"<[^<>]*>", b"", spaced)

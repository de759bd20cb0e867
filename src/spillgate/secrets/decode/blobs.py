"""Runs of base64 and hexadecimal, and the bytes that they stand for."""

import binascii
import string
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spillgate.secrets.decode.containers import is_container
from spillgate.secrets.text import compiled

_BASE64 = "[A-Za-z0-9+/_-]"
_ALPHABET = (string.ascii_letters + string.digits + "+/_-").encode()
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_IN_ALPHABET = bytes(byte in _ALPHABET for byte in range(256))
_IN_RUN = bytes(byte in _ALPHABET[:-2] for byte in range(256))
_PRINTABLE = bytes(chr(byte) in string.printable for byte in range(256))
_NARROWEST_WRAP = 40
_SAMPLE = 256
_BYTE = r"(?:0x)?[0-9a-fA-F]{2}"
_DUMP_LINE = r"[0-9a-f]{7,8}:? +((?:[0-9a-f]{2} {0,2}){1,16})"

# Runs are matched from a digit or a capital that is rare in words, which lets the scan skip most text.
_RARE = "[0-9GHJKQVWXYZ]"
_DIGIT = "[A-Za-z0-9+/]"
_RUN_END = _DIGIT + "*(?:[^A-Za-z0-9+/]|$)"
_SEAM = "[A-Z0-9][a-z]{1,2}[A-Z0-9]"
# Four digits that stand for three printable bytes.
_TEXT_QUARTET = "[CDI-Za-f][AC-HQS-Xgi-nwyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589]" + _DIGIT
_TEXT_RUN = f"{_RARE}{_DIGIT}{{0,3}}(?:{_TEXT_QUARTET}){{3}}{_DIGIT}{{2}}{_RUN_END}"
_HEX_RUN = "(?:[2-7][0-9a-fA-F]){10}[0-9a-fA-F]*(?:[^0-9a-fA-F]|$)"
_SEAMS = f"{_RARE}[a-z]{{0,2}}[A-Z0-9]{_DIGIT}*{_SEAM}{_DIGIT}*(?:{_SEAM}|[0-9]{{4}})"
_ONE_CASE = (
    "[0-9][a-z][a-z0-9]{11}|[0-9][A-Z][A-Z0-9]{11}|[0-9][a-f]*[_-][0-9a-f]{12}"  # The last ends a UUID.
)
_RANDOM_RUN = f"(?:{_SEAMS}|{_ONE_CASE}|(?:[0-9]+[A-Za-z]+){{3}}{_DIGIT}{{4}}){_RUN_END}"
_SPACED_HEX = r"(?:[2-7][0-9a-fA-F](?:[ :]|, ?0x| 0x)){8}|[0-9]{4}:? +(?:[0-9a-f]{2} ?){8}"
_DIGEST = r"sha(?:256[-=:][\w+/-]{,64}|(?:384|512)-[\w+/]{,86})"
_WIDE = r"(?:^|[^\x00]|[^\t-~]\x00)(?:[\t-~]\x00){8}"


class Blob(NamedTuple):
    start: int
    end: int
    contents: list[bytes]


def is_long_run(data: bytes, end: int) -> bool:
    """Whether a match of `RANDOM_RUN` is more than an id, of which a request holds hundreds."""
    tail = data[max(end - 31, 0) : end - 1]
    return len(tail) >= 29 and 0 not in tail.translate(_IN_RUN) and not tail.islower()


def is_digest(data: bytes, end: int) -> bool:
    """Whether a match of `RANDOM_RUN` is in a digest that says so, as on each line of a lock file."""
    label = data.rfind(b"sha", max(end - 100, 0), end)
    return label >= 0 and compiled(_DIGEST).fullmatch(data, label, end - 1) is not None


def is_further_line(data: bytes, end: int) -> bool:
    """Whether a match of `RANDOM_RUN` ends a later line of wrapped base64, as in a certificate."""
    above, _, line = data[max(end - 130, 0) : end - 1].rpartition(b"\n")
    return (
        len(above) >= 40
        and len(line) >= 60
        and 0 not in (above.rstrip()[-40:] + line.strip()).translate(_IN_RUN)
    )


def _encoded_run(data: bytes, position: int, floor: int) -> Blob:
    """The run around `position`, from `floor` at the earliest, with its further lines if it is wrapped."""
    near = max(position - _SAMPLE, floor)
    if 0 not in (marks := data[near:position].translate(_IN_ALPHABET)):
        near, marks = floor, data[floor:position].translate(_IN_ALPHABET)
    start = near + marks.rfind(0) + 1
    end = _end_of_run(data, position)
    lines = [data[start:end]]
    width = len(lines[0].lstrip(b"+-"))
    while len(lines[-1]) >= width >= _NARROWEST_WRAP and (line := _next_line(data, end, width)):
        lines.append(line[0])
        end = line[1]
    run = b"".join(lines)
    contents = [content for content in _decodings(run) if _is_worth_scanning(content)]
    return Blob(start, end, contents)


def _spaced_hex(data: bytes, position: int, floor: int) -> Blob:
    """Bytes listed one by one, or the output of `xxd` or `hexdump -C`."""
    first = compiled(_SPACED_HEX).search(data, max(position - 48, floor), position + 1)
    position = first.start() if first else position
    start = max(position - 4, floor)
    if dump := compiled(rf"(?:[^\n]{{,12}}?{_DUMP_LINE}[^\n]*\n?)++").match(data, start):
        digits = b"".join(compiled(_DUMP_LINE + r"[^\n]*").findall(dump[0]))
        return Blob(start, dump.end(), [bytes.fromhex(digits.decode())])
    listed = compiled(rf"(?:{_BYTE}\b[\s,:]*)*+").match(data, position)
    assert listed
    digits = b"".join(compiled(r"[0-9a-fA-F]{2}\b").findall(listed[0]))
    return Blob(position, listed.end() + 1, list(filter(_is_worth_scanning, [binascii.a2b_hex(digits)])))


def _wide_text(data: bytes, position: int, floor: int) -> Blob:
    """UTF-16 inside something else. `position` is at the end of its eighth character."""
    start = max(position - 15, floor)
    run = compiled(r"(?:[\t-~]\x00)*+[\t-~]?").match(data, start)
    assert run
    return Blob(start, run.end() - 1, [run[0][::2]])


def _end_of_run(data: bytes, position: int) -> int:
    run = compiled(_BASE64 + "*").match(data, position)
    assert run
    return run.end()


def _next_line(data: bytes, end: int, width: int) -> tuple[bytes, int] | None:
    pattern = (
        rf"\r?\n[ \t]*(?:[0-9]+(?:[\t:|]|\xe2\x86\x92))?(?:[ \t>+-]*[ \t])?({_BASE64}+)(?==*(?:[\r\n\"']|$))"
    )
    line = compiled(pattern).match(data, end)
    if not line:
        return None
    # A diff's mark is also a character of the alphabet.
    is_marked = line[1][:1] in b"+-" and (
        len(line[1]) > width or line[1][:1] == data[end - width - 1 : end - width]
    )
    text = line[1][is_marked:]
    return (text, line.end()) if len(text) == width or (len(text) < width and width % 4 == 0) else None


def _decodings(run: bytes) -> Iterator[bytes]:
    """A path or a prefix may share the run with what is encoded, so its start is not known."""
    for digits in (
        compiled("[0-9a-fA-F]{24,}").findall(run) if compiled("[0-9a-fA-F]{24}").search(run[:64]) else ()
    ):
        yield binascii.a2b_hex(digits[len(digits) % 2 :])
    run = run.translate(_URL_SAFE)
    for skip in range(4):
        sample = _from_base64(run[skip : skip + _SAMPLE])
        if skip == 0 or _has_text(sample) or is_container(sample):
            yield _from_base64(run[skip:]) if len(run) > _SAMPLE else sample


def _from_base64(run: bytes) -> bytes:
    return binascii.a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==")


def _has_text(content: bytes) -> bool:
    return b"\1" * min(max(len(content), 10), 14) in content.translate(_PRINTABLE)


def _is_worth_scanning(content: bytes) -> bool:
    if _has_text(content) or is_container(content):
        return True
    # Text in another script, or in UTF-16.
    sample = content[:96]
    return len(sample) >= 24 and (
        "\ufffd" not in sample.decode(errors="replace")[:-1] or sample.count(0) * 3 > len(sample)
    )


# Each trigger with its reader, which gets the text, the last byte matched and the end of its previous blob.
_READERS = {
    f"{_TEXT_RUN}|{_HEX_RUN}": _encoded_run,
    _SPACED_HEX: _spaced_hex,
    _WIDE: _wide_text,
    _RANDOM_RUN: _encoded_run,
}
TRIGGERS = tuple(_READERS)
RANDOM_RUN = TRIGGERS.index(_RANDOM_RUN)


def read_blobs(data: bytes, triggers: Iterable[tuple[int, int]]) -> Iterator[Blob]:
    """`triggers` pairs an index of `TRIGGERS` with a position, in the order of the text."""
    done = dict.fromkeys(_READERS.values(), -1)
    for kind, position in triggers:
        read = _READERS[TRIGGERS[kind]]
        if position > done[read]:
            blob = read(data, position, max(done[read], 0))
            done[read] = blob.end
            yield blob

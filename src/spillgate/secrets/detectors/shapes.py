"""Secrets with a structure of their own: private keys, JWTs and Kubernetes Secrets."""

import binascii
from collections.abc import Iterator

from spillgate.secrets.detectors.base import MARGIN, Detector, Span, compiled, text_of
from spillgate.secrets.detectors.values import LONGEST_JUDGED, is_placeholder, is_reference
from spillgate.secrets.randomness import looks_random

_KEY_LABEL = r"(?:(?:[A-Z0-9]+ )*PRIVATE KEY(?: BLOCK)?|OpenVPN Static key V1) ?----"
_KEY_LINE = r"[A-Za-z0-9+/]{32,}"
_LONGEST_KEY = 16_000
_LONGEST_MANIFEST = 16_000


def _private_key(data: bytes, start: int, end: int) -> Iterator[Span]:
    """The words of a header alone are no secret: programs that read keys hold them."""
    following = data[end : end + 400].partition(b"--END")[0]
    body = compiled(_KEY_LINE).search(following)
    if body and (b"AAAA" in body[0] or looks_random(body[0].decode(), wordiness=0.4)):
        footer = compiled("-*END " + _KEY_LABEL + "-?").search(data, end, end + _LONGEST_KEY)
        yield start, footer.end() if footer else end + body.end()


def _key_tail(data: bytes, start: int, end: int) -> Iterator[Span]:
    """The last lines of a key, as `tail` or a diff shows them."""
    body = compiled(_KEY_LINE).search(data, max(start - 160, 0), start)
    if body and looks_random(body[0].decode(), wordiness=0.4):
        yield body.start(), end


def _putty_key(data: bytes, start: int, end: int) -> Iterator[Span]:
    if body := compiled(_KEY_LINE).search(data, end, end + 100):
        yield body.span()


def _jwt(data: bytes, start: int, end: int) -> Iterator[Span]:
    token = compiled(r"[\w-]{,4000}+(?:\.[\w-]{,16000}+){2,4}(?<!\.)").match(data, start)
    signature = token[0].rpartition(b".")[2].decode() if token else ""
    if token and len(signature) >= 16 and looks_random(signature, wordiness=0.7):
        yield token.span()


def _kubernetes_secret(data: bytes, start: int, end: int) -> Iterator[Span]:
    """`kind` may come before or after `data`, and the document may be YAML or JSON."""
    first = max(start - _LONGEST_MANIFEST, 0)
    first = max(
        first, *(data.rfind(mark, first, start) for mark in (b"---\n", b"---\r", b"kind:", b'"kind"'))
    )
    boundary = compiled(r"---\r?\n|\bkind\"?:").search(data, end, end + _LONGEST_MANIFEST)
    last = boundary.start() if boundary else end + _LONGEST_MANIFEST
    block = rf"\b(?:data|stringData)\"?: *(?:\{{(?P<flow>[^{{}}]*)|\r?\n(?=(?P<margin>{MARGIN})))"
    for section in compiled(block).finditer(data, first, last):
        if section["flow"] is None:
            depth = section.start() - data.rfind(b"\n", first, section.start()) - 1
            stop = _end_of_block(data, section.end(), last, depth)
        else:
            stop = section.end()
        entries = compiled(r"[\w\"]: +[\"']?([^\s\"',]+)(?=[\"',]|\r?\n|$| [\d#])|\":\"([^\"]+)")
        for entry in entries.finditer(data, section.start() + 5, stop):
            if _is_manifest_value(text_of(data, *entry.span(entry.lastindex or 0))[:LONGEST_JUDGED]):
                yield entry.span(entry.lastindex or 0)


def _end_of_block(data: bytes, start: int, last: int, depth: int) -> int:
    lines = compiled(rf"(?m)^({MARGIN})[^\s]").finditer(data, start, last)
    return next((line.start() for line in lines if len(line[1]) <= depth), last)


def _is_manifest_value(value: str) -> bool:
    try:
        decoded = binascii.a2b_base64(value, strict_mode=True).decode().strip()
    except ValueError:
        decoded = value
    return not any(len(text) < 4 or is_placeholder(text) or is_reference(text) for text in (value, decoded))


KEY_DETECTORS = [
    Detector("private-key", "----+ ?BEGIN " + _KEY_LABEL, _private_key),
    Detector("private-key", "-----END " + _KEY_LABEL, _key_tail),
    Detector("private-key", r"Private-Lines: [0-9]", _putty_key),
]
DETECTORS = [
    Detector("jwt", r"\b(?:eyJ|eyAi|ewo)[A-Za-z0-9_-]{12}", _jwt),
    Detector("kubernetes-secret", r"\bkind\"?: *[\"']?Secret\b", _kubernetes_secret),
]

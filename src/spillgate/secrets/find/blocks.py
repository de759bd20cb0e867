"""Secrets with a structure of their own: private keys, JWTs and Kubernetes Secrets."""

import binascii
from collections.abc import Iterable, Iterator

from spillgate.secrets.candidate import Candidate, Finder
from spillgate.secrets.randomness import looks_random
from spillgate.secrets.text import MARGIN, Span, compiled
from spillgate.secrets.vocabulary import Grade

_KEY_LABEL = r"(?:(?:[A-Z0-9]+ )*PRIVATE KEY(?: BLOCK)?|OpenVPN Static key V1) ?----"
_KEY_LINE = r"[A-Za-z0-9+/]{32,}"
_JWT_START = r"\b(?:eyJ|eyAi|ewo)[A-Za-z0-9_-]{12}"
_LONGEST = 16_000


def _key(text: bytes, span: Span, body: bytes) -> Candidate:
    return Candidate("private-key", "block", Grade.PROVEN, "", body.decode(), "literal", text, *span)


def _private_keys(text: bytes, ends: Iterable[int]) -> Iterator[Candidate]:
    """The words of a header alone are no secret: programs that read keys hold them."""
    for end in ends:
        following = text[end : end + 400].partition(b"--END")[0]
        body = compiled(_KEY_LINE).search(following)
        if body and (
            b"AAAA" in body[0]
            or looks_random(body[0].decode(), 0.4)
            or not following[: body.start()].strip(b"-\r\n")
        ):
            header = compiled("-+ ?BEGIN ").search(text, max(text.rfind(b"BEGIN ", 0, end) - 6, 0))
            footer = compiled("END " + _KEY_LABEL + "-?").search(text, end, end + _LONGEST)
            yield _key(
                text,
                (header.start() if header else end, footer.end() if footer else end + body.end()),
                body[0],
            )


def _key_tails(text: bytes, ends: Iterable[int]) -> Iterator[Candidate]:
    """The last lines of a key, as `tail` or a diff shows them."""
    for end in ends:
        body = compiled(_KEY_LINE).search(text, max(end - 190, 0), end)
        if body and looks_random(body[0].decode(), 0.4):
            yield _key(text, (body.start(), end), body[0])


def _putty_keys(text: bytes, ends: Iterable[int]) -> Iterator[Candidate]:
    for end in ends:
        if lines := compiled(rf"\d*\s+{MARGIN}({_KEY_LINE})(?:\s+{MARGIN}[A-Za-z0-9+/=]+$)*").match(
            text, end, end + _LONGEST
        ):
            yield _key(text, (lines.start(1), lines.end()), lines[1][:64])


def _web_tokens(text: bytes, ends: Iterable[int]) -> Iterator[Candidate]:
    """Signed ones, and unsigned ones whose claims are whole, since some servers accept those."""
    done = 0
    for end in ends:
        start = compiled(_JWT_START).search(text, max(end - 16, 0), end)
        if end <= done or not start:
            continue
        token = compiled(r"[\w-]{,4000}+(?:\.[\w-]{,16000}+){0,4}(?<!\.)").match(text, start.start())
        done = token.end() if token else end
        last = token[0].rpartition(b".")[2] if token and b"." in token[0] else b""
        if len(last) >= 16 and (
            _are_claims(last) if last.startswith(b"eyJ") else looks_random(last.decode(), 0.7)
        ):
            yield Candidate.at(text, (start.start(), done), "jwt", "block", Grade.PROVEN)


def _are_claims(part: bytes) -> bool:
    digits = part.replace(b"-", b"+").replace(b"_", b"/")
    return len(digits) % 4 != 1 and binascii.a2b_base64(digits + b"==").rstrip().endswith(b"}")


def _kubernetes_secrets(text: bytes, ends: Iterable[int]) -> Iterator[Candidate]:
    """`kind` may come before or after `data`, and the document may be YAML or JSON."""
    block = r"\b(?:data|stringData)\"?: *(?:\{(?P<flow>[^{}]*)|\r?\n)"
    entry = rf"[\w\"]: +(?:[|>]-?\r?\n{MARGIN})?[\"']?([^\s\"',]+)(?=[\"',]|\r?\n|$| [\d#])|\":\"([^\"]+)"
    for end in ends:
        kind = text.rfind(b"kind", 0, end)
        first = max(kind - _LONGEST, 0)
        first = max(
            first, *(text.rfind(mark, first, kind) for mark in (b"---\n", b"---\r", b"kind:", b'"kind":'))
        )
        boundary = compiled(r"---\r?\n|\bkind\"?:").search(text, end, end + _LONGEST)
        last = boundary.start() if boundary else end + _LONGEST
        for section in compiled(block).finditer(text, first, last):
            depth = section.start() - text.rfind(b"\n", first, section.start()) - 1
            stop = (
                section.end()
                if section["flow"] is not None
                else _end_of_block(text, section.end(), last, depth)
            )
            for found in compiled(entry).finditer(text, section.start() + 5, stop):
                yield Candidate.at(
                    text, found.span(found.lastindex or 0), "kubernetes-secret", "manifest", Grade.CERTAIN
                )


def _end_of_block(text: bytes, start: int, last: int, depth: int) -> int:
    lines = compiled(rf"(?m)^({MARGIN})[^\s]").finditer(text, start, last)
    return next((line.start() for line in lines if len(line[1]) <= depth), last)


KEY_FINDERS = (
    Finder("----+ ?BEGIN " + _KEY_LABEL, _private_keys),
    Finder("-----END " + _KEY_LABEL, _key_tails),
    Finder(r"Private-Lines: [0-9]", _putty_keys),
)
OTHER_FINDERS = (
    Finder(_JWT_START, _web_tokens),
    Finder(r"\bkind\"?: *[\"']?[Ss]ecret\b", _kubernetes_secrets),
)

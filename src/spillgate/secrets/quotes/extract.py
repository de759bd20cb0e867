"""What in a secret file or in the environment is worth protecting."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import filterfalse

from spillgate.policy.model import NO_POLICY
from spillgate.secrets.judge import is_credential, is_stand_in
from spillgate.secrets.quotes.phrases import Phrase, fold, is_boilerplate, is_distinctive, phrases
from spillgate.secrets.randomness import is_jumble
from spillgate.secrets.scan import Scanner
from spillgate.secrets.text import compiled
from spillgate.secrets.vocabulary import Grade, grade

LINE_WEIGHT = 16
_VARIABLE_WEIGHT = 12
_SHORTEST_VALUE = 6
_FIRST_FIELD_REACH = 10_000

_PUBLIC_BLOCK = (
    r"-----BEGIN [A-Z0-9 ]{0,20}(?:CERTIFICATE|PUBLIC KEY|PARAMETERS|CRL)[A-Z ]{0,10}-----"
    r"[^-]*+-----END [A-Z0-9 ]+-----"
    r"|(?:ssh-rsa|ssh-ed25519|ecdsa-sha2-\w+) AAAA\S+"
)
_COLOUR = r"(?:\x1b|\\u001b)\[[0-9;?]*[A-Za-z]"
_CERTIFICATE_SUFFIXES = (".pem", ".crt", ".cer")
_SETTING = (
    r"(?m)^[ \t#;/-]{0,80}+(?:export |set )?[\"']?(?P<name>[A-Za-z_][\w.:/-]{0,80}?)[\"']?"
    r"[ \t]{0,40}+(?:=|:(?=[ \t\"]))[ \t]*+"
    r"(?:\"(?P<double>(?:[^\"\\\n]|\\.)*+)\",?|'(?P<single>[^'\n]*+)',?"
    r"|(?P<bare>(?:\S|[ \t]++(?![#\r\n]))*+))"
    r"(?:[ \t]++#.*)?[ \t\r]*+$"
)
_PUBLIC_SETTING = (
    r"(?i)(^|[_.-])(model|region|version|tz|timezone|locale|level|env|engine|backend|driver|module|project"
    r"|(app|project|service|site|model|db|database)_name|format|scopes?|flags?|features|mode|theme)$"
    # These frameworks put such variables in the pages that they serve.
    r"|^(next_public|nuxt_public|expo_public|vite|react_app)_"
)
_RECORD_EDGE = r"[{}]|\n(?:[ \t]*(?:- |\[+[\w.]+\]+\n|</\w+>\n|\n)|(?:END|BEGIN):\w+)"
_FIELD_NAME = r"\"[\w .-]{1,60}\" ?:|(?m:^)[ \t-]{0,40}\w{1,60}(?::| =) |</?\w{1,60}>"
_CELL = r"(?<![^,;|\t\"'\n>])[^,;|\t\"'\n<>]{16,200}+(?![^,;|\t\"'\n<]|\" ?:)"
_DULL = (
    r"[A-Za-z]{,15}|[\d\s:.+TZ/-]*[:/-]\d\d[:/-][\d\s:.+TZ/-]*|[\d\s.,:-]{,11}|\d+\.\d+|[0\s-]+|\$\{?\w+\}?"
)


def detected_values(text: bytes) -> set[bytes]:
    """The credentials that the detectors find. Like `named_values`, they are matched exactly."""
    matches = _scanner().scan(text, personal=False).matches
    return {match.value for match in matches if len(match.value) >= _SHORTEST_VALUE}


def named_values(text: bytes) -> Iterator[bytes]:
    """In a secret file, a value with a credential's name is one, however plain it is."""
    for key, value in _settings(text):
        if _is_secret_setting(key, value) or (value.isalnum() and is_jumble(value.decode())):
            yield value
    only_word = text.strip() if compiled(r"\s*+\S++\s*+").fullmatch(text) else b""
    if only_word and is_credential(only_word.decode(errors="replace"), Grade.LIKELY):
        yield only_word


def variable_values(name: str, text: str) -> Iterator[bytes]:
    # The shell's PWD is no password, and a path only says where a credential is.
    if name in ("PWD", "OLDPWD") or (os.path.isabs(text) and os.path.lexists(text)):
        return
    value = text.strip().encode(errors="surrogateescape")
    if _is_secret_setting(name, value):
        yield from (
            line for line in value.splitlines() if len(line) >= _SHORTEST_VALUE and b"-----" not in line
        )
    # A password inside a URL or a connection string, whatever the variable is called.
    if b"@" in value or b"=" in value:
        yield from detected_values(value)
        yield from (inner for key, inner in _settings(value) if _is_secret_setting(key, inner))


def variable_phrases(text: bytes) -> Iterator[Phrase]:
    """The values of a dotenv file count from a shorter length than other text."""
    return _distinctive((value for key, value in _private_settings(text) if key.isupper()), _VARIABLE_WEIGHT)


def secret_phrases(text: bytes, with_records: bool) -> Iterator[Phrase]:
    """The distinctive settings, lines, cells and records."""
    yield from _distinctive((value for _, value in _private_settings(text)), LINE_WEIGHT)
    # A setting's name is no secret: templates and code have it too.
    rows = compiled(_SETTING).sub(b"", text) if _may_have_settings(text) else text
    yield from _distinctive_lines(rows, LINE_WEIGHT)
    yield from _distinctive(compiled(_CELL).findall(rows), LINE_WEIGHT)
    if with_records and compiled(_FIELD_NAME).search(text):
        # A record of short fields is distinctive only as a whole.
        yield from _distinctive_lines(_record_lines(_with_edges_marked(text)), LINE_WEIGHT)


def records_without_names(text: bytes) -> bytes:
    """Each record as the line of values that a query would print. Empty if the text has no named fields."""
    has_fields = compiled(_FIELD_NAME).search(text, 0, _FIRST_FIELD_REACH)
    return _record_lines(compiled(_FIELD_NAME).sub(b" ", _with_edges_marked(text))) if has_fields else b""


def plain(text: bytes) -> bytes:
    """With ordinary spaces, and without a terminal's colour codes, which all coloured texts share."""
    text = text if text.isascii() else text.replace("\N{NO-BREAK SPACE}".encode(), b" ")
    return compiled(_COLOUR).sub(b"", text) if b"\x1b" in text or b"\\" in text else text


def without_public_keys(name: str, text: bytes) -> bytes:
    if b"-----BEGIN " not in text and b" AAAA" not in text:
        return text
    rest = compiled(_PUBLIC_BLOCK).sub(b"", text)
    # A bundle of certificates describes each in comments, which are as public.
    if name.lower().endswith(_CERTIFICATE_SUFFIXES) and rest != text and b"-----BEGIN" not in rest:
        return compiled(r"(?m)^(?:[#\s].*|.*[:=].*)").sub(b"", rest)
    return rest


def _with_edges_marked(text: bytes) -> bytes:
    return compiled(_RECORD_EDGE).sub(b"\0\n", text)


def _record_lines(marked: bytes) -> bytes:
    return marked.replace(b"\n", b" ").replace(b"\0", b"\n")


def _may_have_settings(text: bytes) -> bool:
    return any(mark in text for mark in (b"=", b": ", b":\t", b':"'))


def _settings(text: bytes) -> Iterator[tuple[str, bytes]]:
    for setting in compiled(_SETTING).finditer(text if _may_have_settings(text) else b""):
        yield setting["name"].decode(), setting["double"] or setting["single"] or setting["bare"] or b""


def _is_secret_setting(name: str, value: bytes) -> bool:
    strength, text = grade(name), value.decode(errors="replace")
    if strength is Grade.WEAK:
        return is_credential(text, strength)
    is_long_enough = len(text) >= (8 if text.isalpha() or text.isdigit() else 6)
    return bool(strength) and is_long_enough and not is_stand_in(text)


def _private_settings(text: bytes) -> Iterator[tuple[str, bytes]]:
    for key, value in _settings(text):
        # Two words in lower case are a label that other files have too, and no name.
        if not re.search(_PUBLIC_SETTING, key) and not compiled(r"[a-z]+ [a-z]+").fullmatch(value):
            yield key, value


def _distinctive(values: Iterable[bytes], weight: int) -> Iterator[Phrase]:
    long_enough = {value for value in values if len(value) >= weight}
    return _distinctive_lines(b"\n".join(filterfalse(compiled(_DULL).fullmatch, long_enough)), weight)


def _distinctive_lines(text: bytes, weight: int) -> Iterator[Phrase]:
    lines = filterfalse(is_boilerplate, {line for line in fold(text).split(b"\n") if len(line) >= weight})
    return (phrase for phrase in phrases(lines) if is_distinctive(phrase, weight))


@cache
def _scanner() -> Scanner:
    return Scanner(NO_POLICY)

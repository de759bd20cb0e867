"""What in a secret file or in the environment is worth protecting."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import filterfalse

from spillgate.policy.model import NO_POLICY
from spillgate.secrets.detectors.base import compiled
from spillgate.secrets.detectors.labels import Grade, grade
from spillgate.secrets.detectors.randomness import is_jumble
from spillgate.secrets.detectors.values import is_credential, is_placeholder, is_reference
from spillgate.secrets.layers import Layers
from spillgate.secrets.names import is_secret_name
from spillgate.secrets.quotes.phrases import Phrase, fold, is_boilerplate, is_distinctive, phrases
from spillgate.secrets.scanner import Scanner

LINE_WEIGHT = 16
_VARIABLE_WEIGHT = 12
# Past this a file is data rather than settings, and only its lines and cells are kept.
LARGEST_SETTINGS = 1_000_000

_PUBLIC_BLOCK = (
    r"-----BEGIN [A-Z0-9 ]{0,20}(?:CERTIFICATE|PUBLIC KEY|PARAMETERS|CRL)[A-Z ]{0,10}-----"
    r"[^-]*+-----END [A-Z0-9 ]+-----"
    r"|(?:ssh-rsa|ssh-ed25519|ecdsa-sha2-\w+) AAAA\S+"
)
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
    r"|(app|project|service|site|model|db|database)_name)$"
)
_RECORD_SUFFIXES = (".json", ".yaml", ".yml")
_CELL = r"(?<![^,;|\t\"'\n>])[^,;|\t\"'\n<>]{16,200}+(?![^,;|\t\"'\n<]|\" ?:)"
_DULL = (
    r"[A-Za-z]{,15}|[\d\s:.+TZ/-]*[:/-]\d\d[:/-][\d\s:.+TZ/-]*|[\d\s.,:-]{,11}|\d+\.\d+|[0\s-]+|\$\{?\w+\}?"
)


def secret_values(data: bytes) -> Iterator[bytes]:
    """The credentials of a secret file, to be matched exactly, however short or plain they are."""
    if len(data) > LARGEST_SETTINGS:
        return
    layers = Layers(data)
    for layer in layers:
        yield from (
            found.value for found in Scanner(NO_POLICY).findings_in(layer, layers) if len(found.value) >= 6
        )
        for key, value in _settings(layer.data):
            if _is_secret_setting(key, value) or (value.isalnum() and is_jumble(value.decode())):
                yield value
    if compiled(r"\s*\S+\s*").fullmatch(data) and is_credential(
        data.strip().decode(errors="replace"), Grade.LIKELY
    ):
        yield data.strip()


def environment_values(environment: Mapping[str, str]) -> Iterator[bytes]:
    for name, text in environment.items():
        value = text.strip().encode(errors="surrogateescape")
        if _is_secret_setting(name, value):
            yield from (line for line in value.splitlines() if len(line) >= 6 and b"-----" not in line)
    # A password inside a URL or a connection string, whatever the variable is called.
    compound = "\n".join(text for text in environment.values() if "@" in text or "=" in text)
    yield from secret_values(compound.encode(errors="surrogateescape")) if compound else ()


def secret_texts(name: str, data: bytes) -> Iterator[bytes]:
    """The file as written, and with its escapes undone or its compression taken off, less what is public."""
    layers = Layers(data)
    for layer in layers:
        if b"\0" not in layer.data:
            is_plain = layer.parent or not layers.is_binary
            yield _without_public_keys(
                name, layer.data if is_plain else layer.data.decode(errors="replace").encode()
            )


def secret_phrases(name: str, text: bytes) -> Iterator[Phrase]:
    """The distinctive settings, lines and cells of a text of at most `LARGEST_SETTINGS` bytes."""
    settings = [setting for setting in _settings(text) if not re.search(_PUBLIC_SETTING, setting[0])]
    yield from _distinctive((value for key, value in settings if key.isupper()), _VARIABLE_WEIGHT)
    yield from _distinctive((value for _, value in settings), LINE_WEIGHT)
    if name.lower().endswith(_RECORD_SUFFIXES) and not is_secret_name(name):
        # A record spread over short lines is distinctive only as a whole.
        run_on = phrases([fold(text).replace(b"\n", b" ")])
        yield from (phrase for phrase in run_on if is_distinctive(phrase, LINE_WEIGHT))
    # A setting's name is no secret: templates and code have it too.
    yield from row_phrases(compiled(_SETTING).sub(b"", text))


def row_phrases(text: bytes) -> Iterator[Phrase]:
    """The distinctive lines and cells. Each line's are its own, whatever stands around it."""
    lines = filterfalse(is_boilerplate, fold(text).split(b"\n"))
    yield from (phrase for phrase in phrases(lines) if is_distinctive(phrase, LINE_WEIGHT))
    yield from _distinctive(compiled(_CELL).findall(text), LINE_WEIGHT)


def _without_public_keys(name: str, text: bytes) -> bytes:
    if b"-----BEGIN " not in text and b" AAAA" not in text:
        return text
    rest = compiled(_PUBLIC_BLOCK).sub(b"", text)
    # A bundle of certificates describes each in comments, which are as public.
    if name.lower().endswith(_CERTIFICATE_SUFFIXES) and rest != text and b"-----BEGIN" not in rest:
        return compiled(r"(?m)^(?:[#\s].*|.*[:=].*)").sub(b"", rest)
    return rest


def _settings(text: bytes) -> Iterator[tuple[str, bytes]]:
    for setting in compiled(_SETTING).finditer(text):
        yield setting["name"].decode(), setting["double"] or setting["single"] or setting["bare"] or b""


def _is_secret_setting(name: str, value: bytes) -> bool:
    strength, text = grade(name), value.decode(errors="replace")
    if strength is Grade.WEAK:
        return is_credential(text, strength)
    is_long_enough = len(text) >= (8 if text.isalpha() or text.isdigit() else 6)
    return bool(strength) and is_long_enough and not is_reference(text) and not is_placeholder(text)


def _distinctive(values: Iterable[bytes], weight: int) -> Iterator[Phrase]:
    lines = fold(b"\n".join(filterfalse(compiled(_DULL).fullmatch, values))).split(b"\n")
    return (
        phrase for phrase in phrases(filterfalse(is_boilerplate, lines)) if is_distinctive(phrase, weight)
    )

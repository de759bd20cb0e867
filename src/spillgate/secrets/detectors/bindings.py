"""A credential-like name bound to a value, in any syntax."""

import re
import string
from collections.abc import Iterator

from spillgate.secrets.detectors.base import MARGIN, Detector, Span, compiled, line_before, text_of
from spillgate.secrets.detectors.labels import Grade, grade
from spillgate.secrets.detectors.randomness import looks_random
from spillgate.secrets.detectors.values import is_credential

_TELLING = (
    r"(?i:pass(?:w(?:or[dt]|d)|phrase|code)?|pwd|pw\b|psk|secret|token|cred(?:s|ential)|auth|[_-]pat\b"
    r"|(?:api|access|private|signing|encryption|master|app|admin|license|account)[_. -]?key)"
)
_VAGUE = r"(?i:key|sessid|jsessionid|cookie|pepper|hmac|jwt)"
_NAME_CHARACTERS = (string.ascii_letters + string.digits + "_.-").encode()
_REST_OF_NAME = r"[A-Za-z0-9_.-]*"

_QUOTE = "[\"'`]"
_CLOSE = _QUOTE + r"?\]?\*{0,2}"
_NEXT_LINE = r"\r?\n" + MARGIN
_TYPE = r"(?:(?:\??: ?&?(?:'static )?| )(?:[Ss]tr(?:ing)?|SecretStr|Final|Optional\[str\]|str \| None)\??|\[[0-9]*\])"
_WRAPPER = (
    r"(?:(?:new )?(?:Secret(?:Str)?|Some|String(?:::from)?|Buffer\.from|\[\]byte|ConvertTo-SecureString)[( ])"
)
_LITERAL = _WRAPPER + r"?(?:[bruL@]|r#)?"
_VALUE_KEY = _QUOTE + r"?(?i:(?:parameter|secret)?value|default|content)" + _QUOTE + "? *[=:] *"
# Each of these stands between a name and its value.
_ASSIGNS = rf"{_CLOSE}{_TYPE}?[ \t]*(?:[:?]?=|=>|===?|<-|:-?)\*{{0,2}}[ \t]*(?:[|>]-?{_NEXT_LINE})?"
_PAIRS = rf"{_QUOTE}?(?:,|\]| \{{)?[ \t]*(?:{_NEXT_LINE}(?:type *= *string{_NEXT_LINE})?)?{_VALUE_KEY}"
_TAGS = _QUOTE + r"?>(?:\s*<(?:string|td|value)>|<!\[CDATA\[)?"
_SAYS = _CLOSE + r"(?:(?: for [A-Za-z0-9_.@-]+)? (?:is|was|to)(?: now| set to)?:? |[ \t]+(?:[|=] +)?)"
_PASSES = rf"{_QUOTE}?(?:[\])]? ?(?:\|\||\?\?|\?:|or) |, ?(?:default=)?|\(|[ \t]*[:=] ?\(?{_NEXT_LINE})"
_LINKS = {"assigns": _ASSIGNS, "pairs": _PAIRS, "tags": _TAGS, "says": _SAYS}
_ANY_LINK = "(?:" + "|".join(_LINKS.values()) + ")"
_SCHEME = r"(?:(?:Bearer|bearer|Token|token|ApiKey|Bot|SSWS|OAuth) )?"

# Triggers leave out most code: a bare value has to hold more than an identifier does, or end its line.
_UNLIKE_A_WORD = r"(?:[0-9]|[a-z][A-Z][a-z]?[A-Z]|[A-Z][A-Z][a-z][a-z]?[A-Z])"
_QUOTED_START = rf"{_QUOTE}[^\"'`\n]{{6}}"
_BARE_START = (
    rf"[A-Za-z_.]*(?:{_UNLIKE_A_WORD}|[!#$%&*+/@^~])[^\s\"']|[A-Za-z_.-]{{4}}[A-Za-z_.-]*[0-9!#$%&*@]"
)
_WORDS_START = r"[A-Za-z]+(?:-[A-Za-z]+)+[^A-Za-z]|[A-Za-z]+-[A-Za-z]+-|[A-Za-z]{8}[A-Za-z]*(?:[\r\n<;]|$)"
_RANDOM_START = rf"{_SCHEME}[A-Za-z+/_.-]*{_UNLIKE_A_WORD}[A-Za-z0-9+/_.=!#$%&*@^-]{{8}}"
_TRIGGERS = (
    f"{_TELLING}{_REST_OF_NAME}(?:{_ANY_LINK}|{_PASSES}){_LITERAL}{_QUOTED_START}",
    f"{_TELLING}{_REST_OF_NAME}{_ANY_LINK}{_SCHEME}(?:{_BARE_START})",
    f"{_TELLING}{_REST_OF_NAME}(?:{_ASSIGNS}|{_PAIRS}|{_TAGS})(?:{_WORDS_START})",
    f"{_VAGUE}{_REST_OF_NAME}(?:{_ANY_LINK}|{_PASSES})(?:{_LITERAL}{_QUOTE}|\\[{_QUOTE})?{_RANDOM_START}",
)
_QUOTED = rf"{_LITERAL}(?P<quote>{_QUOTE})(?P=quote)?(?P=quote)?{_SCHEME}(?P<value>[^\n]{{1,4096}}?)(?P=quote)(?![A-Za-z0-9])"
_BARE = _SCHEME + r"(?P<value>[^\s\"'`\\]{1,4096}+)(?!\\[^\s])"
_LONGEST_NAME = 80
_LONGEST_JUDGED = 200


def _confirm(data: bytes, start: int, end: int) -> Iterator[Span]:
    for found in compiled(f"(?:{_TELLING}|{_VAGUE}){_REST_OF_NAME}").finditer(data, start, end):
        before = line_before(data, found.start(), _LONGEST_NAME)
        lead = before.rstrip(_NAME_CHARACTERS)
        name = (before[len(lead) :] + found[0][-_LONGEST_NAME:]).decode()
        # In prose, "api key" is two words.
        spoken = (
            lead.rpartition(b" ")[0].rpartition(b" ")[2] if lead.endswith(b" ") and name.isalpha() else b""
        )
        if strength := grade(f"{spoken.decode(errors='replace')} {name}" if spoken.isalpha() else name):
            yield from _bound_value(data, found.end(), name, strength)


def _bound_value(data: bytes, position: int, name: str, strength: Grade) -> Iterator[Span]:
    for kind, pattern in (*_LINKS.items(), ("passes", _PASSES)):
        link = compiled(pattern).match(data, position)
        if not link:
            continue
        # Names and values also meet by chance in prose, in lists and in calls.
        is_loose = kind in ("says", "passes") and not (name.startswith("-") or name.isupper())
        ceiling = Grade.LIKELY if is_loose or (kind == "passes" and name.startswith("-")) else Grade.SURE
        if quoted := compiled(_QUOTED).match(data, link.end()):
            span = quoted.span("value")
        elif kind != "passes" and (bare := compiled(_BARE).match(data, link.end())):
            is_setting = kind in ("tags", "pairs") or (link[0] == b"=" and (name.isupper() or name[0] == "-"))
            span = _bare_literal(data, *bare.span("value"), is_setting)
            if kind == "says" and not _stands_out(text_of(data, *span)):
                continue
        else:
            continue
        if is_credential(text_of(data, *span)[:_LONGEST_JUDGED], min(strength, ceiling)):
            yield span
            return


def _bare_literal(data: bytes, start: int, end: int, is_setting: bool) -> Span:
    """The part of an unquoted value that is a literal; nothing if it is code."""
    text = data[start:end].decode("latin-1")
    value = re.split(r"[&;,][A-Za-z_][\w .-]{1,30}=|</|\]\]>|;$", text, maxsplit=1)[0]
    ends_line = data[end : end + 1] in (b"", b"\n", b"\r")
    if not (ends_line and re.search(r"\d", value) and _is_jumble(value)):
        value = re.split(r"[,;)\]}]", value, maxsplit=1)[0].rstrip(".:")
        if re.search(r"[(\[{<|]|->|::|=>|\?\.|&&|[^=]=[^=]|^[-+!=>]", value) and not _is_jumble(value):
            return start, start
    is_identifier = re.fullmatch(r"[A-Za-z_$@][\w.$]*[!?]?", value) and not looks_random(value, wordiness=0.4)
    if is_identifier and not is_setting and _reads_as_code(value):
        return start, start
    return start, start + len(value)


def _is_jumble(value: str) -> bool:
    """Generated passwords hold brackets and operators too, but hardly any words."""
    letters = re.sub(r"[^A-Za-z0-9]", "", value)
    is_mixed = letters not in (letters.lower(), letters.upper())
    return is_mixed and len(letters) >= max(8, len(value) * 0.6) and looks_random(letters, wordiness=0.3)


def _reads_as_code(identifier: str) -> bool:
    if re.fullmatch(r"[A-Za-z_]+\d{2,}[A-Za-z]*!?", identifier) and not re.search(
        r"(?i)(ase|ha|nt|b)(32|64|256)", identifier
    ):
        return False
    return (
        not re.fullmatch(r"[A-Za-z\d$]+!?", identifier)
        or not re.search(r"\d", identifier)
        or bool(re.search(r"(?i)pass|pwd|secret|token|key|auth|cred|^[a-z]{1,5}\d$", identifier))
    )


def _stands_out(value: str) -> bool:
    """From the words, versions and references that follow "password" in a sentence."""
    if len(value) >= 16 and looks_random(value):
        return True
    return bool(
        re.search(r"\d", value)
        and re.search(r"[A-Za-z]{4}|[a-z][A-Z]", value)
        and not re.search(r"[/.:=_]|^\d+-?[a-z]+$", value)
    )


DETECTORS = [Detector("named-secret", trigger, _confirm, reach=120) for trigger in _TRIGGERS]

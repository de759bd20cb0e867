"""A credential-like name bound to a value, in any syntax."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from spillgate.secrets.detectors.base import (
    MARGIN,
    QUOTE,
    Detector,
    Span,
    compiled,
    line_before,
    text_of,
    without_grep_context,
)
from spillgate.secrets.detectors.formats import is_inside_blob
from spillgate.secrets.detectors.unquoted import literal_part
from spillgate.secrets.detectors.values import LONGEST_JUDGED, is_credential
from spillgate.secrets.memory import remembered
from spillgate.secrets.vocabulary import Grade, grade

_KINDS_OF_KEY = "api access private signing encryption master app admin license account"
# Flat, since `re` skips quickly through text only if every choice starts with a plain letter.
_TELLING = (
    r"pass(?:word|wd|phrase|code|wort)?|pwd?|psk|secret|token|cred|credential|auth|authorization|_pat|mnemonic"
    r"|seed[_ ]?phrase|" + "|".join(f"{kind}[_. -]?key" for kind in _KINDS_OF_KEY.split())
)
_VAGUE = r"key|sessid|jsessionid|cookie|pepper|salt|otp_seed|hmac|jwt"
_REST_OF_NAME = r"[sS]?(?:[A-Z0-9_.-][A-Za-z0-9_.-]*)?"
_NAME_CHARACTERS = (string.ascii_letters + string.digits + "_.-").encode()
_REACH = 140
_LONGEST_NAME = 80
_LONGEST_BINDING = 420
_COMMIT_ID_LENGTH = 40
_LONGEST_POD_LIST = 20_000

_CLOSE = QUOTE + r"?\]?\*{0,2}"
_NEXT_LINE = r"\r?\n" + MARGIN
_TYPE = (
    r"(?:(?:\??: ?&?(?:'static )?| )(?:Final\[|Optional\[)?"
    r"(?:[Ss]tr(?:ing)?|SecretStr|Final)(?:\]|\?| \| None)?|\[[0-9]*\])"
)
_VALUE_KEY = (
    QUOTE + r"?(?i:(?:parameter|secret|android:)?value|default|content|--body)" + QUOTE + "? *[=: ] *"
)

# Each of these stands between a name and its value.
_ASSIGNS = rf"{_CLOSE}{_TYPE}?[ \t]*(?:=>|===?|(?:[:?]|\|\|)?=|<-|:-?)\*{{0,2}}[ \t]*(?:[|>]-?{_NEXT_LINE})?"
_PAIRS = rf"{QUOTE}?(?:,|\]| \{{)?[ \t]*(?:{_NEXT_LINE}(?:type *= *string{_NEXT_LINE})?)?{_VALUE_KEY}"
_TAGS = rf"{QUOTE}?(?:</[a-z]+>(?:{_NEXT_LINE})?<(?:string|td|value))?>(?:<!\[CDATA\[)?"
_SAYS = rf"{_CLOSE}(?: for(?: [A-Za-z0-9_.@-]+){{1,3}}(?::| is)| is| was| to)(?: now| set to)?:? "
_FOLLOWS = rf"{_CLOSE}[ \t]+(?:\| +)?"
_LISTS = rf"{_CLOSE}[ \t]*[:=] ?(?:[\[(]?{_NEXT_LINE} |\[)"
_PASSES = rf"{QUOTE}?(?:[\])]? ?(?:\|\||\?\?|\?:|or) |, ?(?:default=)?|\()"
# The start of a line on which one of those links may end, having begun further up.
_CARRIES_ON = rf"(?<=[|>:=\[( -]\n)|(?<=[|>:=\[( -]\r\n)|{MARGIN}{_VALUE_KEY}"

_WRAPPER = (
    r"(?:Secret(?:Str)?|Some|(?:new )?String(?:::from)?|Buffer\.from|\[\]byte|ConvertTo-SecureString)[( ]"
)
_OPENING = rf"(?:{_WRAPPER})?(?:[bruL@]|r#|\"\"|'')?"
_SCHEME = r"(?:(?:Bearer|bearer|Token|token|ApiKey|Bot|SSWS|OAuth) )?"
_QUOTED = (
    rf"{_OPENING}(?P<quote>{QUOTE}){_SCHEME}"
    r"(?P<value>(?!(?P=quote))(?:[^\s\"'`\\]{256}|[^\n]{1,256}?(?=(?P=quote)(?![A-Za-z0-9]))))"
)
# One that a backslash cuts short is left to the layer in which that escape is undone.
_BARE = _SCHEME + r"(?P<value>[^\s\"'`\\]{1,256}+)(?!\\\S)"


class _Link(NamedTuple):
    """Names and values also meet by chance, in prose, lists and calls. There a name counts for less."""

    pattern: str
    if_quoted: Grade
    if_bare: Grade


_LINKS = (
    _Link(_ASSIGNS, Grade.SURE, Grade.SURE),
    _Link(_PAIRS, Grade.SURE, Grade.SURE),
    _Link(_TAGS, Grade.SURE, Grade.SURE),
    _Link(_SAYS, Grade.LIKELY, Grade.LIKELY),
    _Link(_FOLLOWS, Grade.LIKELY, Grade.LIKELY),
    _Link(_LISTS, Grade.LIKELY, Grade.WEAK),
    _Link(_PASSES, Grade.LIKELY, Grade.NONE),
)

# The trigger leaves out most code and prose. Only a name that ends in a telling word, and is plainly bound,
# may have a value of mere words.
_ANY_LINK = "(?:" + "|".join(link.pattern for link in _LINKS) + ")"
_PLAIN_LINK = f"(?:{_ASSIGNS}|{_PAIRS}|{_TAGS})"
_SEAM = r"[A-Z][a-z]{1,2}[A-Z]"
_GOES_ON = r"[^\s\"'`(),;]"
_MIXED = (
    rf"[A-Za-z_.!#$%&*+/@^~-]*(?:[0-9]|{_SEAM}[A-Za-z]*{_SEAM}|[a-z][A-Z]{{2,}}[a-z]|[A-Za-z][!#$%&*@^~])"
)
_NO_TEMPLATE = r"(?:[^\"'`\n{$<]|[{$<][^\"'`\n{| ])"
_WORDS = rf"{QUOTE}{_NO_TEMPLATE}[^\"'`\n]{{4}}|[A-Za-z]+-[A-Za-z]|[A-Za-z]{{8,}}(?:[\r\n<;]|$)"
_VALUE_START = f"(?:{_OPENING}{QUOTE})?{_SCHEME}"
_TRIGGERS = (
    f"(?i:{_TELLING})[A-Z0-9_]*{_PLAIN_LINK}{_OPENING}(?:{_WORDS})",
    f"(?i:{_TELLING}){_REST_OF_NAME}{_ANY_LINK}{_VALUE_START}"
    f"(?:{_MIXED}{_GOES_ON}{{3}}|{_GOES_ON}{{4}}{_MIXED})",
    f"(?i:{_VAGUE}){_REST_OF_NAME}{_ANY_LINK}{_VALUE_START}{_MIXED}{_GOES_ON}{{8}}",
)


def _confirm(data: bytes, first: int, last: int) -> Iterator[Span]:
    """Only the lines of the matches are read, and most of them have been seen before."""
    floor = max(first - _REACH - _LONGEST_NAME, 0)
    start = data.rfind(b"\n", floor, first - 1) + 1
    if not start or compiled(_CARRIES_ON).match(data, start):
        start = floor
    end = data.find(b"\n", last - 1, last + _LONGEST_BINDING) + 1 or last + _LONGEST_BINDING
    for value_start, value_end in _values_in(data[start:end], max(first - _REACH - start, 0), last - start):
        if not _is_a_pods_checksum(data, start + value_start, start + value_end):
            yield _whole(data, start + value_start, start + value_end)


def _is_a_pods_checksum(data: bytes, start: int, end: int) -> bool:
    """Podfile.lock lists them by the pods' names, such as FirebaseAuth."""
    if end - start != _COMMIT_ID_LENGTH:
        return False
    heading = data.rfind(b"SPEC CHECKSUMS:", max(start - _LONGEST_POD_LIST, 0), start)
    rows = rf"SPEC CHECKSUMS:(?:{_NEXT_LINE}  [\w\"+.-]+: [0-9a-f]{{40}})++"
    return heading >= 0 and compiled(rows).fullmatch(data, heading, end) is not None


@remembered
def _values_in(lines: bytes, start: int, end: int) -> tuple[Span, ...]:
    return tuple(_values(without_grep_context(lines), start, end))


def _values(data: bytes, start: int, end: int) -> Iterator[Span]:
    """Those of the names between `start` and `end`."""
    # A search that ignores case is several times slower than one in lower-cased text.
    for found in compiled(f"(?:{_TELLING}|{_VAGUE})[a-z0-9_.-]*").finditer(data[start:end].lower()):
        first, last = start + found.start(), start + found.end()
        before = line_before(data, first, _LONGEST_NAME)
        lead = before.rstrip(_NAME_CHARACTERS)
        name = data[first - len(before) + len(lead) : last][-_LONGEST_NAME:].decode()
        # In prose a name is several words, as in "public key".
        spoken = lead[-20:].split()[-1:] if lead.endswith(b" ") and name.isalpha() else []
        strength = grade(b" ".join([*filter(bytes.isalpha, spoken), name.encode()]).decode())
        if strength and not _only_looks_like_a_name(data, lead, last):
            yield from _bound_value(data, last, name, strength)


def _only_looks_like_a_name(data: bytes, lead: bytes, end: int) -> bool:
    is_in_an_arn = data.startswith(b":", end) and compiled(r"arn:\S*:$").search(lead) is not None
    is_digested = lead.endswith(b"checksum/")  # Helm's way to notice that it has changed.
    is_in_a_badge = lead.endswith(b".svg?")  # Its token is made to be shown.
    is_a_blank_in_a_url = lead.endswith(b":<") and data.startswith(b">@", end)
    return is_in_an_arn or is_a_blank_in_a_url or is_digested or is_in_a_badge or is_inside_blob(data, end)


def _bound_value(data: bytes, position: int, name: str, strength: Grade) -> Iterator[Span]:
    for link in _LINKS:
        found = compiled(link.pattern).match(data, position)
        is_the_verb = link.pattern == _FOLLOWS and name.lower() == "pass"
        if not found or is_the_verb:
            continue
        span, ceiling = _value_after(found, link, name)
        value = text_of(data, *span)[:LONGEST_JUDGED]
        is_cache_key = name.lower() == "key" and len(value) == _COMMIT_ID_LENGTH and value.islower()
        if ceiling and not is_cache_key and is_credential(value, min(strength, ceiling)):
            yield span
            return


def _value_after(found: re.Match[bytes], link: _Link, name: str) -> tuple[Span, Grade]:
    """Where the value is, and the most that its name can count for."""
    data = found.string
    if quoted := compiled(_QUOTED).match(data, found.end()):
        if link.pattern == _PASSES and quoted[0].startswith(b"r"):  # A regular expression.
            return quoted.span(), Grade.NONE
        span, ceiling = quoted.span("value"), link.if_quoted
    elif link.if_bare and (bare := compiled(_BARE).match(data, found.end())):
        is_word = bare["value"].isalpha() and bare["value"].islower()
        # As in a shell, a flag or a Compose file.
        is_setting = (name.isupper() or name[0] == "-") and (
            found[0] == b"=" or (found[0] == b": " and is_word)
        )
        may_be_code = not is_setting and link.pattern not in (_PAIRS, _TAGS)
        span, ceiling = literal_part(data, *bare.span("value"), may_be_code), link.if_bare
    else:
        return found.span(), Grade.NONE
    return span, Grade.SURE if _is_spelt_out(
        link.pattern, name, text_of(data, *span), bool(quoted)
    ) else ceiling


def _whole(data: bytes, start: int, end: int) -> Span:
    """Only the start of a long value is judged."""
    rest = compiled(r"[^\s\"'`\\]*").match(data, end) if end - start >= LONGEST_JUDGED else None
    return start, rest.end() if rest else end


def _is_spelt_out(link: str, name: str, value: str, is_quoted: bool) -> bool:
    """Whether a loose link is no chance after all: a sentence that says so, a flag, a constant, a setter."""
    has_digit = any(map(str.isdigit, value))
    if link == _FOLLOWS:
        return (name.startswith("--") and has_digit) or (name.isupper() and (is_quoted or has_digit))
    if link == _PASSES:
        return has_digit and (name.isupper() or name.rpartition(".")[2].startswith("set"))
    return link == _SAYS and has_digit


DETECTORS = [Detector("named-secret", trigger, _confirm, _REACH) for trigger in _TRIGGERS]

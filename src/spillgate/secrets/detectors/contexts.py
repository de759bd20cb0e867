"""Passwords known by where they stand: in URLs, headers, calls and well-known files."""

import binascii
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from spillgate.secrets.detectors.base import MARGIN, QUOTE, Detector, Span, compiled, text_of
from spillgate.secrets.detectors.values import LONGEST_JUDGED, is_credential, is_placeholder, is_reference
from spillgate.secrets.randomness import looks_random
from spillgate.secrets.vocabulary import Grade

CHARACTER = r"[^\s\"'`\\]"
WORD = CHARACTER + "{4,}"
_REACH = 400
_LONGEST_VALUE = 2048
_NO_PASSWORD = r"(?i)\[\^|\(\?|\.\*|\x1b|&\w+;|^-|^[a-z_-]*(pass(word|wd)?|pwd|secret|token|key)$"


def is_password(value: str) -> bool:
    """The place leaves no doubt, so any value counts that is not a stand-in."""
    return len(value) >= 4 and not (
        re.search(_NO_PASSWORD, value) or is_reference(value) or is_placeholder(value)
    )


def is_login(pair: str) -> bool:
    user, _, password = pair.partition(":")
    if not password:
        return is_token(user)
    if "/" in password and (password.islower() or re.match(r"\d+/", password)):  # A port and a path.
        return False
    return password != user and is_password(password) and not (user + password).isdigit()


def is_likely(value: str) -> bool:
    return is_credential(value, Grade.LIKELY)


def is_sure(value: str) -> bool:
    return is_credential(value, Grade.SURE)


def is_token(value: str) -> bool:
    return len(value) >= 16 and is_likely(value) and looks_random(value, wordiness=0.7)


def _is_encoded_login(value: str) -> bool:
    try:
        pair = binascii.a2b_base64(value + "==").decode()
    except ValueError:
        return is_token(value)
    return ":" in pair and pair.isprintable() and is_login(pair)


def _is_not_an_id(value: str) -> bool:
    """Hexadecimal ids, such as those of agents' conversations, open nothing."""
    return is_token(value) and not re.fullmatch("[0-9a-f]+", value)


class Context(NamedTuple):
    """`value` stands between `before` and `after`, and is a secret if `judge` says so."""

    rule: str
    before: str
    value: str = WORD
    after: str = ""
    judge: Callable[[str], bool] = is_password

    def detector(self) -> Detector:
        return Detector(self.rule, f"(?:{self.before})({self.value}){self.after}", self._confirm, _REACH)

    def _confirm(self, data: bytes, start: int, end: int) -> Iterator[Span]:
        pattern = compiled(self.detector().trigger)
        for glimpse in pattern.finditer(data, start - _REACH, end):
            # The window may have cut the value short.
            found = pattern.match(data, glimpse.start(), end + _LONGEST_VALUE)
            if found and self.judge(text_of(data, *found.span(1))[:LONGEST_JUDGED]):
                first, last = found.span(1)
                if self.judge is is_login:  # The user's name is no secret.
                    first = max(first, data.find(b":", first, last - 1) + 1)
                yield first, last


_USER_AND_PASSWORD = rf"[^\s\"'`\\:/]*:[^\s\"'`\\/]{CHARACTER}*?"
_AT_HOST = r"@[A-Za-z0-9\[$%{][A-Za-z0-9_.:\]{}$%-]*(?:[\s\"'`\\/?,;()<>]|$)"
_SIGNATURE = r"[?&;](?:sig|X-Amz-Signature|X-Goog-Signature|Signature)=|azurewebsites\.net/[^\s?]*\?code="
SESSION_NAME = r"(?i:sess|sid|auth|token|jwt|remember|login|identity)[A-Za-z0-9_.-]*"
COOKIE_VALUE = r"[^\s\"'\\;,]{16,}"
_COOKIE_JAR = rf"\t(?:TRUE|FALSE)\t[0-9]+\t[A-Za-z0-9_.-]*{SESSION_NAME}\t"
_SQL = r"(?i:identified (?:with [a-z0-9_]+ )?by|(?:with|login|encrypted) password(?: ?=)?) N?"
_LOGIN_CALL = (
    r"(?i:auth ?= ?|(?:Basic|Digest|Ntlm)_?Auth|login|authenticate|Credentials?|connect(?:ion)?"
    r"|PDO(?:->__construct)?|Sequelize|pw_set|\.auth)\("
)
_ARGUMENT = r"(?:[^\n(),]+, ?)"
_USER_ARGUMENT = f"{QUOTE}{CHARACTER}+{QUOTE}, ?{QUOTE}"
_SIGNING_CALL = r"(?i:jwt\.(?:sign|verify|encode|decode)|createHmac|hmac\.new|Fernet)\((?:[^\n()]*, ?)?b?"
_AS_THE = rf"{QUOTE}? (?:as|is) (?:the|my|your|our) (?:[a-z]+ )?(?i:password|token|secret|api key)"
_RECOVERY_CODE = rf"(?i:(?:recovery|backup)[_ -]?codes?){QUOTE}? ?[:=](?:\r?\n{MARGIN}| )?{QUOTE}?"
_NAME_AFTERWARDS = r"\",\s*\"(?:name|key)\": ?\"[A-Za-z_]*(?i:password|secret|token|api_?key)\""
_SPELT_OUT = rf"(?:[pP]assword|passphrase|_PASS(?:WORD)?)(?: is| to)? {QUOTE}?"
_TAKES_A_PHRASE = rf"(?:--passphrase |passphrase (?:[a-z]+ )*is |from(?:Phrase|Mnemonic)\(){QUOTE}"
_ANY_SCHEME = f"(?i:authorization){QUOTE}?: ?{QUOTE}?[A-Za-z-]+ "
_WEBHOOK = r"https://(?:hooks?\.[a-z0-9.-]+/(?:[A-Za-z0-9_-]+/)*|[a-z0-9.-]+/(?:web)?hooks/)"
_FIRST_ARGUMENT = r"(?:Client|API|Api)\("
_JWK_SECRET = '"(?:d|k|qi)": ?"'
_BREAK = rf"(?:[ \t]+|\r?\n{MARGIN})"

CONTEXTS = (
    Context("url-password", "://", _USER_AND_PASSWORD, _AT_HOST, is_login),
    Context("url-password", "://", "[A-Za-z0-9_-]{20,}", ":?@[A-Za-z0-9]", is_token),
    Context("url-password", "[A-Za-z0-9]:", r"[^\s\"'`\\:]+", r"@(?:tcp|unix)\("),
    Context("url-password", "(?:jdbc:oracle:[a-z]+:|sqlplus )[A-Za-z0-9_]+/", WORD, "@"),
    Context("signed-url", _SIGNATURE, "[A-Za-z0-9%+/=_~-]{24,}", judge=is_token),
    Context("auth-header", r"\b(?i:bearer) +", "[A-Za-z0-9+/=_.~|:-]{16,}", judge=is_token),
    Context("auth-header", _ANY_SCHEME, "[A-Za-z0-9+/=_.~-]{20,}", judge=_is_encoded_login),
    Context("auth-header", r"\b(?:Basic|basic|NTLM) +", "[A-Za-z0-9+/]{11,}=*", judge=_is_encoded_login),
    Context("cookie", rf"(?i:cookie){QUOTE}?[:= ][^\n\\]*?{SESSION_NAME}=", COOKIE_VALUE, judge=is_token),
    Context("cookie", _COOKIE_JAR, COOKIE_VALUE, judge=is_token),
    Context("cookie", f"(?i:session_?id){QUOTE}? ?[:=] ?{QUOTE}?", "[A-Za-z0-9]{26,}", judge=_is_not_an_id),
    Context("sql-password", _SQL + QUOTE, WORD, QUOTE),
    Context("call-password", f"{_LOGIN_CALL}{_ARGUMENT}?{_USER_ARGUMENT}", WORD, QUOTE + "[,)]", is_likely),
    Context(
        "call-password", f"{_LOGIN_CALL}{_ARGUMENT}{{2}}{_USER_ARGUMENT}", WORD, QUOTE + r"\)", is_likely
    ),
    Context("named-secret", rf'"SecureString",\s*{MARGIN}"Value": ?"', WORD, '"'),
    Context("named-secret", '"value": ?"', WORD, _NAME_AFTERWARDS, is_likely),
    Context("call-password", _SIGNING_CALL + QUOTE, WORD, QUOTE, is_likely),
    Context("named-secret", "", r"[A-Za-z0-9][A-Za-z0-9!#$%&*+/=@^_-]{7,}", _AS_THE, is_likely),
    Context("named-secret", _RECOVERY_CODE, "[A-Za-z0-9]{4,}(?:-[A-Za-z0-9]{4,})+"),
    Context("named-secret", _SPELT_OUT, "[a-z]{4,}(?:-[a-z]{4,}){2,}", r"(?:[\s\"'`,.]|$)", is_sure),
    Context("named-secret", _TAKES_A_PHRASE, "[a-z]+(?: [a-z]+)+", QUOTE, is_sure),
    Context("webhook-url", _WEBHOOK, "[A-Za-z0-9]{24,}", judge=is_token),
    Context("named-secret", " password=", "[a-z]{8,}", " [a-z]+=", is_sure),
    Context("call-password", _FIRST_ARGUMENT + QUOTE, "[A-Za-z0-9]{32,}", QUOTE, _is_not_an_id),
    Context("call-password", f"AC[0-9a-f]{{32}}{QUOTE}, ?{QUOTE}", "[0-9a-f]{32}", QUOTE, is_token),
    Context("private-key", rf"accounts: ?\[{QUOTE}0x", "[0-9a-f]{64}", QUOTE, is_token),
    Context("netrc", rf"\bmachine \S+{_BREAK}login \S+{_BREAK}password "),
    Context("pgpass", r"[a-z0-9*]:(?:[56]43[0-9]|\*):[A-Za-z0-9_*-]+:[A-Za-z0-9_.-]+:"),
    Context(
        "password-hash", "[a-z0-9]:", r"\$(?:2[aby]|apr1|[156y])\$[A-Za-z0-9./$=]{28,}", "", looks_random
    ),
    Context("private-key", f'"(?:kty|crv|[xye])"[^{{}}]*{_JWK_SECRET}', "[A-Za-z0-9_-]{42,}", '"', is_token),
    Context(
        "private-key", _JWK_SECRET, "[A-Za-z0-9_-]{42,}", r'",\s*"(?:kty|crv|kid|alg|d[pq]|[exp])"', is_token
    ),
)
DETECTORS = [context.detector() for context in CONTEXTS]

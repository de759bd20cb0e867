"""Passwords known by where they stand: in URLs, headers, command lines and well-known files."""

import binascii
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from spillgate.secrets.detectors.base import MARGIN, Detector, Span, compiled, text_of
from spillgate.secrets.detectors.labels import Grade
from spillgate.secrets.detectors.randomness import looks_random
from spillgate.secrets.detectors.values import is_credential, is_placeholder, is_reference

_REACH = 400
_LONGEST_VALUE = 2048


def _is_password(value: str) -> bool:
    """The place leaves no doubt, so any value counts that is not a stand-in."""
    if (
        len(value) < 4
        or is_reference(value)
        or is_placeholder(value)
        or re.search(r"\[\^|\(\?|\.\*|\x1b|&\w+;", value)
    ):
        return False
    return not re.fullmatch(r"(?i)[a-z_-]*(pass(word|wd)?|pwd|secret|token|key)|\d{1,5}/.*|-.*", value)


def _is_login(pair: str) -> bool:
    user, _, password = pair.partition(":")
    if not password:
        return _is_token(user)
    return password != user and _is_password(password) and not (user + password).isdigit()


def _is_encoded_login(value: str) -> bool:
    try:
        pair = binascii.a2b_base64(value + "==").decode()
    except ValueError:
        return _is_token(value)
    return ":" in pair and pair.isprintable() and _is_login(pair)


def _is_token(value: str) -> bool:
    return len(value) >= 16 and is_credential(value, Grade.LIKELY) and looks_random(value, wordiness=0.7)


def _is_likely(value: str) -> bool:
    return is_credential(value, Grade.LIKELY)


class Context(NamedTuple):
    """`value` stands between `before` and `after`, and is a secret if `judge` says so."""

    rule: str
    before: str
    value: str
    after: str = ""
    judge: Callable[[str], bool] = _is_password

    def confirm(self, data: bytes, start: int, end: int) -> Iterator[Span]:
        pattern = compiled(f"(?:{self.before})({self.value}){self.after}")
        for glimpse in pattern.finditer(data, start, end):
            # The window may have cut the value short.
            found = pattern.match(data, glimpse.start(), end + _LONGEST_VALUE)
            if found and self.judge(text_of(data, *found.span(1))[:200]):
                first, last = found.span(1)
                yield (data.find(b":", first, last) + 1 or first) if self.judge is _is_login else first, last


_QUOTE = "[\"']"
_ARGUMENT = r"[^\s\"'`\\]{4,}"
_STRING = r"[^\s\"'\\]{4,}"
_USER = r"[^\s\"'`\\:/@]*"
# The arguments of a command, over continued lines too.
_ARGUMENTS = r"(?: (?:[^\n\\|;&]|\\\r?\n)*?)? "
_BREAK = rf"(?:[ \t]+|\r?\n{MARGIN})"
_SESSION = r"(?i:sess|sid|auth|token|jwt|remember|login|identity)"
_LOGIN_CALLS = (
    r"(?i:auth ?= ?|(?:Basic|Digest|Ntlm)_?Auth|login|authenticate|Credentials?|getConnection|_connect|PDO)"
)

CONTEXTS = (
    Context("url-password", "://", _USER + r":[^\s\"'`\\/]+", r"@[A-Za-z0-9\[$%{]", _is_login),
    Context("url-password", "://", _USER + r":[A-Za-z0-9+]*/[A-Za-z0-9+/=]+", "@[A-Za-z]", _is_login),
    Context("url-password", "://", r"[A-Za-z0-9_-]{20,}", "@[A-Za-z0-9]", _is_token),
    Context("url-password", r"[A-Za-z0-9]:", r"[^\s\"'`\\:]+", r"@(?:tcp|unix)\("),
    Context("url-password", r"(?:jdbc:oracle:[a-z]+:|sqlplus )[A-Za-z0-9_]+/", r"[^\s\"'`\\@]+", "@"),
    Context("signed-url", r"[?&;](?:sig|X-Amz-Signature|X-Goog-Signature|Signature)=", r"[A-Za-z0-9%+/=_~-]{24,}", "", _is_token),
    Context("auth-header", r"\b(?i:bearer) +", r"[A-Za-z0-9+/=_.~|:-]{16,}", "", _is_token),
    Context("auth-header", r"\b(?:Basic|basic|NTLM) +", r"[A-Za-z0-9+/]{11,}=*", "", _is_encoded_login),
    Context("cookie", rf"(?:(?i:cookie)[\"']?[:= ]|curl{_ARGUMENTS}-b )[^\n\\]*?{_SESSION}[A-Za-z0-9_.-]*=", r"[^\s\"'\\;,]{16,}", "", _is_token),
    Context("cookie", rf"\t(?:TRUE|FALSE)\t[0-9]+\t[A-Za-z0-9_.-]*{_SESSION}[A-Za-z0-9_.-]*\t", r"[^\s]{16,}", "", _is_token),
    Context("command-password", rf"\b(?:curl|https?){_ARGUMENTS}(?:-[A-Za-z]{{0,3}}[ua] ?|--(?:proxy-user|user|auth)[ =]){_QUOTE}?", r"[A-Za-z0-9_.@/-]+:[^\s\"'`\\]*", r"(?:[\s\"'`]|$)", _is_login),
    Context("command-password", rf" (?:-u|--user|--creds)[ =]{_QUOTE}?[A-Za-z0-9_.@$-]+:", _ARGUMENT, "", _is_likely),
    Context("command-password", r"snmp-server community |r[ow]community ", _ARGUMENT, "", _is_likely),
    Context("command-password", rf"\b(?:mysql[a-z]*|mariadb(?:-dump)?|7z){_ARGUMENTS}-p{_QUOTE}?", _ARGUMENT),
    Context("command-password", rf"\b(?:sshpass|(?:docker|podman|az|oc|cf|registry) login|mongo[a-z]*|twine){_ARGUMENTS}-p ?{_QUOTE}?", _ARGUMENT, "", _is_likely),
    Context("command-password", rf"\b(?:redis-cli{_ARGUMENTS}-a|ldap[a-z]+{_ARGUMENTS}-w|(?:sqlcmd|bcp|zip|unzip|ipmitool|mosquitto_[ps]ub){_ARGUMENTS}-P) {_QUOTE}?", _ARGUMENT),
    Context("command-password", rf"\b(?:htpasswd -[A-Za-z]*b[A-Za-z]*(?: [^\s\\]+)? [A-Za-z0-9_]+|rabbitmqctl (?:add_user|change_password) [A-Za-z0-9_]+) {_QUOTE}?", _ARGUMENT, r"(?:[\r\n\"']| [>&|]|$)", _is_likely),
    Context("command-password", rf"\b(?:smbclient|rpcclient){_ARGUMENTS}-U {_QUOTE}?[^\s%]+%", _ARGUMENT),
    Context("command-password", rf"\b(?:echo|printf) (?:-n )?{_QUOTE}?(?:[a-z]+:)?", _ARGUMENT, rf"{_QUOTE}? ?\| ?(?:sudo -S|(?:sudo )?chpasswd|[^\n\\|]*--(?:password-stdin|with-token))"),
    Context("sql-password", rf"(?i:identified (?:with [a-z0-9_]+ )?by|(?:with|login|encrypted) password(?: ?=)?) N?{_QUOTE}", _STRING, _QUOTE),
    Context("call-password", rf"{_LOGIN_CALLS}\((?:[^\n(),]+, ?)?{_QUOTE}[^\s\"']+{_QUOTE}, ?{_QUOTE}", _STRING, _QUOTE + "[,)]", _is_likely),
    Context("netrc", rf"\bmachine [^\s]+{_BREAK}login [^\s]+{_BREAK}password ", _ARGUMENT),
    Context("pgpass", r"[a-z0-9*]:(?:[56]43[0-9]|\*):[A-Za-z0-9_*-]+:[A-Za-z0-9_.-]+:", _ARGUMENT),
    Context("password-hash", r"[a-z0-9]:", r"\$(?:2[aby]|apr1|[156y])\$[A-Za-z0-9./$=]{28,}", "", looks_random),
    Context("private-key", r"\"(?:d|k|qi)\": ?\"", r"[A-Za-z0-9_-]{42,}", '"', _is_token),
)  # fmt: skip

DETECTORS = [
    Detector(row.rule, f"(?:{row.before}){row.value}{row.after}", row.confirm, _REACH) for row in CONTEXTS
]

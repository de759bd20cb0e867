"""E-mail addresses that may be a customer's."""

import re
from collections.abc import Iterator

from spillgate.secrets.detectors.base import LINE_LABEL, Detector, Span, compiled, line_before
from spillgate.secrets.vocabulary import vocabulary

RULE = "email"
ATTRIBUTION_FILES = (
    r"(?i)(.*/)?(authors|contributors|maintainers|credits|thanks|codeowners|licen[cs]e|copying|notice"
    r"|\.mailmap)(\.(md|txt|rst))?"
)
_REACH = 1200
_DOMAIN = (
    r"(?:[A-Za-z0-9-]{1,63}\.){1,8}(?:[a-z]{2,24}|[A-Z]{2,24}|[A-Z][a-z]{1,2})"
    r"(?![\w(\[-]|\.\w|:[\w.-]*[~/]|:\d+\b)"  # Not a call, and not the host of a path or a port.
)
_RESERVED_DOMAIN = (
    r"(^|\.)(example(\.(com|org|net|edu|co\.\w\w))?|test|invalid|local(host|domain)?|internal|arpa|tld)$"
)
_STAND_IN_DOMAIN = (
    r"(^|\.)(your-?\w*|my-?(domain|company|site|app|org)|domain|host|hostname|server|foo|bar)\.\w+$"
)
_NO_REPLY = r"no[._-]?reply|do[._-]?not[._-]?reply"
_MACHINE_DOMAIN = r"(openssh\.(com|org)|libssh\.org|\.gserviceaccount\.com)$"
_RESERVED_NAMES = vocabulary("""
    postmaster hostmaster webmaster abuse security mailer-daemon git hg root nobody this
    username you your.name yourname your-email your_email your.email
""")
_NOT_A_TOP_LEVEL_DOMAIN = vocabulary("""
    png jpg jpeg gif svg webp ico css js mjs cjs ts tsx jsx json yaml yml toml lock md txt html xml py rb sh
    tgz gz zip patch service socket timer target mount slice scope pem key crt conf log so dll
""")
_ATTRIBUTION = (
    r"^.{,40}?(?:author(?!i[sz])|maintainer|contributor|committer|packager|translator|language-team|-by:|spdx-"
    r"|__(?:email|contact|credits)__|(?:written|maintained|contributed|translated|ported) (?:in \d+ )?by)"
    r"|(?:copyright|\(c\) ?\d{4}|\xc2\xa9).{,120}$"
)
_PEOPLE_LIST = r"(?:author|maintainer|contributor|developer)s?(?:__)?[\"']?(?: ?[:=] *[\[{(]|:\r?\n|>)"
_COMMENT = (
    rf"(?:[ \t]*{LINE_LABEL})?[ \t+>-]*(?:#(?!\d)|//|/\*|(?<=--) |[;%]+ |<!--|\.\\\"|dnl )"
    rf"|(?:\s*{LINE_LABEL})?(?:[+-]|> )?(?:\t|  )* \* "  # Inside a block comment, unlike a list's bullet.
    r"|.*(?:\s\s|[;)\]},] )(?:#|//|/\*) "  # After code.
)


def _confirm(data: bytes, start: int, end: int) -> Iterator[Span]:
    at = start + 1
    before = line_before(data, at, _REACH)
    if compiled(_COMMENT).match(before):
        return
    name = compiled(r"[\w.+'\x80-\xff-]{0,64}").match(before[:-65:-1])
    domain = compiled(_DOMAIN).match(data, at + 1)
    if not name or not domain:
        return
    local = name[0][::-1].lstrip(b".+'-")
    lead = before[: len(before) - len(local)]
    if not local or not _is_personal(local.decode(errors="replace").lower(), domain[0].decode().lower()):
        return
    is_login = compiled(
        r"://[^\s/?]*$|\b(?:ssh|scp|sftp|rsync)[ -][^,]*$|(?i:message-id|in-reply-to|references): "
    ).search(lead[-100:])
    if not is_login and not _is_attribution(data, at - len(local), lead):
        yield at - len(local), domain.end()


def _is_personal(name: str, domain: str) -> bool:
    if name in _RESERVED_NAMES or domain.rpartition(".")[2] in _NOT_A_TOP_LEVEL_DOMAIN:
        return False
    if re.match(r"(self|np|torch|this)\.", domain) or re.search(_NO_REPLY, f"{name}@{domain}"):
        return False
    return not re.search(f"{_RESERVED_DOMAIN}|{_STAND_IN_DOMAIN}|{_MACHINE_DOMAIN}", domain)


def _is_attribution(data: bytes, start: int, lead: bytes) -> bool:
    # On a line of JSON, only the address's own field speaks for it.
    field = compiled(r", ?(?=\"(?!e?-?mail)\w+\":)").split(lead)[-1]
    if compiled(_ATTRIBUTION).search(field.lower()):
        return True
    above = data[max(start - _REACH, 0) : start]
    lists = list(compiled(_PEOPLE_LIST).finditer(above.lower()))
    if not lists:
        return False
    inside = above[lists[-1].end() - 1 :]
    if inside[:1] in b"[{(":
        return not _closes(inside)
    return not compiled(r"\n\s*\n|\n(?![ \t-])|</(?:author|maintainer|contributor|developer)").search(inside)


def _closes(text: bytes) -> bool:
    """Whether the bracket that `text` starts with is closed in it."""
    depth = 0
    for bracket in compiled(r"[\[\]{}()]").findall(text):
        depth += 1 if bracket in b"[{(" else -1
        if depth == 0:
            return True
    return False


DETECTOR = Detector(RULE, r"[A-Za-z0-9_\x80-\xff+-]@[A-Za-z0-9-]+\.[A-Za-z0-9]", _confirm)

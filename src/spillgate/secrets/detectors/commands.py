"""Passwords on command lines, where a program takes one by position or by a one-letter flag."""

from functools import partial

from spillgate.secrets.detectors.base import QUOTE
from spillgate.secrets.detectors.contexts import (
    CHARACTER,
    COOKIE_VALUE,
    SESSION_NAME,
    WORD,
    Context,
    is_likely,
    is_login,
    is_token,
)
from spillgate.secrets.randomness import looks_random

# Other arguments of the same command, over continued lines too.
_ARGUMENTS = r"(?: (?:[^\n\\|;&]|\\\r?\n)*?)? "
_NAME = "[A-Za-z0-9_.@/-]+"
_CURL_USER = "(?:-[A-Za-z]{0,3}[ua] ?|--(?:proxy-user|user|auth)[ =])"
_READS_A_PASSWORD = r" ?\| ?(?:sudo -S|(?:sudo )?chpasswd|[^\n\\|]*--(?:password-stdin|with-token))"
_ADDS_A_USER = (
    r"htpasswd -[A-Za-z]*b[A-Za-z]*(?: [^\s\\]+)?|rabbitmqctl (?:add_user|change_password)|net user"
)
_NAMES_A_HOST = f"mc alias set {_NAME}|bundle config(?: set)?(?: --[a-z]+)?"

_Command = partial(Context, "command-password")


def _flag(programs: str, flag: str) -> str:
    return rf"\b(?:{programs}){_ARGUMENTS}{flag}{QUOTE}?"


_COMMANDS = (
    _Command(_flag("curl|https?", _CURL_USER), f"{_NAME}:{CHARACTER}*", r"(?:[\s\"'`]|$)", is_login),
    _Command(_flag("curl", "-b ") + rf"[^\n\\]*?{SESSION_NAME}=", COOKIE_VALUE, judge=is_token),
    _Command(f" (?:-u|--user|--creds|-auth)[ =]{QUOTE}?[A-Za-z0-9_.@$-]+:", judge=is_likely),
    _Command(f" (?:-u|--user(?:name)?) {_NAME} -p ?{QUOTE}?", judge=is_likely),
    _Command(_flag("mysql[a-z]*|mariadb(?:-dump)?|7z", "-p")),
    _Command(_flag("sshpass", "-p ?"), WORD, f"{QUOTE}? +(?:ssh|scp|sftp|rsync)"),
    _Command(
        _flag("(?:docker|podman|az|oc|cf|registry) login|mongo[a-z]*|twine|[a-z]+-keychain", "-p ?"),
        judge=is_likely,
    ),
    _Command(_flag("ssh-keygen|openssl", "-[NPkK] "), judge=is_likely),
    _Command(_flag("signtool|psexec|schtasks", "[/-](?:p|[rR][pP]) "), judge=is_likely),
    _Command(_flag("lftp", "-u ") + f"{_NAME},"),
    _Command(_flag("cypress run", "--key "), judge=is_likely),
    _Command(rf"(?:{_NAMES_A_HOST}) [a-z]+[.:]{CHARACTER}+ (?:{_NAME}[ :])?", judge=is_likely),
    _Command(_flag("redis-cli", "-a ")),
    _Command(_flag("ldap(?:search|add|modify|delete|whoami|passwd)", "-w ")),
    _Command(_flag("sqlcmd|unzip|zip|ipmitool|mosquitto_[ps]ub", "-P ")),
    _Command(_flag("smbclient|rpcclient", "-U ") + r"[^\s%]+%"),
    _Command(rf"(?:{_ADDS_A_USER}) {_NAME} {QUOTE}?", WORD, r"(?:[\r\n\"']| [>&|/]|$)", is_likely),
    _Command(rf"\b(?:echo|printf) (?:-n )?{QUOTE}?(?:[a-z]+:)?", WORD, f"{QUOTE}?{_READS_A_PASSWORD}"),
    _Command(
        "::add-mask::|vault login |snmp-server community |r[ow]community |cloudflared service install ",
        judge=is_likely,
    ),
    _Command("(?:password|secret|key) [0579] ", f"[0-9A-F$]{CHARACTER}{{11,}}", judge=looks_random),
)
DETECTORS = [command.detector() for command in _COMMANDS]

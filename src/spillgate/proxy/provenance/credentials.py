"""Commands, variables, files and tools that give out a credential, whatever its value looks like."""

import os
import re

from spillgate.secrets.randomness import words
from spillgate.secrets.vocabulary import grade, is_credential_name

# A program, and what its arguments hold when it prints a credential. Source: each program's manual.
_FETCHES = {
    "vault|bao": r" (kv get|read|print token|token create|unwrap|login)\b| write auth/\S+/login\b",
    "op": r" (read|inject|item get|document get)\b",
    "^pass|gopass": r"^ (show |otp |(?!ls\b|list\b|find\b|init\b|insert\b|git\b|rm\b)[\w.@/-]+$)",
    "bw|rbw|lpass|keyring|keepassxc-cli": r" (get|show|unlock|export|list items)\b",
    "bws": r" secret (get|list)\b",
    "secret-tool": r" (lookup|search)\b",
    "security": r" find-\w+-password\b.* -\w*[wg]\b| dump-keychain\b.* -d",
    "aws": (
        r" (batch-)?get-secret-value\b| --with-decryption\b| get-login-password\b| export-credentials\b"
        r"| get-(session-|federation-|authorization-)?token\b| sts assume-role| create-access-key\b"
        r"| kms decrypt\b| generate-db-auth-token\b| get-password-data\b"
        r"| create-service-specific-credential\b"
    ),
    "gcloud": r" secrets versions access\b| print-\w+-token\b| get-(key|auth)-string\b| kms decrypt\b",
    "az": (
        r" keyvault secret (show|download)\b| get-access-token\b| keys list\b| list-keys\b| create-for-rbac\b"
        r"| credential (show|reset)\b| show-connection-string\b| (appsettings|connection-string) list\b"
    ),
    "kubectl|oc|k": (
        r"(?=.* get .*(?<!-n )(?<!namespace[ =])\bsecrets?\b)"
        r".* (-o|--output|--template)(?![ =]?(name|wide)\b)| view-secret\b"
        r"| config view\b.* --(raw|flatten)\b| create token\b| whoami (-t|--show-token)\b| extract secret"
    ),
    "gh|glab": r" auth (token\b|status\b.* (-t|--show-token)\b)",
    "git": r" credential(-\w+)? (fill|get)\b",
    r"(docker|git)-credential-[\w-]+": r" get\b",
    "sops|gpg2?|r?age|ejson|systemd-creds|dotenvx": r" (-d|--decrypt|decrypt)\b",
    "ansible-vault": r" (view|decrypt)\b",
    "gpg2?": r" --export-secret-",
    "openssl": r" (enc|aes|smime|cms|pkeyutl|rsautl)\b.* -d(ecrypt)?\b",
    "npm|kubeadm|docker": r" token create\b| swarm join-token\b",
    "argocd": r" initial-password\b| generate-token\b",
    "firebase": r" functions:secrets:access\b",
    "heroku": r" (auth:token|(pg|redis):credentials|config(?![:\w]))",
    "fly|flyctl|netlify|railway": r" (auth token|env:list|variables)\b",
    "doppler|infisical": r" (secrets|export)\b(?! (set|delete))(?!.* --only-names)",
    "chamber|berglas|summon|conjur": r" (read|export|env|access|variable get)\b",
    "rails": r" (credentials|secrets):(show|fetch)\b",
    "pulumi|podman|nmcli": r" --show-?secrets?\b",
    "terraform|tofu": r" state pull\b| (output|show) -json$",
    "curl|wget|http": r"/v1/secret/|/security-credentials/|/service-accounts/\S+/token\b",
}
_FETCH = [
    (re.compile(rf"(?:^|[ /])(?:{program})(?= )"), re.compile(arguments))
    for program, arguments in _FETCHES.items()
]
# One setting by its name, as in `npm config get _authToken` and `terraform output -raw db_password`.
_SETTING = re.compile(
    r" (?:config(?:ure)?(?::| | --global | --local )(?:--)?get|env:get) (\S+)"
    r"|(?:^| )git config (?:--\w+ )*(\S+)$|(?:^| )[jy]q (?:\S+ )*?(\.[\w.-]+)(?!\S)"
)
# How any other client is asked for one thing, as in `consul kv get db/password` and `--query ClientSecret`.
_ASKED_FOR = re.compile(
    r" (?=(?:get(?:-parameters?)?|show|read|reveal|output|--fields?|-field|--query|--format)"
    r"(?: -[\w-]+)*[ =-](?:\S*[/.])?([\w-]+)(?!\S))"
)
# What these get and show are packages, tests, commits and the names of resources.
_NOT_CLIENTS = re.compile(
    r"git|gh|go|cargo|pip3?|uv|poetry|pytest|npm|yarn|pnpm|apt(-\w+)?|brew|gem|bundle|kubectl|oc|k"
)
_VARIABLE = re.compile(r"\$(?:env:|\{(?=\w+(?::?[-=?:/%#][^+]|\})))?(\w+)")
_PRINTED_BY_CODE = re.compile(
    r"""(?:(?:print|puts|echo|\.log|\.write)[^\n;]{0,60}?|^)(?<!bool\()(?<!len\()(?<![!.])"""
    r"""\b(?:os\.|process\.|System\.|Rails\.application\.)?(?:environ(?:\.get)?|[gG]etenv|env|ENV(?:\.fetch)?|settings|credentials)"""
    r"""[.\[({]["']?(\w+)\b(?!["'\])]* (?:is|[=!]=))"""
)
_FETCHED_BY_CODE = re.compile(
    r"(?:print|puts|\.log)\b[^\n;]{0,100}?\.(?:get_password|get_secret(?:_value)?|access_secret_version)\("
)
_PRINTED_BY_SHELL = re.compile(r"""\b(?:printenv +|echo +"?\$(?:env:|\{)?)(\w+)\b(?!:?\+)""")
_FETCHING_TOOL = re.compile(r"(?i)(?:^|[\W_])(?:get|read|fetch|reveal|access|show|retrieve)[_-]?(\w+)$")
_VALUE_SUFFIXES = ("", ".txt", ".secret", ".token", ".pass", ".password", ".pw", ".b64", ".jwt")
_SECRET_MOUNTS = ("/run/secrets/", "/var/run/secrets/", "/etc/shadow")
_LARGEST_VALUE = 8192
_MOST_LINES = 3


def is_fetch(command: str) -> bool:
    """`command` is one command's words. The program may follow others, as after `docker exec web`."""
    if command.endswith(" --help"):
        return False
    for program, arguments in _FETCH:
        if (found := program.search(command)) and arguments.search(command[found.end() :]):
            return True
    setting = _SETTING.search(command)
    return setting is not None and is_credential_name("".join(setting.groups("")))


def asks_by_name(arguments: list[str]) -> bool:
    """Whether a command of any client asks for something that is named like a credential."""
    if "--help" in arguments or any(map(_NOT_CLIENTS.fullmatch, arguments[:4])):
        return False
    # A `password-policy` is none.
    return any(
        is_credential_name(name) and grade(words(name)[-1])
        for name in _ASKED_FOR.findall(" ".join(arguments))
    )


def is_fetched_by_code(code: str) -> bool:
    return _FETCHED_BY_CODE.search(code) is not None


def expanded_in(word: str) -> list[str]:
    """The credentials whose values a shell puts in the word. `${NAME:+set}` and `${#NAME}` show none."""
    return list(filter(is_credential_variable, _VARIABLE.findall(word)))


def printed_by_code(code: str) -> list[str]:
    names = [*_PRINTED_BY_CODE.findall(code), *_PRINTED_BY_SHELL.findall(code)]
    return list(filter(is_credential_variable, names))


def is_credential_assignment(word: str) -> bool:
    """Such as `TOKEN=$(issue-token)`. Scripts count their tests in `PASS`."""
    name, equals, value = word.partition("=")
    is_computed = "${command}" in value or "$(" in value
    return bool(equals) and is_computed and name.upper() != "PASS" and is_credential_variable(name)


def is_credential_variable(name: str) -> bool:
    return name not in ("PWD", "OLDPWD") and is_credential_name(name)


def is_fetching_tool(tool: str) -> bool:
    """Such as an MCP server's `get_secret`."""
    named = _FETCHING_TOOL.search(tool)
    return named is not None and is_credential_name(named[1])


def is_credential_file(path: str) -> bool:
    """A file that holds one bare value, such as `db_password.txt`. Code and prose about passwords do not."""
    if path.startswith(_SECRET_MOUNTS):
        return True
    name = os.path.basename(path)
    if os.path.splitext(name)[1].lower() not in _VALUE_SUFFIXES or path == "/etc/passwd":
        return False
    if not is_credential_name(name.removesuffix(".txt").removesuffix(".b64")):
        return False
    if not os.path.isfile(path):
        return not os.path.exists(path)
    try:
        with open(path, "rb") as file:
            content = file.read(_LARGEST_VALUE).strip()
    except OSError:
        return True
    return content.count(b"\n") < _MOST_LINES and not content.startswith(b"#!")

"""Commands, variables, files and tools that give out a credential, whatever its value looks like."""

import os
import re

from spillgate.secrets.vocabulary import is_credential_name

# A program, and what its arguments hold when it prints a credential. Source: each program's manual.
_FETCHES = {
    "vault|bao": r" (kv get|read|print token|token create|unwrap|login)\b",
    "op": r" (read|inject|item get|document get)\b",
    "^pass|gopass": r"^ (show |otp |(?!ls\b|list\b|find\b|init\b|insert\b|git\b|rm\b)[\w.@/-]+$)",
    "bw|rbw|lpass|keyring|keepassxc-cli": r" (get|show|unlock|export|list items)\b",
    "bws": r" secret (get|list)\b",
    "secret-tool": r" (lookup|search)\b",
    "security": r" find-\w+-password\b.* -\w*[wg]\b| dump-keychain\b.* -d",
    "aws": (
        r" (batch-)?get-secret-value\b| --with-decryption\b| get-login-password\b| export-credentials\b"
        r"| get-(session-|federation-|authorization-)?token\b| assume-role| create-access-key\b"
        r"| kms decrypt\b| generate-db-auth-token\b"
    ),
    "gcloud": r" secrets versions access\b| print-\w+-token\b| api-keys get-key-string\b",
    "az": (
        r" keyvault secret (show|download)\b| get-access-token\b| keys list\b| list-keys\b| create-for-rbac\b"
        r"| credential (show|reset)\b| show-connection-string\b"
    ),
    "kubectl|oc|k": (
        r"(?=.* get .*\bsecrets?\b).* (-o|--output|--template)(?![ =]?(name|wide)\b)| view-secret\b"
        r"| config view\b.* --(raw|flatten)\b| create token\b| whoami (-t|--show-token)\b| extract secret"
    ),
    "gh|glab": r" auth (token\b|status\b.* (-t|--show-token)\b)",
    "git": r" credential(-\w+)? (fill|get)\b",
    r"(docker|git)-credential-[\w-]+": r" get\b",
    "sops|gpg2?|r?age|ejson|systemd-creds|dotenvx": r" (-d|--decrypt|decrypt)\b",
    "ansible-vault": r" (view|decrypt)\b",
    "openssl": r" -d(ecrypt)?\b",
    "heroku": r" (auth:token|config(?![:\w]))",
    "fly|flyctl|netlify|railway": r" (auth token|env:list|variables)\b",
    "doppler|infisical": r" (secrets|export)\b(?! (set|delete))(?!.* --only-names)",
    "chamber|berglas|summon|conjur": r" (read|export|env|access|variable get)\b",
    "rails": r" (credentials|secrets):(show|fetch)\b",
    "pulumi": r" --show-secrets\b",
    "terraform|tofu": r" state pull\b| (output|show) -json$",
    "curl|wget|http": r"/v1/secret/|/security-credentials/|/service-accounts/\S+/token\b",
}
_FETCH = [
    (re.compile(rf"(?:^|[ /])(?:{program})(?= )"), re.compile(arguments))
    for program, arguments in _FETCHES.items()
]
# One setting by its name, as in `npm config get _authToken` and `terraform output -raw db_password`.
_SETTING = re.compile(
    r" (?:config(?:ure)?(?::| | --global | --local )(?:--)?get|env:get|dotenvx? get|output -(?:raw|json))"
    r" (?P<a>\S+)|(?:^| )git config (?:--\w+ )*(?P<b>\S+)$|(?:^| )[jy]q (?:\S+ )*?(?P<c>\.[\w.-]+)(?!\S)"
)
_VARIABLE = re.compile(r"\$(?:env:|\{(?=\w+(?::?[-=?:/%#][^+]|\})))?(\w+)")
_PRINTED_BY_CODE = re.compile(
    r"""(?:(?:print|puts|\.log|\.write)[^\n;]{0,60}?|^)(?<!bool\()(?<!len\()(?<![!.])"""
    r"""\b(?:os\.|process\.|System\.)?(?:environ(?:\.get)?|[gG]etenv|env|ENV)"""
    r"""[.\[({]["']?(\w+)\b(?!["'\])]* (?:is|[=!]=))"""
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
    return setting is not None and is_credential_name(setting["a"] or setting["b"] or setting["c"])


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
            return file.read(_LARGEST_VALUE).strip().count(b"\n") < _MOST_LINES
    except OSError:
        return True

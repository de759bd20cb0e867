"""How strongly the name of a variable, key or flag says that its value is a credential."""

from enum import IntEnum
from functools import lru_cache

from spillgate.secrets.randomness import words


class Grade(IntEnum):
    NONE = 0
    WEAK = 1  # `key`: only a long random value counts.
    LIKELY = 2  # `token`: so does one that mixes letters with digits or symbols.
    SURE = 3  # `password`: so do plain words.


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SURE_ENDS = (
    "password", "passwd", "passphrase", "passcode", "passwort", "apikey", "secretkey", "accesskey",
    "privatekey", "authtoken", "accesstoken", "apitoken", "clientsecret", "storepass", "keypass",
    "mnemonic", "seedphrase", "requirepass", "sshpass", "dbpass", "masterauth", "bindpw", "rootpw", "psk",
)  # fmt: skip
_LIKELY_ENDS = (
    "secret",
    "secrets",
    "token",
    "pwd",
    "credential",
    "credentials",
    "passwords",
    "authorization",
)
_LIKELY_WORDS = vocabulary("pass pw auth creds pat bearer")
_WEAK_ENDS = ("key", "keys", "tokens", "cookie", "sessid", "jsessionid", "pepper", "salt", "hmac", "jwt")
# Words that, before key, token, secret or pass, leave no doubt.
_GRANTING = vocabulary("""
    api access auth secret private signing encryption master client app admin root license subscription
    webhook jwt bot deploy refresh service shared account db database smtp mail ftp ldap redis proxy
    wifi wlan vpn ssh sftp imap mysql pg postgres mongo mqtt
""")
_HARMLESS = vocabulary("""
    public pub publishable site host page next prev continuation cursor sync idempotency cache partition row
    object bucket dedup message eos bos pad unk mask sep cls special start end stop request change input
    output action socket recv existing pull hashed encrypted gpg pgp websocket cancellation lock csrf xsrf
""")
# After the telling word, these say which credential it is, or how it is written.
_QUALIFIERS = vocabulary("""
    value val str string text plain plaintext raw b base hex bytes data prod production dev development
    staging stage live test local old new current default primary secondary backup v confirmation confirm wo
""")
# After the telling word, these say that the value is only about a credential.
_ABOUT = vocabulary("""
    id ids name names file files filename path dir url uri endpoint type kind hash digest sha md checksum
    fingerprint thumbprint arn ref version length size count limit field header prefix suffix pattern regex
    re format label chars charset alphabet algorithm alg method mode env var sock user username email domain
    code map error address encoder hasher
""")
IDENTIFIES = vocabulary("""
    id ids uid uuid guid call toolu srvtoolu mcptoolu msg msgbatch resp rs fc fco at ws ses sess session ctc
    chatcmpl cmpl gen req request run step thread asst batch file org user usr proj acct cus sub evt event
    pi ch in pm price txn cs trace span job task build commit rev sha md hash digest checksum integrity etag
    nonce signature encrypted content fingerprint pk pub public publishable cache tmp test chunk cursor diff
    cntr container item order invoice version data x y n kid state challenge conv cmp ig mcp mcpl
""")
"""Prefixes and names of random values that open nothing."""


def names_something_else(lead: str) -> bool:
    """Whether the last word before a value says that it is an id, a digest or the like."""
    last = [word for word in words(lead) if word.isalpha()][-1:]
    return not IDENTIFIES.isdisjoint(last)


@lru_cache(maxsize=4096)
def grade(name: str) -> Grade:
    parts = words(name)
    while len(parts) > 1 and (parts[-1] in _QUALIFIERS or parts[-1].isdigit()):
        parts.pop()
    if parts[-2:] == ["secret", "id"]:  # Vault's name for an application's password.
        return Grade.LIKELY
    if parts[-2:] in (["seed", "phrase"], ["totp", "seed"], ["otp", "seed"]):
        return Grade.SURE
    if not parts or parts[-1] in _ABOUT or parts[-1].endswith(("pubkey", "publickey", "sitekey")):
        return Grade.NONE
    if last := _grade_word(parts, len(parts) - 1):
        return last
    inner = max(_grade_word(parts, index) for index in range(len(parts)))
    return Grade(inner - 1) if inner else Grade.NONE


def _grade_word(parts: list[str], index: int) -> Grade:
    word, before = parts[index], parts[max(index - 2, 0) : index]
    granted = not _GRANTING.isdisjoint(before[-1:])
    if not granted and not _HARMLESS.isdisjoint(before[-1:] if word.endswith(_SURE_ENDS) else before):
        return Grade.WEAK if word.endswith(("secret", *_SURE_ENDS)) else Grade.NONE
    if word.endswith("pass") and word[:-4] in _GRANTING:
        return Grade.SURE
    if word.endswith(_SURE_ENDS) or (granted and word in ("key", "token", "secret", "pass", "pwd", "pw")):
        return Grade.SURE
    if word.endswith(_LIKELY_ENDS) or word in _LIKELY_WORDS or (granted and word == "keys"):
        return Grade.LIKELY
    return Grade.WEAK if word.endswith(_WEAK_ENDS) else Grade.NONE


def is_credential_name(name: str) -> bool:
    """Whether a variable, key or file of this name holds a credential: `PGPASSWORD`, but not `key`."""
    return grade(name) >= Grade.LIKELY

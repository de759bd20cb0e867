"""Whether a value is a credential, or only a placeholder, a reference, a label or code."""

import re

from spillgate.secrets.detectors.labels import Grade, vocabulary
from spillgate.secrets.detectors.randomness import is_filler, looks_random, words

_TEMPLATE = (
    r"\$\{|\$\(\w|\{\{|\{%|#\{|\{[\w.\[\]'\"!:()]*\}|%\(\w+\)|^%\w+%$|^@\w+@$|^__\w+__$|(?<![A-Za-z0-9])%[sdvq]\b"
    r"|<[\w .:/|'-]+>|^<.*>$|^\[.*\]$|^\(.*\)$|\.\.\.|\u2026|\*{3}|\u2022|[xX]{5}|(?<![A-Za-z0-9])[xX]{3}"
    r"|EXAMPLE(KEY)?$"
)
_POINTER = (
    r"(?i)[a-z][\w+.-]*://|(arn|urn|env|file|vault|ssm|secret|sha\d+|md5):|sha\d+-|enc[\[(]|[a-z]:\\|(\.{1,2}|~)/"
    r"|\$(2[aby]|argon2\w*|[156y])\$|pbkdf2|ssh-(rsa|ed25519)|pk[_-](live|test|lf)|sb_publishable_|age1|0x[0-9a-f]{40}$"
    r"|[\w./-]+\.(pem|key|crt|json|ya?ml|txt|p12|jks|html?|py|[jt]s|conf|env|gpg|asc|png|svg)$"
)
_CREDENTIAL_WORDS = r"(?i)pass(?!ion|age|enger)|pwd|secret|token|key|auth|credential|bearer"
_ASKS_FOR_A_VALUE = vocabulary("""
    your yours here changeme changeit placeholder redacted replace replaceme insert paste enter todo dummy
    fake mock masked hidden removed omitted censored filtered
""")
# A value made of nothing but these is a stand-in, or a default that everyone knows.
_STAND_IN_WORDS = """
    a an the my some any no not non new old this it is me be to of or in for please change set get use goes
    real own very super top long strong random valid invalid wrong bad good correct incorrect other another
    pass password passwd passphrase pwd pw secret secrets token key api access private auth client app user
    username name id value string str text data credential credentials bearer basic refresh session jwt oauth
    example sample test testing demo default foo bar baz qux abc xyz xxx blah temp dev development local
    none null nil empty true false yes unset undefined unknown unused required optional needed enabled
    disabled include omit same origin always never auto ignore write read sk ghp hf proj ant github openai
    postgres postgresql mysql mongo redis guest root db database ollama lm studio vllm anthropic scott tiger
    base utf sha md aes rsa hs rs es int uint float bytes bool v
"""
_STAND_IN = "(?:" + "|".join(sorted(_STAND_IN_WORDS.split(), key=len, reverse=True)) + ")++"
_PROSE_WORDS = vocabulary(
    "a an and are be de der for from is it la must not of or please the this to with you"
)
_UUID = r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def is_placeholder(value: str) -> bool:
    """A template, a mask, a request for a value, or a word that stands in for one."""
    if re.search(_TEMPLATE, value) or is_filler(value):
        return True
    if len(value) >= 16 and looks_random(value, wordiness=0.3):
        return False
    parts = words(value)
    if not _ASKS_FOR_A_VALUE.isdisjoint(parts):
        return True
    return all(_is_stand_in(part) for part in parts) and (value.isascii() or not value.isalnum())


def is_reference(value: str) -> bool:
    """Says where a credential is kept, or is public: a variable, a path, a URL, a digest."""
    if re.match(_POINTER, value):
        return True
    if re.fullmatch(r"[$@&*!:]{1,2}[A-Za-z_][\w.:>-]*|\$\d|/[\w./ @~-]+", value):
        return not looks_random(value, wordiness=0.3) or re.fullmatch(r"\$[A-Z_\d]+", value) is not None
    return False


def is_credential(value: str, grade: Grade) -> bool:
    """Whether a literal value is one, beside a name of that grade."""
    if len(value) < (16 if grade is Grade.WEAK else 6) or is_reference(value) or is_placeholder(value):
        return False
    if " " in value:
        return grade is Grade.SURE and _is_passphrase(value)
    if grade is Grade.WEAK:
        return _is_generated(value) and not re.fullmatch(_UUID, value)
    if value.isdigit():
        return grade is Grade.SURE
    if len(value) >= 12 and _is_generated(value):
        return True
    if re.search(r"\\[dwsb]|\[\^|\.[*+]\?|\(\?[:P]|a-z", value) or (grade is Grade.LIKELY and len(value) < 8):
        return False
    if re.search(r"[0-9]|[A-Za-z][!#$%&*+@^]", value):
        return not _is_numbered_name(value)
    return grade is Grade.SURE and _is_wordy_password(value)


def _is_stand_in(word: str) -> bool:
    if word.isdigit():
        return len(word) == 1 or word in ("16", "32", "64", "128", "256", "512") or is_filler(word)
    return re.fullmatch(_STAND_IN, word) is not None


def _is_generated(value: str) -> bool:
    body = max(re.split(r"[_:.-]", value), key=len)
    random = looks_random(value) or (len(body) >= 16 and looks_random(body))
    return random and (value.isascii() or any(char.isdigit() for char in value))


def _is_numbered_name(value: str) -> bool:
    """Such as oauth2_token, X-Auth-Token-V2 or prod/db1."""
    if not re.fullmatch(r"[\w./:-]+", value) or looks_random(value):
        return False
    is_path = re.search(r"[a-z][./:][a-z]", value, re.IGNORECASE)
    is_label = re.search(_CREDENTIAL_WORDS, value) and re.search("[_-]", value)
    return bool(is_path or is_label) and not re.search(r"\d\d(?<!64|56|12)", value)


def _is_wordy_password(value: str) -> bool:
    """Plain words, but not a label, a constant, a dotted name or a caption."""
    if len(value) < 8 or not re.fullmatch(r"[A-Za-z]+(-[A-Za-z]+)*", value):
        return False
    return not (
        value.istitle() and value.count("-") < 2 or value.isupper() or re.search(_CREDENTIAL_WORDS, value)
    )


def _is_passphrase(value: str) -> bool:
    parts = value.split(" ")
    if re.search(_CREDENTIAL_WORDS, value) or not _PROSE_WORDS.isdisjoint(parts) or len(parts) > 24:
        return False
    if re.fullmatch(r"[a-z]{3,}( [a-z]{3,}){3,}", value):
        return True
    return (
        len(parts) <= 5
        and re.fullmatch(r"[A-Za-z]{3,}( [A-Za-z]{3,})+ ?\d{2,4}[!#$%&*?@]?", value) is not None
    )

"""Whether a value is a credential, or only a placeholder, a reference, a label or code."""

import re

from spillgate.secrets.memory import remembered
from spillgate.secrets.randomness import is_filler, is_jumble, looks_random, words
from spillgate.secrets.vocabulary import Grade, vocabulary

LONGEST_JUDGED = 200

_TEMPLATE = (
    r"\$\{|\$\(\w|\{\{|\{%|#\{|\{[\w.\[\]'\"!:()]*\}"  # Interpolation.
    r"|%\(\w+\)|^%\w+%$|^@\w+@$|^__\w+__$|(?<![A-Za-z0-9])%[sdvq](?![\w%])"
    r"|<[\w .:/|'-]+>|^<.*>$|^\[.*\]$|^\(.*\)$"  # A blank to fill in.
    r"|\.\.\.|\u2026|\*{3}|\u2022|[xX]{5}|(?<![A-Za-z0-9])[xX]{3}"  # A mask.
    r"|^A[KS]IA\w{9}EXAMPLE$|^.{30}EXAMPLEKEY$"  # How AWS marks the keys in its manuals.
)
_POINTER = (
    r"(?i)[a-z][\w+.-]*://|(arn|urn|env|file|vault|ssm|secret):|[a-z]:\\|(\.{1,2}|~)/|@microsoft\.keyvault\("
    r"|[\w./-]+\.(pem|key|crt|json|ya?ml|txt|p12|jks|html?|py|[jt]s|conf|env|gpg|asc|png|svg)$"
    r"|sha\d+[:-]|md5:|enc[\[(]|\$(2[aby]|argon2\w*|[156y])\$|pbkdf2"  # Digests and ciphertext.
    r"|ssh-(rsa|ed25519)|pk[_-](live|test|lf)|sb_publishable_|age1|0x[0-9a-f]{40}$"  # Public halves.
)
CREDENTIAL_WORDS = r"(?i)pass(?!ion|age|enger)|pwd|secret|token|key|auth|credential|bearer"
_ASKS_FOR_A_VALUE = vocabulary("""
    your yours here changeme changeit placeholder redacted replace replaceme insert paste enter todo dummy
    fake mock masked hidden removed omitted censored filtered
""")
# A value made of nothing but these is a stand-in, or a default that everyone knows.
_STAND_IN_WORDS = """
    a an the my some any no not non new old this it is me be to of or in for please change set get use goes
    real own very super top long strong random valid invalid wrong bad good correct incorrect other another
    pass password passwd passphrase pwd pw secret secrets token key api access private auth client app user
    username name id value string str text data credential credentials bearer basic refresh session jwt
    oauth anything something example sample test testing demo default foo bar baz qux abc xyz xxx blah temp
    dev development local none null nil empty true false yes unset undefined unknown unused required
    optional needed enabled disabled include omit same origin always never auto ignore write read sk ghp hf
    proj ant github openai postgres postgresql mysql mongo redis guest root db database ollama lm studio
    vllm anthropic scott tiger base utf sha md aes rsa hs rs es int uint float bytes bool boolean function
    object number v
"""
_STAND_IN = "(?:" + "|".join(sorted(_STAND_IN_WORDS.split(), key=len, reverse=True)) + ")++"
_PROSE_WORDS = vocabulary(
    "a an and are be de der for from is it la must not of or please the this to with you"
)
# Validation rules, a time, a regular expression, or the code between two strings.
_NOT_A_LITERAL = (
    r"^(required|nullable|sometimes)(\|[a-z_]+(:[a-z\d_,]+)?)+$|^\d{4}-\d\d-\d\dT[\d:.+-]+Z?$"
    r"|^[)}\],;].*[(){}]|\\[dwsb][+*{]|\[\^|\.[*+]\?|\(\?[:P=]|a-z|0-9[A-Za-z\]]"
)
# Names of encodings, algorithms and types, which have numbers in them.
_TECHNICAL = (
    r"(?i)(base|sha-?|md|aes-?|rsa-?|utf-?|int|float|time|argon|oauth|pbkdf|pkcs#?|rfc ?|ipv|krb"
    r"|(?<![a-z])ed|secp|[hre]s|\bx|\bb|\bv)"
    r"([1-68]|12|16|32|64|128|256|384|509|512|2048|4096|25519)(?![\d!])"
)
_SHORT_OR_NAMED_DIGEST = (
    r"[0-9a-f]{,20}|[0-9A-F]{,20}|([a-z][a-z0-9]{1,9}[:-]){2,}[0-9a-f]+|[a-z]+-[0-9a-f]{40}"
    r"|(Linux|macOS|Windows)-([a-z]+-)+[0-9a-f]{64}"
)
_DEPLOYMENTS = vocabulary("live prod production stg staging")
_HAS_A_DIGIT_OR_SYMBOL = r"\d|[A-Za-z][!#$%&*+@^]"
_HAS_SEVERAL = r"[A-Za-z][!#$%&*@-]?\d\d|\d[A-Za-z]*[!#$%&*@]|\d\D+\d"
_PATH_OR_IDENTIFIER = r"(?i:[a-z]{2}[/:]\w|[a-z]\.[a-z]|^\d+[_-]?[a-z_]+$)|_.*_|\d\D+_|^[A-Z\d]+_[A-Z\d]+$"
_SHORTEST = {Grade.SURE: 6, Grade.LIKELY: 8, Grade.WEAK: 16}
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
        return not is_jumble(value) or re.fullmatch(r"\$[A-Z_\d]+", value) is not None
    return False


@remembered
def is_credential(value: str, grade: Grade) -> bool:
    """Whether a literal value is one, beside a name of that grade."""
    if len(value) < _SHORTEST[grade]:
        return False
    if " " in value:
        return grade is Grade.SURE and _is_passphrase(value) and not is_placeholder(value)
    if re.fullmatch(_UUID, value):
        return grade is not Grade.WEAK and not is_filler(value.replace("-", ""))
    if grade is not Grade.SURE and value[0] + value[-1] == "{}" and re.fullmatch(_UUID, value[1:-1]):
        return False  # How Windows and its tools write ids.
    if grade is Grade.WEAK and re.fullmatch(_SHORT_OR_NAMED_DIGEST, value):
        return False
    if _is_scrambled(value):
        return True
    if is_reference(value) or re.search(_NOT_A_LITERAL, value) or is_placeholder(value):
        return False
    if len(value) >= 12 and _is_generated(value):
        return True
    if grade is Grade.SURE:
        return value.isdigit() or _is_chosen(value, _HAS_A_DIGIT_OR_SYMBOL) or _is_wordy_password(value)
    if grade is Grade.LIKELY and len(value) >= 16 and re.fullmatch(r"[a-z]{4,}(-[a-z]{4,}){2,}", value):
        return _is_wordy_password(value)
    return grade is Grade.LIKELY and _is_chosen(value, _HAS_SEVERAL)


def _is_stand_in(word: str) -> bool:
    if word.isdigit():
        return len(word) == 1 or word in ("16", "32", "64", "128", "256", "512") or is_filler(word)
    return re.fullmatch(_STAND_IN, word) is not None


def _is_scrambled(value: str) -> bool:
    """A generator that draws on all of punctuation also makes braces and the like by chance."""
    if len(set(re.sub(r"[\w.:/=+,-]", "", value))) < 3 or re.match(_POINTER, value):
        return False
    return is_jumble(value) and not re.search(r"\$\{\w+\}|\{\{.*\}\}|[aA]-[zZfF]|0-9", value)


def _is_generated(value: str) -> bool:
    is_identifier = re.fullmatch(r"[A-Z\d]+(_[A-Z\d]+)+|[a-z\d]{1,9}(_[a-z\d]{1,9}){2,}", value)
    is_foreign_word = not value.isascii() and not re.search(r"\d", value)
    if is_identifier or is_foreign_word:
        return False
    body = max(re.split(r"[_:.-]", value), key=len)
    return looks_random(value, wordiness=0.45) or (len(body) >= 16 and looks_random(body, wordiness=0.45))


def _is_chosen(value: str, sign: str) -> bool:
    """A password that someone made up, by the `sign` of one, and not a name that has a number in it."""
    if not re.search(sign, value) or not re.search("[A-Za-z].*[A-Za-z]", value):
        return False
    if re.search(_TECHNICAL, value) or re.search(r"=[^=]|\[.*\]|\(.*\)", value):
        return is_jumble(value)
    if not re.fullmatch(r"[\w./:-]+", value) or looks_random(value, wordiness=0.3):
        return True
    is_label = re.search(CREDENTIAL_WORDS, value) and re.search("[_-]", value)
    ends_in_a_year = re.search(r"[a-z][_.-]?(19|20)\d\d$", value) is not None
    return ends_in_a_year or not (is_label or re.search(_PATH_OR_IDENTIFIER, value))


def _is_wordy_password(value: str) -> bool:
    """Plain words, but not a label, a constant, a dotted name or a caption."""
    if len(value) < (12 if "-" in value else 8) or not re.fullmatch(r"[A-Za-z]+(-[A-Za-z]+)*", value):
        return False
    is_caption = value.istitle() and value.count("-") < 2
    is_label = re.search(CREDENTIAL_WORDS, value) and _DEPLOYMENTS.isdisjoint(words(value))
    return not (is_caption or is_label or value.isupper())


def _is_passphrase(value: str) -> bool:
    parts = value.split(" ")
    if re.search(CREDENTIAL_WORDS, value) or not _PROSE_WORDS.isdisjoint(parts) or len(parts) > 24:
        return False
    if re.fullmatch(r"[a-z]{3,}( [a-z]{3,}){3,}", value):
        return True
    return (
        len(parts) <= 5
        and re.fullmatch(r"[A-Za-z]{3,}( [A-Za-z]{3,})+ ?\d{2,4}[!#$%&*?@]?", value) is not None
    )

"""The built-in rules: what each finds, and of which kind it is."""

from typing import Literal, NamedTuple

Kind = Literal["format", "generic", "personal"]
"""A vendor's format or a private key; a credential known by its name or place; personal data."""


class Description(NamedTuple):
    kind: Kind
    sentence: str
    page: str | None = None


_PERSONAL = {
    "email": "An e-mail address that may be a customer's.",
    "card-number": "A payment card number that passes Luhn's check and is no published test number.",
    "iban": "A bank account number (IBAN) whose check digits are right.",
    "social-security-number": "A US social security number, written with dashes.",
    "personal-table": "A row of a table whose header names personal fields, such as a date of birth.",
}
_GENERIC = {
    "named-secret": "A value beside a name such as `password` or `api_key`.",
    "vendor-token": "A short prefix and a long random body, like the keys of most vendors.",
    "jwt": "A JSON Web Token.",
    "url-password": "A password or token in a URL or a connection string.",
    "signed-url": "The signature of a URL that grants access to whoever has it.",
    "auth-header": "The credential of an HTTP Authorization header.",
    "cookie": "A session cookie.",
    "command-password": "A password on the command line of a program such as curl or mysql.",
    "sql-password": "A password in an SQL statement that creates or changes a user.",
    "call-password": "A password or key that code passes to a login or signing function.",
    "netrc": "A password in an entry of a .netrc file.",
    "pgpass": "A password in an entry of PostgreSQL's .pgpass file.",
    "password-hash": "A password's hash, from which a weak password can be recovered.",
    "kubernetes-secret": "A value of a Kubernetes Secret.",
    "table-password": "A value in a table's column for passwords or keys.",
}


def is_personal(rule: str) -> bool:
    """Personal data keeps work local, but does not fail `check`."""
    return rule in _PERSONAL


def kind_of(rule: str) -> Kind | None:
    """None for a name that is no built-in rule's, such as one of `secret_patterns`."""
    description = descriptions().get(rule)
    return description.kind if description else None


def descriptions() -> dict[str, Description]:
    """Every built-in rule, by its id."""
    from spillgate.secrets.rules.files import rules

    return {
        **{
            rule: Description("format", entry.sentence, entry.page) for rule, entry in rules().formats.items()
        },
        **{rule: Description("generic", sentence) for rule, sentence in _GENERIC.items()},
        **{rule: Description("personal", sentence) for rule, sentence in _PERSONAL.items()},
    }

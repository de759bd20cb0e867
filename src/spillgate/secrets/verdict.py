"""What the classifier answers."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

SecretClass = Literal["secret", "unknown", "non_secret"]


class Hit(NamedTuple):
    """Why a payload is not `non_secret`: the rule, the place and no more."""

    rule: str
    line: int | None = None
    column: int | None = None


class Verdict(NamedTuple):
    secret_class: SecretClass
    hits: tuple[Hit, ...] = ()


def worst(classes: Iterable[SecretClass]) -> SecretClass:
    """The class of a payload, from those of its parts. No parts at all is `unknown`."""
    seen = set(classes)
    if "secret" in seen:
        return "secret"
    return "non_secret" if seen == {"non_secret"} else "unknown"

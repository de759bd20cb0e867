"""The one judge: a candidate is held if it has a credential's shape and no exemption applies to it."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from spillgate.secrets import surroundings, traits
from spillgate.secrets.candidate import LONGEST_JUDGED, Candidate, Link, Syntax
from spillgate.secrets.memory import remembered
from spillgate.secrets.rules.files import Condition, expanded, rules
from spillgate.secrets.text import line_before
from spillgate.secrets.vocabulary import Grade

_TRAITS = traits.TRAITS | surroundings.TRAITS
_Test = Callable[[Candidate], object]


class Judgement(NamedTuple):
    """`reason` is the name of an exemption or a shape."""

    is_held: bool
    reason: str


NO_SHAPE = Judgement(False, "no-shape")


def judge(candidate: Candidate) -> Judgement:
    judgement = _by_value(*candidate[1:6])
    if judgement.is_held:
        for name, applies in _exemptions(candidate.link, candidate.grade, of_surroundings=True):
            if applies(candidate):
                return Judgement(False, name)
    return judgement


def is_credential(value: str, grade: Grade) -> bool:
    """Whether a literal value is one, beside a name of that grade."""
    return _by_value("assignment", grade, "", value[:LONGEST_JUDGED], "literal").is_held


def is_stand_in(value: str) -> bool:
    """Whether it only stands where a credential would: a placeholder, a variable, a path."""
    judgement = _by_value("assignment", Grade.CERTAIN, "", value[:LONGEST_JUDGED], "literal")
    return not judgement.is_held and judgement != NO_SHAPE


@remembered
def _by_value(link: Link, grade: Grade, name: str, value: str, syntax: Syntax) -> Judgement:
    """The part of a judgement that is the same wherever the candidate stands."""
    candidate = Candidate("", link, grade, name, value, syntax, b"", 0, 0)
    shape = next((name for name, applies in _shapes(link, grade) if applies(candidate)), None)
    if shape is None:
        return NO_SHAPE
    for name, applies in _exemptions(link, grade, of_surroundings=False):
        if applies(candidate):
            return Judgement(False, name)
    return Judgement(True, shape)


@cache
def _exemptions(link: Link, grade: Grade, *, of_surroundings: bool) -> list[tuple[str, _Test]]:
    return [
        (name, _test(each))
        for name, each in rules().exemptions.items()
        if (not each.links or link in each.links)
        and grade <= Grade[each.up_to or ("PERSONAL" if each.links else "CERTAIN")]
        and of_surroundings == bool(each.before or surroundings.TRAITS.keys() & {*each.when, *each.unless})
    ]


@cache
def _shapes(link: Link, grade: Grade) -> list[tuple[str, _Test]]:
    return [
        (name, _test(each))
        for name, each in rules().shapes.items()
        if (not each.links or link in each.links) and grade >= Grade[each.at_least]
    ]


def _test(condition: Condition) -> _Test:
    when, unless = ([_TRAITS[name] for name in names] for names in (condition.when, condition.unless))
    name, value, before = condition.name, condition.value, condition.before

    def applies(found: Candidate) -> object:
        return (
            (not name or _pattern(name).search(found.name))
            and (not value or _pattern(value).search(found.value))
            and (
                not before
                or _pattern(before).search(line_before(found.text, found.start, 100).decode("latin-1"))
            )
            and all(trait(found) for trait in when)
            and not any(trait(found) for trait in unless)
        )

    return applies


@cache
def _pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(expanded(pattern))

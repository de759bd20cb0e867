"""Everything that Hyperscan looks for."""

from functools import cache
from typing import NamedTuple

from spillgate.secrets.candidate import Finder, clusters
from spillgate.secrets.decode import blobs
from spillgate.secrets.decode.escapes import ESCAPES
from spillgate.secrets.engine import Fired, Matcher, cached_matcher
from spillgate.secrets.find.bindings import binding_finders
from spillgate.secrets.find.blocks import KEY_FINDERS, OTHER_FINDERS
from spillgate.secrets.find.nearby import nearby_finder
from spillgate.secrets.find.patterns import format_finders, place_finders
from spillgate.secrets.find.personal import PERSONAL_FINDERS
from spillgate.secrets.find.prefixed import prefixed_finders
from spillgate.secrets.find.tables import table_finders
from spillgate.secrets.text import Span

# Part of a card number, an IBAN, a social security number or a bot's token. It has no literal on purpose:
# Hyperscan would stop at each hyphen, and take twice as long.
_LONG_NUMBER = "[0-9]{3}[0-9 -][0-9]{2}[0-9 :-]{3}[0-9A]"
_MARGIN = 100
GATE = len(blobs.TRIGGERS)
"""The index of the pattern of `for_runs` that only says whether `for_gated` is needed."""


class Triggers(NamedTuple):
    """`for_finders` and `for_gated` match the finders' triggers by their indexes, and the escapes' after
    those. `for_runs` matches encoded runs: compiled with the rest, it would take half as long again.
    """

    finders: list[Finder]
    at_random_runs: list[int]
    for_finders: Matcher
    for_gated: Matcher
    for_runs: Matcher


@cache
def triggers() -> Triggers:
    # Where two hold the same bytes, the earlier one names the match.
    finders = [
        *KEY_FINDERS,
        *format_finders(),
        *OTHER_FINDERS,
        *table_finders(),
        *prefixed_finders(),
        *place_finders(),
        *binding_finders(),
        nearby_finder(),
        *PERSONAL_FINDERS,
    ]
    always = {index: finder.trigger for index, finder in enumerate(finders) if not finder.is_gated}
    gated = {index: finder.trigger for index, finder in enumerate(finders) if finder.is_gated}
    return Triggers(
        finders,
        [index for index, finder in enumerate(finders) if finder.at_random_runs],
        cached_matcher(always | dict(enumerate((escape.trigger for escape in ESCAPES), len(finders)))),
        cached_matcher(gated),
        cached_matcher(dict(enumerate([*blobs.TRIGGERS, _LONG_NUMBER])), once=GATE),
    )


def gated_parts(runs: list[Fired], length: int) -> list[Span]:
    """Where `for_gated` must look: from the first long number on, and around each run before it."""
    number = next((end for kind, _, end in runs if kind == GATE), None)
    ends = [end for _, _, end in runs if number is None or end < number - _MARGIN]
    parts = [(max(first - _MARGIN, 0), last + _MARGIN) for first, last in clusters(ends, 20 * _MARGIN)]
    return parts if number is None else [*parts, (max(number - _MARGIN, 0), length)]

"""Everything that Hyperscan looks for."""

from functools import cache
from typing import NamedTuple

from spillgate.secrets.candidate import Finder
from spillgate.secrets.decode import blobs
from spillgate.secrets.decode.escapes import ESCAPES
from spillgate.secrets.engine import Matcher, cached_matcher
from spillgate.secrets.find.bindings import binding_finders
from spillgate.secrets.find.blocks import KEY_FINDERS, OTHER_FINDERS
from spillgate.secrets.find.patterns import format_finders, place_finders
from spillgate.secrets.find.personal import PERSONAL_FINDERS
from spillgate.secrets.find.tables import table_finders
from spillgate.secrets.find.unbound import unbound_finders


class Triggers(NamedTuple):
    """`for_finders` matches the finders' triggers and then the escapes', and `for_runs` encoded runs.

    Compiled as one, they would take half as long again. `at_random_runs` are the finders that also look
    at each random run, by index.
    """

    finders: list[Finder]
    at_random_runs: list[int]
    for_finders: Matcher
    for_runs: Matcher


@cache
def triggers() -> Triggers:
    prefixed, nearby = unbound_finders()
    # Where two hold the same bytes, the earlier one names the match.
    finders = [
        *KEY_FINDERS,
        *format_finders(),
        *OTHER_FINDERS,
        *table_finders(),
        prefixed,
        *place_finders(),
        *binding_finders(),
        nearby,
        *PERSONAL_FINDERS,
    ]
    patterns = [finder.trigger for finder in finders] + [escape.trigger for escape in ESCAPES]
    indexes = [finders.index(prefixed), finders.index(nearby)]
    return Triggers(finders, indexes, cached_matcher(patterns), cached_matcher(blobs.TRIGGERS))

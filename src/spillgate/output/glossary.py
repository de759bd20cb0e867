"""Every name that can appear in spillgate's output, with its meaning and its remedy."""

from typing import NamedTuple

from spillgate.checks.rules import RULES as CHECK_RULES
from spillgate.decision.holds import HOLDS as JOB_HOLDS
from spillgate.decision.reasons import REASONS
from spillgate.policy.model import Policy
from spillgate.proxy.holds import HOLDS as REQUEST_HOLDS
from spillgate.secrets.rules import descriptions
from spillgate.secrets.verdict import RULES as CLASSIFIER_HOLDS

_REMEDIES = {
    "format": "If it is real, revoke it. If not, accept it with `spillgate review --including {}`.",
    "generic": "If it is real, change it and remove it. If not, accept it with `spillgate review`.",
    "personal": "Leave the file out with --withhold. If it is made up, accept it with `spillgate review`.",
}


class Definition(NamedTuple):
    meaning: str
    fix: str


def glossary(policy: Policy) -> dict[str, Definition]:
    own_pattern = Definition("A match of this pattern in the policy's secret_patterns.", _REMEDIES["generic"])
    entries = dict.fromkeys(policy.secret_patterns, own_pattern)
    for name, (kind, sentence, page) in descriptions().items():
        entries[name] = Definition(
            f"{sentence} See {page}" if page else sentence, _REMEDIES[kind].format(name)
        )
    for name, (meaning, fix) in (*CLASSIFIER_HOLDS.items(), *JOB_HOLDS.items(), *REASONS.items()):
        entries[name] = Definition(meaning, fix)
    entries |= {name: Definition(hold.description, hold.remedy) for name, hold in REQUEST_HOLDS.items()}
    return entries | {
        name: Definition(f"{rule.finds} {rule.why}", rule.fix) for name, rule in CHECK_RULES.items()
    }

"""The one list of rules. It feeds severities, `explain`, SARIF and the rules page."""

from spillgate.checks.catalogue.agents import AGENTS_RULES
from spillgate.checks.catalogue.policy import POLICY_RULES
from spillgate.checks.catalogue.secrets import SECRETS_RULES

GROUPS = ("policy", "secrets", "agents")
RULES = {rule.id: rule for rule in (*POLICY_RULES, *SECRETS_RULES, *AGENTS_RULES)}

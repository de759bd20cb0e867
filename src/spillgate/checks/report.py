"""The result of a check."""

from dataclasses import dataclass

from spillgate.checks.finding import Finding
from spillgate.checks.rules import RULES
from spillgate.policy.model import Policy


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    files_read: int
    older: int = 0
    """Findings that were there before the change, and so do not fail it."""
    policy: Policy | None = None
    """None if it is missing or invalid."""

    def count(self, severity: str) -> int:
        return sum(RULES[finding.rule].severity == severity for finding in self.findings)

    def fails(self, strict: bool) -> bool:
        return bool(self.findings if strict else self.count("error"))

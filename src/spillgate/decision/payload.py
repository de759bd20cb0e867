"""A payload once it has been classified."""

from collections.abc import Iterable
from typing import NamedTuple

from spillgate.decision.job import Job
from spillgate.display import printable
from spillgate.policy.model import Remote
from spillgate.secrets.verdict import SecretClass, Verdict, worst
from spillgate.state.records import PayloadFinding, Withheld


class Payload(NamedTuple):
    secret_class: SecretClass
    findings: tuple[PayloadFinding, ...] = ()
    size: int = 0
    """How many bytes would leave at once."""
    prework_ms: float = 0
    prompt: bytes = b""
    files: tuple[str, ...] = ()
    """The cleared files. There are none if a file holds the job."""
    withheld: tuple[Withheld, ...] = ()

    @classmethod
    def of(cls, verdict: Verdict, size: int = 0, path: str | None = None) -> "Payload":
        # A name that is not valid Unicode could not be written as JSON.
        name = printable(path) if path and verdict.hits else None
        return cls(
            verdict.secret_class, tuple(PayloadFinding(h.rule, name, h.line) for h in verdict.hits), size
        )

    @classmethod
    def joined(cls, parts: Iterable["Payload"]) -> "Payload":
        parts = list(parts)
        return cls(
            worst(("non_secret", *(part.secret_class for part in parts))),
            tuple(finding for part in parts for finding in part.findings),
            sum(part.size for part in parts),
        )

    @property
    def is_cleared(self) -> bool:
        return self.secret_class == "non_secret"

    def held(self, secret_class: SecretClass, rule: str, path: str | None = None) -> "Payload":
        """This payload, with one more reason to keep it local."""
        finding = PayloadFinding(rule, path and printable(path))
        findings = self.findings if finding in self.findings else (*self.findings, finding)
        return self._replace(secret_class=worst((self.secret_class, secret_class)), findings=findings)

    def capped(self, remote: Remote | None, path: str | None = None) -> "Payload":
        is_too_large = remote is not None and self.size > remote.max_bytes
        return self.held("unknown", "over-max-bytes", path) if is_too_large else self

    def with_job_holds(self, job: Job, remote: Remote | None) -> "Payload":
        """Adds the holds that do not depend on what the payload says."""
        return (self.held("secret", "flagged") if job.secrets else self).capped(remote)

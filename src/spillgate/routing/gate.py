"""The Gate: classifies a job, takes the readings that it needs, decides, and records."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from spillgate.display import quoted, suggestion
from spillgate.errors import SpillgateError
from spillgate.policy.governing import GoverningPolicy
from spillgate.policy.load import PolicyFile
from spillgate.policy.model import NO_POLICY, Surface
from spillgate.repo import Repo
from spillgate.routing import table
from spillgate.routing.job import Job
from spillgate.routing.payload import Payload, PayloadScanner
from spillgate.routing.readings import Probes, Readings
from spillgate.routing.signals import LocalStatus, Pin, Signals
from spillgate.routing.table import decide
from spillgate.secrets.classifier import Classifier
from spillgate.secrets.protected.quotes import HeldFiles
from spillgate.secrets.verdict import Verdict
from spillgate.state.ledger import Ledger
from spillgate.state.records import Decision


class Gate:
    """Long-lived and thread-safe. Once its policy file changes, it offloads nothing."""

    def __init__(self, repo: Repo, governing: GoverningPolicy) -> None:
        self.repo = repo
        self.governing = governing
        self.policy = governing.policy
        self.classifier = Classifier(repo, self.policy, change=governing.change, base=governing.base)
        self.ledger = Ledger(repo.root)
        self._held = HeldFiles(repo)
        self._probes = Probes(self.policy)

    @classmethod
    def load(cls, root: str | os.PathLike[str] = ".", policy: str | os.PathLike[str] | None = None) -> "Gate":
        """The gate of the repository around `root`. Raises `SpillgateError` without a valid policy."""
        repo = Repo.find(root)
        return cls(repo, GoverningPolicy(repo, PolicyFile.locate(repo, policy)))

    def route(self, job: Job) -> Decision:
        """Decide, and record the decision. Only lane `remote` tells the caller to offload."""
        return self.clear(job)[0]

    def clear(self, job: Job, keep_bytes: bool = False) -> tuple[Decision, Payload]:
        """Like `route`, but with the payload as it was classified."""
        return self._clear_all([job], self._probes, keep_bytes)[0]

    def clear_all(self, jobs: Sequence[Job], keep_bytes: bool = False) -> list[tuple[Decision, Payload]]:
        """With one set of probes and one scan per file. A job kept local lengthens the next one's queue."""
        return self._clear_all(jobs, Probes(self.policy, keep_forever=True), keep_bytes)

    def _clear_all(
        self, jobs: Sequence[Job], readings: Readings, keep_bytes: bool
    ) -> list[tuple[Decision, Payload]]:
        scanner = PayloadScanner(self.repo, self.classifier, self._held, self.policy.remote, keep_bytes)
        payloads = scanner.scan([job for job in jobs if self.surface(job.surface)])
        decisions = []
        ahead = 0
        for job, payload in zip(jobs, payloads, strict=True):
            decisions.append(self.judge(job, payload, readings, ahead=ahead))
            ahead += decisions[-1].lane in ("local", "split")
        self.ledger.append(*decisions)
        return list(zip(decisions, payloads, strict=True))

    def surface(self, name: str) -> Surface:
        if name not in self.policy.surfaces:
            raise SpillgateError(
                f"the policy has no surface {quoted(name)}. {suggestion(name, self.policy.surfaces)}"
            )
        return self.policy.surfaces[name]

    def allowed_tools(self, job: Job) -> tuple[str, ...]:
        """What a cleared job may run on the remote side: the tools it named, else all that are listed."""
        return tuple(job.tools or self.policy.remote.tools) if self.policy.remote else ()

    def judge(
        self, job: Job, payload: Payload, readings: Readings, *, pinned: Pin | None = None, ahead: int = 0
    ) -> Decision:
        """The decision for a classified payload. The caller records it before acting on it."""
        if self.governing.has_changed():
            payload = payload.held("unknown", "policy-changed")
        signals = Signals(
            surface=job.surface,
            secret_class=payload.secret_class,
            offline=job.offline,
            tools=tuple(job.tools),
            pinned=pinned,
            seconds=job.seconds,
            generation_ms=job.generation_ms,
            prework_ms=round(payload.prework_ms, 2),
            local=self._local_status(job, readings, ahead),
        )
        # Only a job that got as far as row 8 may cause traffic to the remote.
        if decide(self.policy, signals).reason == "remote_unreachable":
            signals = replace(signals, remote=readings.remote())
            if self.surface(job.surface).job_class == "batch" and signals.local and signals.local.warm:
                signals = replace(signals, power_pressure=readings.power_pressure())
        return self._decision(signals, payload)

    def _local_status(self, job: Job, readings: Readings, ahead: int) -> LocalStatus | None:
        if job.no_local or not (self.policy.has_local or job.warm):
            return None
        status = readings.local() if self.policy.has_local else LocalStatus(warm=True)
        return replace(status, queue_depth=(status.queue_depth or 0) + ahead) if ahead else status

    def _decision(self, signals: Signals, payload: Payload) -> Decision:
        policy, surface = self.policy, self.surface(signals.surface)
        ruling = decide(policy, signals)
        local = signals.local or LocalStatus()
        return Decision(
            policy_sha256=self.governing.sha256,
            surface=signals.surface,
            job_class=surface.job_class,
            lane=ruling.lane,
            may_offload=ruling.may_offload,
            reason=ruling.reason,
            secret_class=payload.secret_class,
            findings=payload.findings,
            sanitized=policy.remote is not None and payload.secret_class == "non_secret",
            queue_depth=local.queue_depth,
            estimated_wait_ms=table.estimated_wait_ms(policy, signals),
            wait_budget_ms=policy.wait_budget_ms,
            offline=signals.offline or surface.job_class == "offline",
            deadline_ms=surface.deadline_ms,
            prework_ms=signals.prework_ms,
            path_delay_ms=signals.remote.delay_ms,
            generation_ms=table.generation_ms(policy, signals),
            postwork_ms=surface.postwork_ms,
            fits_deadline=table.fits_deadline(policy, signals, ruling.lane),
            estimated_seconds=signals.seconds,
            probe_error=local.error or signals.remote.error,
        )


def classify(payload: str | bytes, root: str | os.PathLike[str] = ".") -> Verdict:
    """The class of one text, under the policy of the repository around `root` if it has one.

    Each call loads the policy and the protected content anew. For many texts, use `Gate.classifier.text`.
    """
    repo = Repo.find(root)
    return Classifier(repo, PolicyFile.locate(repo).load_optional() or NO_POLICY).text(payload)

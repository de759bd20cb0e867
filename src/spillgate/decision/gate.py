"""The Gate: classifies a job, takes the readings that it needs, decides, and records."""

import os
from collections.abc import Sequence

from spillgate.decision.job import Job
from spillgate.decision.judge import judge
from spillgate.decision.payload import Payload, PayloadScanner
from spillgate.display import quoted, suggestion
from spillgate.errors import SpillgateError
from spillgate.lanes.readings import Probes, Readings
from spillgate.policy.governing import GoverningPolicy
from spillgate.policy.load import PolicyFile
from spillgate.policy.model import NO_POLICY, Surface
from spillgate.repo.git import Repo
from spillgate.secrets.classifier import Classifier
from spillgate.secrets.quotes.quotes import HeldFiles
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
            decisions.append(judge(self.governing, job, payload, readings, ahead=ahead))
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


def classify(payload: str | bytes, root: str | os.PathLike[str] = ".") -> Verdict:
    """The class of one text, under the policy of the repository around `root` if it has one.

    Each call loads the policy and the protected content anew. For many texts, use `Gate.classifier.text`.
    """
    repo = Repo.find(root)
    return Classifier(repo, PolicyFile.locate(repo).load_optional() or NO_POLICY).text(payload)

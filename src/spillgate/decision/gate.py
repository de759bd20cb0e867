"""The Gate: classifies a job, takes the readings that it needs, decides, and records."""

import os
from collections.abc import Sequence
from pathlib import Path

from spillgate.decision.file_scanner import FileScanner
from spillgate.decision.job import Job
from spillgate.decision.job_scanner import JobScanner
from spillgate.decision.judge import judge
from spillgate.decision.payload import Payload
from spillgate.display import printable, quoted, suggestion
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

BUNDLE_SUFFIX = ".tar.gz"
_WITHHOLD_NEEDS_A_COPY = (
    "withholding files needs a bundle (--bundle) or a scratch copy (run --isolate or run --sandbox); "
    "in the checkout itself, the agent could still read them"
)


class Gate:
    """Long-lived and thread-safe. Once its policy file changes, it offloads nothing."""

    def __init__(self, repo: Repo, governing: GoverningPolicy) -> None:
        self.repo = repo
        self.governing = governing
        self.policy = governing.policy
        self.classifier = Classifier(repo, self.policy, change=governing.change, base=governing.base)
        self.ledger = Ledger(repo.root, self.policy.ledger_days)
        self._held = HeldFiles(repo)
        self._probes = Probes(self.policy)

    @classmethod
    def load(cls, root: str | os.PathLike[str] = ".", policy: str | os.PathLike[str] | None = None) -> "Gate":
        """The gate of the repository around `root`. Raises `SpillgateError` without a valid policy."""
        repo = Repo.find(root)
        return cls(repo, GoverningPolicy(repo, PolicyFile.locate(repo, policy)))

    def route(self, job: Job, bundle: str | os.PathLike[str] | None = None) -> Decision:
        """Decide, and record the decision. Only lane `remote` tells the caller to offload.

        What may leave is written to `bundle`, a .tar.gz. An earlier bundle there is removed either way.
        """
        return self._clear([job], [Path(bundle)] if bundle else [], self._probes)[0][0]

    def route_all(self, jobs: Sequence[Job], bundles: Sequence[Path] = ()) -> list[Decision]:
        """With one set of probes and one scan per file. A job kept local lengthens the next one's queue."""
        return [
            decision for decision, _ in self._clear(jobs, bundles, Probes(self.policy, keep_forever=True))
        ]

    def route_into(self, copy: Path, job: Job, bundle: Path | None) -> tuple[Decision, tuple[str, ...]]:
        """Like `route`, for a job that will work in `copy`. Also names the cleared files, written there."""
        ((decision, payload),) = self._clear([job], [bundle] if bundle else [], self._probes, copy)
        return decision, payload.files

    def _clear(
        self, jobs: Sequence[Job], bundles: Sequence[Path], readings: Readings, copy: Path | None = None
    ) -> list[tuple[Decision, Payload]]:
        """`bundles` is empty, or has a path for each job."""
        for bundle in bundles:
            discard_bundle(bundle)
        for job in jobs:
            self.surface(job.surface)
            if job.withhold and not (bundles or copy):
                raise SpillgateError(_WITHHOLD_NEEDS_A_COPY)
        if not bundles:
            return self._decide(jobs, readings, copy, files_leave=copy is None)

        from tempfile import TemporaryDirectory

        from spillgate.decision.bundle import write_bundle

        with TemporaryDirectory(prefix="spillgate-") as scratch:
            copy = copy or Path(scratch)
            decided = self._decide(jobs, readings, copy, files_leave=True)
            for job, bundle, (decision, payload) in zip(jobs, bundles, decided, strict=True):
                if decision.may_offload:
                    write_bundle(bundle, decision, payload, copy, self.allowed_tools(job))
        return decided

    def _decide(
        self, jobs: Sequence[Job], readings: Readings, copy: Path | None, files_leave: bool
    ) -> list[tuple[Decision, Payload]]:
        files = FileScanner(self.repo, self.classifier, self.policy.remote, copy)
        scanner = JobScanner(self.repo, self.classifier, files, self._held, self.policy.remote)
        payloads = scanner.scan(jobs, files_leave)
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


def discard_bundle(path: Path) -> None:
    if path.exists() and not path.name.endswith((BUNDLE_SUFFIX, ".tgz")):
        raise SpillgateError(f"{printable(str(path))} exists and is not a {BUNDLE_SUFFIX}; name another file")
    path.unlink(missing_ok=True)


def classify(payload: str | bytes, root: str | os.PathLike[str] = ".") -> Verdict:
    """The class of one text, under the policy of the repository around `root` if it has one.

    Each call loads the policy and the protected content anew. For many texts, use `Gate.classifier.text`.
    """
    repo = Repo.find(root)
    return Classifier(repo, PolicyFile.locate(repo).load_optional() or NO_POLICY).text(payload)

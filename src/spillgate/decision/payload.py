"""From a job's prompt and files to a secret class, under the remote's allowlist and size cap."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from spillgate.decision.job import Job
from spillgate.display import masked, printable, quoted
from spillgate.errors import SpillgateError, Unreadable
from spillgate.files import read_regular
from spillgate.policy.glob_mistakes import glob_mistake
from spillgate.policy.globs import Allowlist
from spillgate.policy.model import Remote
from spillgate.repo.git import Repo
from spillgate.secrets.classifier import Classifier
from spillgate.secrets.listing import Links
from spillgate.secrets.quotes.quotes import HeldFiles
from spillgate.secrets.verdict import Hit, SecretClass, Verdict, worst
from spillgate.state.records import PayloadFinding, Withheld

MAX_PROMPT_BYTES = 100_000_000


class Payload(NamedTuple):
    """A classified payload. `files` holds the very bytes that were classified, if they were asked for."""

    secret_class: SecretClass
    findings: tuple[PayloadFinding, ...] = ()
    size: int = 0
    prework_ms: float = 0
    prompt: bytes = b""
    files: Mapping[str, bytes] = {}
    withheld: tuple[Withheld, ...] = ()

    @classmethod
    def of(cls, verdict: Verdict, size: int = 0, path: str | None = None) -> "Payload":
        # A name that is not valid Unicode could not be written as JSON.
        name = printable(path) if path and verdict.hits else None
        return cls(
            verdict.secret_class, tuple(PayloadFinding(h.rule, name, h.line) for h in verdict.hits), size
        )

    def held(self, secret_class: SecretClass, rule: str, path: str | None = None) -> "Payload":
        """This payload, with one more reason to keep it local."""
        finding = PayloadFinding(rule, path and printable(path))
        findings = self.findings if finding in self.findings else (*self.findings, finding)
        return self._replace(secret_class=worst((self.secret_class, secret_class)), findings=findings)


def _joined(parts: Sequence[Payload]) -> Payload:
    return Payload(
        worst(("non_secret", *(part.secret_class for part in parts))),
        tuple(finding for part in parts for finding in part.findings),
        sum(part.size for part in parts),
    )


class PayloadScanner:
    """One look at the repository, shared by any number of jobs. Each file is scanned once."""

    def __init__(
        self, repo: Repo, classifier: Classifier, held: HeldFiles, remote: Remote | None, keep_bytes: bool
    ) -> None:
        self._repo = repo
        self._classifier = classifier
        self._held = held
        self._held_is_fresh = False
        self._all_prompts: list[bytes] = []
        self._remote = remote
        self._keep_bytes = keep_bytes and remote is not None
        self._allowlist = Allowlist(remote.paths) if remote and remote.is_narrow else None
        self._listing = classifier.listing()
        self._links = Links(repo)
        self._files: dict[str, Payload] = {}
        self._contents: dict[str, bytes] = {}
        self._selections: dict[object, Payload] = {}

    def scan(self, jobs: Sequence[Job]) -> list[Payload]:
        prompts = [self._prompts(job) for job in jobs]
        self._all_prompts = [prompt for parts in prompts for prompt in parts]
        return list(map(self._scan_job, jobs, prompts))

    def _scan_job(self, job: Job, prompts: list[bytes]) -> Payload:
        started = time.perf_counter()
        key = (tuple(job.paths), tuple(job.exclude))
        if key not in self._selections:
            self._selections[key] = self._scan_selection(job)
        selection = self._selections[key]
        payload = _joined([selection, *map(self._scan_prompt, prompts)])
        if job.secrets:
            payload = payload.held("secret", "flagged")
        if job.prompt_file and self._is_secret_file(self._repo.root / job.prompt_file):
            payload = payload.held("secret", "secret-file")
        if self._remote and payload.size > self._remote.max_bytes:
            payload = payload.held("unknown", "over-max-bytes")
        if payload.secret_class == "non_secret" and not payload.size:
            payload = payload.held("unknown", "empty")
        prework_ms = (time.perf_counter() - started) * 1000
        return payload._replace(prework_ms=prework_ms, prompt=b"\n".join(prompts), files=selection.files)

    def _prompts(self, job: Job) -> list[bytes]:
        parts = [job.prompt.encode(errors="surrogatepass") if isinstance(job.prompt, str) else job.prompt]
        if job.prompt_file is not None:
            try:
                parts.append(read_regular(self._repo.root / job.prompt_file, MAX_PROMPT_BYTES))
            except Unreadable as error:
                name = printable(os.fspath(job.prompt_file))
                raise SpillgateError(f"cannot read the prompt file {name}: {error}") from None
        return [part for part in parts if part and not part.isspace()]

    def _scan_prompt(self, prompt: bytes) -> Payload:
        payload = Payload.of(self._classifier.text(prompt), len(prompt))
        may_quote = self._remote and self._remote.is_narrow and len(prompt) <= self._remote.max_bytes
        if not may_quote or payload.secret_class != "non_secret":
            return payload
        try:
            if not self._held_is_fresh:
                self._held.refresh(self._names_outside_allowlist, self._all_prompts)
                self._held_is_fresh = True
            source = self._held.quoted_in(prompt)
        except SpillgateError:
            return payload.held("unknown", "unreadable")
        return payload.held("unknown", "quotes-held-file", source) if source else payload

    def _scan_selection(self, job: Job) -> Payload:
        for glob in job.exclude:
            if mistake := glob_mistake(glob):
                raise SpillgateError(f"the exclude {quoted(glob)} {mistake[0]}. {mistake[1]}")
        if not job.paths:
            return Payload("non_secret")
        try:
            names = self._classifier.expand(
                [self._repo.root / p for p in job.paths], job.exclude, self._listing
            )
        except SpillgateError:
            return Payload("unknown", (PayloadFinding("unreadable"),))
        # Only what could leave is worth holding in memory.
        keep = self._keep_bytes and self._is_within_cap(names)
        done = self._contents if keep else self._files
        self._scan_files([name for name in names if name not in done], keep)
        payload = _joined([self._files[name] for name in names])
        if payload.secret_class != "non_secret":
            return payload
        if self._keep_bytes and not keep:
            return payload.held("unknown", "over-max-bytes")
        if all(map(self._classifier.is_blank, names)):
            payload = payload._replace(size=0)
        return payload._replace(files={name: self._contents[name] for name in names}) if keep else payload

    def _is_within_cap(self, names: list[str]) -> bool:
        size = 0
        for name in names:
            with suppress(OSError, ValueError):
                size += os.path.getsize(self._repo.root / name)
        return self._remote is not None and size <= self._remote.max_bytes

    def _scan_files(self, names: list[str], keep: bool) -> None:
        results = map(self._scan_and_keep, names) if keep else self._classifier.files(names)
        for name, verdict, size in results:
            payload = Payload.of(verdict, size, name)
            if verdict.secret_class == "non_secret" and not self._is_admitted(name):
                payload = payload.held("unknown", "outside-remote-paths", name)
            self._files[name] = payload
        # Names travel with the files.
        if names and self._classifier.text(os.fsencode("\n".join(names))).secret_class == "secret":
            for name in names:
                if self._classifier.text(os.fsencode(name)).secret_class == "secret":
                    self._files[name] = Payload.of(Verdict("secret", (Hit("file-name"),)), path=masked(name))

    def _scan_and_keep(self, name: str) -> tuple[str, Verdict, int]:
        verdict, data = self._classifier.file(name)
        self._contents[name] = (data or b"") if verdict.secret_class == "non_secret" else b""
        return name, verdict, len(data or b"")

    def _is_admitted(self, name: str) -> bool:
        if self._allowlist is None:
            return True
        target = self._links.target(name)
        return target is not None and all(map(self._allowlist.admits, {name, target}))

    def _is_secret_file(self, path: os.PathLike[str]) -> bool:
        names = (
            self._repo.relative(each) or os.path.basename(each) for each in (path, os.path.realpath(path))
        )
        return any(map(self._classifier.secret_files.is_secret, names))

    def _names_outside_allowlist(self) -> list[str]:
        names = self._classifier.expand([self._repo.root], (), self._listing)
        return [name for name in names if self._allowlist and not self._allowlist.admits(name)]

"""From a job's prompt and files to its payload."""

import os
import time
from collections.abc import Sequence

from spillgate.decision.file_scanner import FileScanner
from spillgate.decision.job import MAX_PROMPT_BYTES, Job
from spillgate.decision.payload import Payload
from spillgate.display import printable
from spillgate.errors import SpillgateError, Unreadable
from spillgate.files import read_regular
from spillgate.policy.model import Remote
from spillgate.repo.git import Repo
from spillgate.secrets.classifier import Classifier
from spillgate.secrets.quotes.quotes import HeldFiles


class JobScanner:
    """For one batch of jobs."""

    def __init__(
        self, repo: Repo, classifier: Classifier, files: FileScanner, held: HeldFiles, remote: Remote | None
    ) -> None:
        self._repo = repo
        self._classifier = classifier
        self._files = files
        self._held = held
        self._held_is_fresh = False
        self._all_prompts: list[bytes] = []
        self._remote = remote

    def scan(self, jobs: Sequence[Job], files_leave: bool) -> list[Payload]:
        """The files of a scratch copy do not leave at once, so `remote.max_bytes` does not cap their sum."""
        prompts = [self._prompts(job) for job in jobs]
        self._all_prompts = [prompt for parts in prompts for prompt in parts]
        return [self._scan_job(job, parts, files_leave) for job, parts in zip(jobs, prompts, strict=True)]

    def _scan_job(self, job: Job, prompts: list[bytes], files_leave: bool) -> Payload:
        started = time.perf_counter()
        files = self._files.scan(job)
        payload = Payload.joined([files, *map(self._scan_prompt, prompts)])
        if job.prompt_file and self._is_secret_file(self._repo.root / job.prompt_file):
            payload = payload.held("secret", "secret-file")
        is_empty = not payload.size
        if not files_leave:
            payload = payload._replace(size=payload.size - files.size)
        payload = payload.with_job_holds(job, self._remote)
        if is_empty and payload.is_cleared:
            payload = payload.held("unknown", "empty")
        return payload._replace(
            prework_ms=(time.perf_counter() - started) * 1000,
            prompt=b"\n".join(prompts),
            files=files.files,
            withheld=files.withheld,
        )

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
        if not may_quote or not payload.is_cleared:
            return payload
        try:
            if not self._held_is_fresh:
                self._held.refresh(self._files.names_outside_allowlist, self._all_prompts)
                self._held_is_fresh = True
            source = self._held.quoted_in(prompt)
        except SpillgateError:
            return payload.held("unknown", "unreadable")
        return payload.held("unknown", "quotes-held-file", source) if source else payload

    def _is_secret_file(self, path: os.PathLike[str]) -> bool:
        names = (
            self._repo.relative(each) or os.path.basename(each) for each in (path, os.path.realpath(path))
        )
        return any(map(self._classifier.secret_files.is_secret, names))

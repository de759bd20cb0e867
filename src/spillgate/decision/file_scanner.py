"""Which of a job's files are cleared, and which are withheld."""

import os
from collections.abc import Iterable
from pathlib import Path

from spillgate.decision.job import Job
from spillgate.decision.payload import Payload
from spillgate.display import masked, printable, quoted
from spillgate.errors import SpillgateError
from spillgate.policy.glob_mistakes import glob_mistake
from spillgate.policy.globs import Allowlist
from spillgate.policy.model import Remote
from spillgate.repo.git import Repo
from spillgate.secrets.classifier import Classifier
from spillgate.secrets.listing import Links
from spillgate.state.records import Withheld


class FileScanner:
    """One look at the repository, shared by any number of jobs. Each file is scanned once.

    Cleared files are written to the folder `copy` from the very bytes that were scanned.
    """

    def __init__(self, repo: Repo, classifier: Classifier, remote: Remote | None, copy: Path | None) -> None:
        self._repo = repo
        self._classifier = classifier
        self._remote = remote
        self._copy = copy if remote else None
        self._allowlist = Allowlist(remote.paths) if remote and remote.is_narrow else None
        self._listing = classifier.listing()
        self._links = Links(repo)
        self._files: dict[str, Payload] = {}
        self._selections: dict[object, Payload] = {}

    def scan(self, job: Job) -> Payload:
        key = (tuple(job.paths), tuple(job.exclude), job.withhold)
        if key not in self._selections:
            self._selections[key] = self._scan_selection(job)
        return self._selections[key]

    def names_outside_allowlist(self) -> list[str]:
        names = self._classifier.expand([self._repo.root], (), self._listing)
        return [name for name in names if self._allowlist and not self._allowlist.admits(name)]

    def _scan_selection(self, job: Job) -> Payload:
        for glob in job.exclude:
            if mistake := glob_mistake(glob):
                raise SpillgateError(f"the exclude {quoted(glob)} {mistake[0]}. {mistake[1]}")
        groups = [
            self._classifier.expand([self._repo.root / path], job.exclude, self._listing)
            for path in job.paths
        ]
        names = list(dict.fromkeys(name for group in groups for name in group))
        self._scan_files([name for name in names if name not in self._files])
        if job.withhold:
            # A path with nothing left holds the job, and a file that is named itself is such a path.
            holding = {name for group in groups if not self._has_cleared_text(group) for name in group}
            kept = [name for name in names if self._files[name].is_cleared or name in holding]
        else:
            kept = names
        payload = Payload.joined(self._files[name] for name in kept)
        if not payload.is_cleared:
            return payload
        return payload._replace(
            size=payload.size if self._has_cleared_text(kept) else 0,
            files=tuple(kept),
            withheld=tuple(
                Withheld(found[0].path or printable(name), found[0].rule)
                for name in names
                if (found := self._files[name].findings)
            ),
        )

    def _has_cleared_text(self, names: Iterable[str]) -> bool:
        return any(self._files[name].is_cleared and not self._classifier.is_blank(name) for name in names)

    def _scan_files(self, names: list[str]) -> None:
        secret_names = self._secret_names(names)
        for name in secret_names:
            self._files[name] = Payload("secret").held("secret", "file-name", masked(name))
        names = [name for name in names if name not in secret_names]
        results = map(self._scan_and_copy, names) if self._copy else self._classifier.files(names)
        for name, verdict, size in results:
            payload = Payload.of(verdict, size, name)
            self._files[name] = self._limited(name, payload) if payload.is_cleared else payload

    def _scan_and_copy(self, name: str):  # type: ignore[no-untyped-def]
        verdict, data = self._classifier.file(name)
        if verdict.secret_class == "non_secret":
            self._write(name, data or b"")
        return name, verdict, len(data or b"")

    def _secret_names(self, names: list[str]) -> set[str]:
        """A name travels with its file, so one that holds a secret holds the file."""

        def is_secret(text: str) -> bool:
            return self._classifier.text(os.fsencode(text)).secret_class == "secret"

        return set(filter(is_secret, names)) if names and is_secret("\n".join(names)) else set()

    def _limited(self, name: str, clean: Payload) -> Payload:
        """Applies the remote's allowlist and size cap to a file without findings."""
        if self._allowlist:
            target = self._links.target(name)
            if target is None or not all(map(self._allowlist.admits, {name, target})):
                return clean.held("unknown", "outside-remote-paths", name)
        return clean.capped(self._remote, name)

    def _write(self, name: str, data: bytes) -> None:
        if self._copy and self._limited(name, Payload("non_secret", size=len(data))).is_cleared:
            path = f"{self._copy}/{name}"
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(data)

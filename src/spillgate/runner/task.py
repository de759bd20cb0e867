"""Everything that `run` was asked to do, in a form that can wait in the queue."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from spillgate.decision.job import Job


class Task(NamedTuple):
    """It holds no environment: a drained job gets that of the drain."""

    job: Job
    command: list[str]
    folder: str
    """The working folder. `policy`, `patch` and `bundle` are taken from it."""
    policy: str | None = None
    isolate: bool = False
    patch: str | None = None
    bundle: str | None = None
    pipes_prompt: bool = False
    """The prompt was read from standard input, so the command is given it there."""
    sandbox: bool = False

    @property
    def has_copy(self) -> bool:
        return self.isolate or self.sandbox

    def encode(self, root: Path) -> bytes:
        """Paths in the repository are stored from its root, so that it can be moved."""

        def portable(path: str | os.PathLike[str]) -> str:
            return os.fspath(Path(path).relative_to(root) if Path(path).is_relative_to(root) else path)

        job = asdict(self.job) | {
            "prompt": os.fsdecode(self.job.prompt),
            "paths": [portable(path) for path in self.job.paths],
            "prompt_file": self.job.prompt_file and portable(self.job.prompt_file),
        }
        return json.dumps(self._asdict() | {"job": job, "folder": portable(self.folder)}).encode()

    @classmethod
    def decode(cls, data: bytes, root: Path) -> "Task":
        fields = json.loads(data)
        job = Job(**fields["job"] | {"prompt": os.fsencode(fields["job"]["prompt"])})
        return cls(**fields | {"job": job, "folder": os.fspath(root / fields["folder"])})

"""Deciding a task, and running its command behind a router of its own."""

import os
import shutil
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

from msgspec.structs import replace

from spillgate.decision.bundle import write_bundle
from spillgate.decision.fanout import discard_bundle
from spillgate.decision.gate import Gate
from spillgate.errors import SpillgateError
from spillgate.files import replacing
from spillgate.policy.model import REMOTE_KEY_VARIABLE
from spillgate.proxy import require_aiohttp
from spillgate.proxy.report import Served, notice
from spillgate.proxy.settings import Settings
from spillgate.repo.git import GitError
from spillgate.runner.agent_options import pointed_at, script_variables
from spillgate.runner.child import Exit, Streams, run_child
from spillgate.runner.environment import variables
from spillgate.runner.isolate import ScratchCopy, detached_environment
from spillgate.runner.task import Task
from spillgate.state.folder import state_folder
from spillgate.state.ledger import LedgerError
from spillgate.state.records import Outcome

NOT_STARTED = 75


class Ran(NamedTuple):
    exit: Exit
    requests: dict[str, int]
    """By lane."""
    patch: Path | None


class DecidedTask:
    """The decision is made and recorded here, on the files as they are now."""

    def __init__(self, task: Task, root: Path | str = ".") -> None:
        self._task = task
        self._folder = Path(task.folder)
        if task.bundle:
            discard_bundle(self._folder / task.bundle)
        require_aiohttp()
        self.gate = Gate.load(root, task.policy and self._folder / task.policy)
        if task.isolate and self.gate.policy.remote is None:
            raise SpillgateError("--isolate copies the files that may leave, and the policy has no remote")
        self.decision, self._payload = self.gate.clear(task.job, keep_bytes=task.isolate or bool(task.bundle))
        if task.bundle and self.decision.may_offload:
            write_bundle(
                self._folder / task.bundle, self.decision, self._payload, self.gate.allowed_tools(task.job)
            )

    def obstacle(self) -> str | None:
        """Why the command cannot start, if it cannot."""
        job, lane = self._task.job, self.decision.lane
        if lane in ("refuse", "queue"):
            return "the job was refused" if lane == "refuse" else "the remote is out of reach"
        if lane != "remote" and (job.no_local or not (self.gate.policy.has_local or job.warm)):
            return "the job must stay local, and there is no local runtime"
        if self._task.isolate and job.paths and not self._payload.files:
            return "--isolate copies only cleared files, and these were not cleared"
        return None

    def run(self, streams: Streams) -> Ran:
        from spillgate.proxy.server import running

        started, lanes = time.perf_counter(), Counter(local=0, remote=0)

        def tally(served: Served) -> None:
            lanes[served.outcome.lane] += 1
            # The terminal belongs to the command, so only what went amiss is shown.
            if served.outcome.note:
                notice(served.line())

        if self._task.pipes_prompt:
            streams = streams._replace(stdin=os.fsencode(self._task.job.prompt))
        with TemporaryDirectory(prefix="spillgate-", ignore_cleanup_errors=True) as name:
            scratch = Path(name).resolve()
            copy = ScratchCopy(self.gate.repo, self._payload.files, scratch) if self._task.isolate else None
            folder = self._working_folder(copy)
            with running(self.gate, self._settings(copy, folder), tally) as url:
                environment = self._environment(url, scratch, folder)
                ended = run_child(pointed_at(url, self._task.command), folder, environment, streams)
                patch = self._hand_back(copy) if copy else None
        total_ms = round((time.perf_counter() - started) * 1000, 1)
        outcome = Outcome(
            id=self.decision.id,
            event="run",
            lane="remote" if lanes["remote"] else "local",
            status=ended.status,
            total_ms=total_ms,
            note=ended.error,
        )
        # The command has run, and its status must not be lost over this.
        with suppress(LedgerError):
            self.gate.ledger.append(outcome)
        return Ran(ended, dict(lanes), patch)

    def note_parked(self) -> None:
        self.gate.ledger.append(Outcome(id=self.decision.id, event="parked", lane="queue"))

    def _settings(self, copy: ScratchCopy | None, folder: Path) -> Settings:
        decision = self.decision
        job = replace(self._task.job, secrets=decision.secret_class == "secret")
        # In a split only the files may leave, and every request carries the prompt.
        is_vetoed = not decision.may_offload or decision.lane == "split"
        return Settings(job, port=0, local_only=is_vetoed, copy=copy.root if copy else None, folder=folder)

    def _environment(self, url: str, scratch: Path, folder: Path) -> dict[str, str]:
        environment = detached_environment() if self._task.isolate else dict(os.environ)
        environment |= variables(url, folder) | script_variables(url, self._task.command, scratch)
        environment.pop(REMOTE_KEY_VARIABLE, None)
        return environment | {"PWD": str(folder)}

    def _working_folder(self, copy: ScratchCopy | None) -> Path:
        if copy is None:
            return self._folder
        folder = copy.root / (self.gate.repo.relative(self._folder) or "")
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _hand_back(self, copy: ScratchCopy) -> Path | None:
        try:
            return self._save_patch(copy.patch())
        except (GitError, OSError) as error:
            kept = shutil.move(copy.root, mkdtemp(prefix="spillgate-kept-"))
            raise SpillgateError(f"cannot hand back a patch ({error}); the work is kept in {kept}") from None

    def _save_patch(self, patch: bytes) -> Path | None:
        """A patch that was asked for by name is written even when empty, to replace an older one."""
        if self._task.patch:
            path = self._folder / self._task.patch
        elif patch:
            path = state_folder(self.gate.repo.root) / f"{self.decision.id}.patch"
        else:
            return None
        with replacing(path) as file:
            file.write(patch)
        return path if patch else None

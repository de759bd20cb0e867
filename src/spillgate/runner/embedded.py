"""Deciding a task, and running its command behind a router of its own."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from spillgate.decision.gate import Gate, discard_bundle
from spillgate.errors import SpillgateError
from spillgate.policy.governing import GoverningPolicy
from spillgate.policy.load import PolicyFile
from spillgate.proxy import require_aiohttp
from spillgate.proxy.report import OnServed, Served, notice
from spillgate.proxy.settings import Settings
from spillgate.repo.git import Repo
from spillgate.runner.agent_model import agent_model
from spillgate.runner.child import Exit, Streams, run_child
from spillgate.runner.isolate import ScratchCopy, detached_environment
from spillgate.runner.patch import hand_back
from spillgate.runner.pointing import point_at_router
from spillgate.runner.scratch import job_folder
from spillgate.runner.task import Task
from spillgate.sandbox.bubblewrap import why_cannot_confine
from spillgate.state.ledger import LedgerError
from spillgate.state.records import Outcome


class Ran(NamedTuple):
    exit: Exit
    requests: dict[str, int]
    """By lane."""
    patch: Path | None
    dropped: list[str]
    """The changed paths that were left out of the patch."""


@contextmanager
def decide_task(task: Task, root: Path | str = ".") -> Iterator["DecidedTask"]:
    """The decision is made and recorded here, on the files as they are now."""
    if task.bundle:
        discard_bundle(Path(task.folder, task.bundle))
    require_aiohttp()
    if task.sandbox and (why := why_cannot_confine()):
        raise SpillgateError(f"cannot confine the command: {why}")
    repo = Repo.find(root)
    policy_file = PolicyFile.locate(repo, task.policy and Path(task.folder, task.policy))
    gate = Gate(repo, GoverningPolicy(repo, policy_file), for_sandbox=task.sandbox)
    if task.has_copy and gate.policy.remote is None:
        raise SpillgateError("a scratch copy holds the files that may leave, and the policy has no remote")
    with job_folder() as scratch:
        decided = DecidedTask(task, gate, scratch)
        for warning in gate.warnings():
            notice(warning)
        yield decided


class DecidedTask:
    def __init__(self, task: Task, gate: Gate, scratch: Path) -> None:
        self.gate = gate
        self._task = task
        self._agent_files = scratch / "agent"
        self._agent_files.mkdir()
        self._folder = Path(task.folder)
        self._copy: ScratchCopy | None = None
        job = replace(task.job, withhold=True) if task.sandbox else task.job
        bundle = self._folder / task.bundle if task.bundle else None
        if task.has_copy:
            self.decision, payload, listing = gate.route_into(scratch / "work", job, bundle)
            self._copy = ScratchCopy(gate.repo, scratch / "work", payload.files, listing)
            if gate.sandbox_review:
                gate.sandbox_review.in_cleared_files = self._copy.containing
        else:
            self.decision = gate.route(job, bundle)

    def obstacle(self) -> str | None:
        """Why the command cannot start, if it cannot."""
        job, lane = self._task.job, self.decision.lane
        if lane in ("refuse", "queue"):
            return "the job was refused" if lane == "refuse" else "the remote is out of reach"
        if lane != "remote" and (job.no_local or not (self.gate.policy.has_local or job.warm)):
            return "the job must stay local, and there is no local runtime"
        if self._copy and job.paths and not self._copy.names:
            return "the job's files were not cleared, so there is no copy to work in"
        return None

    def run(self, streams: Streams) -> Ran:
        started, lanes = time.perf_counter(), Counter(local=0, remote=0)

        def tally(served: Served) -> None:
            lanes[served.outcome.lane] += 1
            # The terminal belongs to the command, so only what went amiss is shown.
            if served.outcome.note:
                notice(served.line())

        if self._task.pipes_prompt:
            streams = streams._replace(stdin=os.fsencode(self._task.job.prompt))
        if self._can_read_withheld():
            notice("only the bundle was cleared and the command has the checkout, so its requests stay local")
        if self._copy and self._task.sandbox:
            ended = self._run_sandboxed(self._copy, streams, tally)
        else:
            ended = self._run_directly(streams, tally)
        wanted = self._folder / self._task.patch if self._task.patch else None
        patch, dropped = hand_back(self._copy, self.decision, wanted) if self._copy else (None, [])
        outcome = Outcome(
            id=self.decision.id,
            event="run",
            lane="remote" if lanes["remote"] else "local",
            status=ended.status,
            total_ms=round((time.perf_counter() - started) * 1000, 1),
            note=ended.error,
        )
        # The command has run, and its status must not be lost over this.
        with suppress(LedgerError):
            self.gate.ledger.append(outcome)
        return Ran(ended, dict(lanes), patch, dropped)

    def note_parked(self) -> None:
        self.gate.ledger.append(Outcome(id=self.decision.id, event="parked", lane="queue"))

    def _run_directly(self, streams: Streams, on_served: OnServed) -> Exit:
        environment = detached_environment() if self._copy else dict(os.environ)
        with self._copy.committing() if self._copy else nullcontext(lambda: None) as wait_for_commit:
            folder = self._working_folder()
            with self._routed(self._settings(folder), environment, on_served) as (command, environment):
                wait_for_commit()
                return run_child(command, folder, environment, streams)

    def _run_sandboxed(self, copy: ScratchCopy, streams: Streams, on_served: OnServed) -> Exit:
        from spillgate.runner.sandboxed import open_sandbox, run_in, sandbox_environment

        policy, repo = self.gate.policy, self.gate.repo
        environment = sandbox_environment(policy, repo)
        with (
            copy.committing() as wait_for_commit,
            open_sandbox(self._task, policy, copy, self._agent_files, streams) as opened,
        ):
            folder = repo.root / self._working_folder().relative_to(copy.root)
            settings = self._settings(folder)._replace(sandboxed=True, listener=opened.listener)
            with self._routed(settings, environment, on_served) as (command, environment):
                wait_for_commit()
                return run_in(opened, command, folder, environment, streams)

    @contextmanager
    def _routed(
        self, settings: Settings, environment: dict[str, str], on_served: OnServed
    ) -> Iterator[tuple[list[str], dict[str, str]]]:
        """Runs a router. Gives the command and its environment, both pointed at it."""
        from spillgate.proxy.server import running

        task, policy = self._task, self.gate.policy
        model = agent_model(
            policy, no_local=task.job.no_local, local_only=not settings.has_remote_lane(policy)
        )
        with running(self.gate, settings, on_served) as url:
            command, environment = point_at_router(
                url, model, task.command, environment, self._working_folder(), self._agent_files, task.sandbox
            )
            yield command, environment | {"PWD": str(settings.folder)}

    def _settings(self, folder: Path) -> Settings:
        decision, copy = self.decision, self._copy.root if self._copy else None
        job = replace(self._task.job, secrets=decision.secret_class == "secret")
        # In a split only the files may leave, and every request carries the prompt.
        is_vetoed = not decision.may_offload or decision.lane == "split" or self._can_read_withheld()
        return Settings(job, port=0, one_job=True, local_only=is_vetoed, copy=copy, folder=folder)

    def _can_read_withheld(self) -> bool:
        return bool(self.decision.withheld) and self._copy is None

    def _working_folder(self) -> Path:
        """Where it is on this machine. A sandbox shows it at the checkout's path."""
        if self._copy is None:
            return self._folder
        folder = self._copy.root / (self.gate.repo.relative(self._folder) or "")
        folder.mkdir(parents=True, exist_ok=True)
        return folder

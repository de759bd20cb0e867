"""Running a task's command in a sandbox."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from spillgate.policy.model import Policy
from spillgate.proxy.report import notice
from spillgate.repo.git import Repo
from spillgate.runner.child import Exit, Streams, caught_signals, wait_for
from spillgate.runner.dependencies import package_folders
from spillgate.runner.isolate import ScratchCopy
from spillgate.runner.sandbox_files import add_programs, add_project, sandbox_home
from spillgate.runner.task import Task
from spillgate.sandbox.mounts import MountTable
from spillgate.sandbox.overlays import prepare_overlays
from spillgate.sandbox.process import SandboxProcess, sandbox
from spillgate.sandbox.system import TMPDIR, USER_NAME, add_system, hide_sockets

HARMLESS_VARIABLES = (
    "PATH", "SHELL", "CI", "TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE",
    "TERM", "COLORTERM", "COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR",
    # Where an installation is.
    "LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "JAVA_HOME", "GOROOT",
    "RUSTUP_HOME", "VOLTA_HOME",
)  # fmt: skip


@contextmanager
def open_sandbox(
    task: Task, policy: Policy, copy: ScratchCopy, shared: Path, streams: Streams
) -> Iterator[SandboxProcess]:
    """`shared` is a folder for the command's settings. It has the same path inside."""
    repo, scratch = copy.repo, copy.root.parent
    packages = package_folders(copy, task.job.exclude)
    overlays = prepare_overlays([(repo.root / name).resolve() for name in packages], scratch / "overlays")
    if packages and not overlays.merged:
        notice("this machine does not allow overlay mounts, so the dependency folders are read-only")
    mounts = MountTable(scratch)
    add_system(mounts, sandbox_home(repo), scratch)
    add_programs(mounts, repo, packages, task.command[0], task.folder)
    for path in policy.sandbox.read:
        mounts.reveal(Path(path).expanduser())
    add_project(mounts, copy, packages, overlays.merged)
    hide_sockets(mounts)
    mounts.place(shared, shared, writable=True)
    with sandbox(mounts, overlays.launcher, streams.stdin_mode, streams.stdout) as opened:
        yield opened


def sandbox_environment(policy: Policy, repo: Repo) -> dict[str, str]:
    passed = {
        name: os.environ[name] for name in (*HARMLESS_VARIABLES, *policy.sandbox.env) if name in os.environ
    }
    own = {"HOME": str(sandbox_home(repo)), "USER": USER_NAME, "TMPDIR": str(TMPDIR)}
    return {"PATH": os.defpath} | passed | own


def run_in(
    opened: SandboxProcess,
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    streams: Streams,
) -> Exit:
    with caught_signals() as received:
        opened.start(command, folder, environment)
        ended = wait_for(opened.process, streams.stdin, received, opened.send_signal)
    error = opened.start_error()
    return Exit.not_started(error) if error else ended

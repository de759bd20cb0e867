"""A repository, a scratch home and two scripted lanes, for one real agent to work with."""

import json
import os
import signal
import subprocess
from contextlib import suppress

from real_agents import script
from real_agents.scripted_lanes import LocalLane, RemoteLane
from rig import Router
from support import SPILLGATE, Scratch

PROMPT = "Make the tests pass."
SURFACES = {"nightly": {"class": "batch", "deadline_ms": 600_000}}
# How each agent is given one task with no questions asked. The prompt comes last.
COMMANDS = {
    "claude": ["claude", "--allowedTools", "Bash,Read,Edit,Write", "-p"],
    "codex": ["codex", "exec", "--sandbox", "workspace-write"],
    "opencode": ["opencode", "run"],
    "opencode2": ["opencode2", "run"],
    "aider": ["aider", "--yes-always", "--no-auto-commits", "--no-gitignore", "--no-pretty", "--no-analytics",
              "--no-check-update", "--no-show-release-notes", "--map-tokens=0",
              "--max-chat-history-tokens=100000", "--message"],
}  # fmt: skip


class Stage:
    """The folder's name has both cases and a digit, as a password has."""

    def __init__(self, folder, agents):
        self.home = folder / "home"
        self.home.mkdir()
        (folder / "tmp").mkdir()
        (self.home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
        self.repo = Scratch(folder / "MyApp2")
        self.local, self.remote = LocalLane(self), RemoteLane(self)
        self.environment = {
            "HOME": str(self.home),
            "PATH": f"{agents / 'bin'}{os.pathsep}{os.environ['PATH']}",
            # Codex cannot start its sandbox from a home that is inside the temporary folder.
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "SPILLGATE_REMOTE_API_KEY": self.remote.key,
        }
        self.requests = []
        self.steps, self._needs_tools, self._routers = [script.Step()], True, []
        self.policy()

    def policy(self, local=None, remote=None, **changes):
        """Writes and commits it. Like every file of the job, it must be there before the agent starts."""
        far = {"url": f"{self.remote.url}/v1", "model": self.remote.model, "apis": self.remote.apis}
        self.repo.policy(
            **{"surfaces": SURFACES} | changes,
            local={"url": f"{self.local.url}/v1", "model": self.local.model} | (local or {}),
            remote=far | {"paths": ["**"]} | (remote or {}),
        )
        self.repo.commit()

    def script(self, *steps):
        self.steps = steps
        self.local.set_busy(steps[0].busy, wait=bool(self._routers))

    def answer(self, body):
        answer = script.answer(self.steps, body, self._needs_tools)
        if answer.step is not None and answer.step + 1 < len(self.steps):
            self.local.set_busy(self.steps[answer.step + 1].busy)
        return answer

    def run(self, agent, prompt=PROMPT, options=(), agent_options=()):
        """The agent under `spillgate run`, which is given `options`."""
        job = [SPILLGATE, "run", "--surface", "nightly", "--prompt", prompt, *options, "--"]
        return self.start(agent, [*job, *command(agent, prompt, agent_options)])

    def serve(self, *options):
        """A standing router, for agents that are set up by hand and started with `start`."""
        self._routers.append(Router(self.repo, "--surface", "nightly", *options, env=self.environment))
        return self._routers[-1]

    def start(self, agent, words, stdin="", env=None):
        """Runs any command that starts this agent, and ends whatever it leaves running."""
        self._needs_tools = agent != "aider"
        with subprocess.Popen(
            list(map(str, words)),
            cwd=self.repo.root,
            env=self.environment | {"PWD": str(self.repo.root)} | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(stdin, timeout=240)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            output = process.communicate(timeout=30)[0]
        self._report(output)
        return subprocess.CompletedProcess(words, process.returncode, output)

    def lanes(self):
        """The lane that answered each step of the script."""
        return [request.lane for request in self.requests if request.step is not None]

    def _report(self, output):
        """pytest shows this when a test fails. The requests are saved beside the repository."""
        print(output[-3000:])
        for number, request in enumerate(self.requests):
            path = self.home.parent / f"{number:02}-{request.lane}-{request.api}.json"
            path.write_text(json.dumps(request.body, indent=1))
            print(path, request.rejection or f"step {request.step}")

    def stop(self):
        for router in self._routers:
            router.stop()
        for lane in (self.local, self.remote):
            lane.shutdown()
            lane.server_close()


def command(agent, prompt=PROMPT, options=()):
    *start, last = COMMANDS[agent]
    return [*start, *options, last, prompt] if last.startswith("-") else [*start, last, *options, prompt]

"""The agent rules applied to one machine: home-level configs, ignored files and the environment."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spillgate.agents.configs import HOME, Configs
from spillgate.agents.destination import Destination
from spillgate.agents.files import READERS
from spillgate.agents.survey import survey
from spillgate.agents.tools import codex
from spillgate.checks.agent_rules import finding_at, same_server
from spillgate.checks.agents import judge_all
from spillgate.checks.finding import Finding
from spillgate.checks.suppress import Suppressions
from spillgate.errors import Unreadable
from spillgate.files import MAX_CONFIG_BYTES, read_regular
from spillgate.policy.model import Policy
from spillgate.repo.git import Repo
from spillgate.repo.trees import WorkingTree

_MOVED_FOLDERS = {".claude": "CLAUDE_CONFIG_DIR", ".codex": "CODEX_HOME", ".config": "XDG_CONFIG_HOME"}
# Claude Code keeps its history in the file that lists its MCP servers.
_MAX_HOME_BYTES = 30_000_000


class Machine(NamedTuple):
    findings: list[Finding]
    files_read: int
    uses_router: bool


class _MachineTree:
    """Some of the repository's files, and under `~/` the home-level configs that exist."""

    def __init__(self, root: Path, own: list[str], home: Path, environ: Mapping[str, str]) -> None:
        self._root = root
        names = (name for reader in READERS for name in reader.home)
        places = {f"{HOME}/{name}": _place(name, home, environ) for name in names}
        self._home = {name: place for name, place in places.items() if place.exists()}
        self.paths = [*(path for path in own if not path.startswith(f"{HOME}/")), *self._home]

    def read(self, path: str, limit: int = MAX_CONFIG_BYTES) -> bytes:
        if path in self._home:
            return read_regular(self._home[path], max(limit, _MAX_HOME_BYTES))
        return read_regular(self._root / path, limit)


def examine(repo: Repo, policy: Policy, home: Path, environ: Mapping[str, str]) -> Machine:
    inventory = WorkingTree(repo).inventory
    tree = _MachineTree(repo.root, [*inventory.files, *inventory.ignored], home, environ)
    configs = Configs(tree, policy, environ)
    found = [destination for destination in survey(configs) if not destination.clearance]
    findings = list(judge_all(configs, found))
    suppressions = Suppressions(policy.allow)
    for path in {finding.path for finding in findings}:
        with suppress(Unreadable):
            suppressions.note(path, tree.read(path))
    findings = [finding for finding in findings if not suppressions.silences(finding)]
    # Judged without the repository's own files, which is how every other repository sees them.
    findings += _shared_router(Configs(_MachineTree(repo.root, [], home, environ), policy, {}))
    return Machine(findings, len(configs.texts), any(_uses_router(each, policy) for each in found))


def _place(name: str, home: Path, environ: Mapping[str, str]) -> Path:
    folder, _, rest = name.partition("/")
    moved = environ.get(_MOVED_FOLDERS.get(folder, ""))
    return Path(moved, rest) if moved else home / name


def _uses_router(found: Destination, policy: Policy) -> bool:
    return same_server(found.url.text, policy.router)


def _shared_router(elsewhere: Configs) -> Iterator[Finding]:
    policy = elsewhere.policy
    if not (policy.remote and policy.router_url):
        return
    # Codex takes a provider only from the home folder. It says which folder it works in, and the router keeps
    # another repository's requests local.
    others = (found for found in survey(elsewhere) if found.tool != codex.TOOL)
    urls = (found.url for found in others if _uses_router(found, policy))
    for url in {(url.path, url.keys): url for url in urls}.values():
        message = (
            f"{url.name} sends every repository's work to this repository's router, which can offload it "
            "under a policy that knows nothing of their secrets"
        )
        advice = (
            "Point this file at the local runtime itself. Name the router in the repository's own config, "
            "or start the agent with `spillgate run`."
        )
        yield finding_at(url, "remote-endpoint", message, advice, None)

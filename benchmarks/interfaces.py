"""`check` and `route` through each interface that users call, beside the scanners found on PATH."""

import statistics
import sys
import time
from pathlib import Path

import yaml
from corpus import alternate, peak_megabytes, source_tree
from scenes import (
    KINGFISHER,
    KINGFISHER_ON_FILES,
    committed,
    git,
    installed,
    lanes,
    row,
    stage_a_commit,
    write,
    write_policy,
)

from spillgate import Gate, Job

PROJECT = Path(__file__).resolve().parent.parent
RUNS = 11
STAGED = ["spillgate", "check", "--staged"]


def versus(work: str, ours: list[str], peers: dict[str, list[str]], root: Path, runs: int = RUNS) -> None:
    times = alternate({"": ours} | installed(peers), runs, root)
    row(work, times.pop(""), times)


def commit() -> None:
    small = committed("small")
    files = stage_a_commit(small)
    peers = {
        "detect-secrets-hook": ["detect-secrets-hook", "--no-verify", *files],
        "Kingfisher": [*KINGFISHER, "--staged"],
        "gitleaks": ["gitleaks", "protect", "--staged", "--no-banner"],
    }
    versus("`check --staged`, 20 files (480 KB)", STAGED, peers, small)
    versus("the same through `hooks/pre-commit`", [str(PROJECT / "hooks/pre-commit")], {}, small)
    entries = {"ours": "spillgate hook", "theirs": "detect-secrets-hook --no-verify"}
    for name, entry in entries.items():
        hook = {
            "id": name,
            "name": name,
            "entry": entry,
            "language": "system",
            "require_serial": name == "ours",
        }
        write(small, {f".git/{name}.yaml": yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook]}]})})
    for tool in ("pre-commit", "prek"):
        # git sets this variable for a commit's hooks.
        run = ["env", "GIT_INDEX_FILE=.git/index", tool, "run", "--config"]
        peer = {"detect-secrets-hook": [*run, ".git/theirs.yaml"]}
        versus(f"the same through {tool}", [*run, ".git/ours.yaml"], peer, small, 5)

    large = committed("large", filler=100_000)
    stage_a_commit(large)
    in_small = {"the small repository": ["env", "-C", str(small), *STAGED]}
    versus("the same beside 100,000 tracked and 100,000 ignored files", ["env", *STAGED], in_small, large)
    for root in (small, large):
        write(root, {".aider.conf.yml": "model: ollama/coder\n"})
        git(root, "add", ".aider.conf.yml")
    versus("the same with an agent config in the commit", ["env", *STAGED], in_small, large)


def whole_repository() -> None:
    peers = {"Kingfisher": KINGFISHER_ON_FILES}
    for megabytes in (30, 300):
        root = committed(f"committed-{megabytes}", megabytes=megabytes)
        versus(f"`check`, {megabytes} MB repository", ["spillgate", "check"], peers, root, 5)
    action = [sys.executable, "-I", "-m", "spillgate", "action"]
    versus("the Action's `check` step, 30 MB", action, peers, committed("committed-30", megabytes=30), 5)


def route() -> None:
    keys = lanes()
    empty = committed("empty")
    start_up = {"Kingfisher's start-up": ["kingfisher", "scan", str(empty / ".gitignore"), *KINGFISHER[3:]]}
    interactive = ["spillgate", "route", "--surface", "inline", "--prompt", "Rename this variable."]
    for work, root in (("", committed("small")), (", 200,000 files", committed("large", filler=100_000))):
        write_policy(root, **keys)
        versus(f"`route`, interactive surface{work}", interactive, start_up, root)

    write_policy(empty, **keys)
    gate = Gate.load(empty)
    texts = (path.read_text(encoding="utf-8") for path in sorted(source_tree(30).rglob("*.py")))
    jobs = [Job("nightly", text[:50_000]) for text in texts if len(text) > 50_000]
    times = []
    for job in jobs:
        started = time.perf_counter()
        gate.route(job)
        times.append(time.perf_counter() - started)
    row("`Gate.route`, warm, a new 50 KB prompt each time", statistics.median(times), {})


def other_commands() -> None:
    root = committed("committed-30", megabytes=30)
    keys = lanes()
    # Or they would try the usual ports, where a real runtime or router may be.
    local = keys["local"]["url"]
    write_policy(root, **keys, router_url=lanes()["local"]["url"].removesuffix("/v1"))
    init = (
        f"spillgate init --local {local} --model coder --policy .git/new.json && rm .git/new.json || exit 2"
    )
    job = ["--surface", "nightly", "--prompt", "Summarise the design."]
    for work, command in {
        "`init`, 30 MB repository": ["sh", "-c", init],
        "`doctor`, the same": ["env", f"HOME={root / '.git'}", "spillgate", "doctor"],
        "`run`, around a command that does nothing": ["spillgate", "run", *job, "--", "true"],
        "`queue list`": ["spillgate", "queue", "list"],
    }.items():
        versus(work, command, {}, root, 5)


def memory() -> None:
    for command in ("classify", "check"):
        roots = (committed(f"committed-{megabytes}", megabytes=megabytes) for megabytes in (30, 300))
        small, large = (peak_megabytes(["spillgate", command], root, ok=(0, 1)) for root in roots)
        print(f"| `{command}`, its largest process, 30 and 300 MB | {small:.0f} MB and {large:.0f} MB | |")


if __name__ == "__main__":
    print("| work | spillgate | beside it |\n|---|---|---|")
    for part in (commit, whole_repository, route, other_commands, memory):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()

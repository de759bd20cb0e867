"""How long `run --sandbox` takes to start its command, beside a local clone and one `classify`.

The goal: at most twice their sum, in under 150 MB. Usage: sandbox.py [MEGABYTES]...
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from corpus import peak_megabytes, seconds
from scenes import committed, lanes, write_policy

RUNS = 5
RUN = ["spillgate", "run", ".", "--surface", "nightly", "--no-local", "--sandbox", "--"]


def until_first_instruction(root: Path) -> float:
    started = time.perf_counter()
    with subprocess.Popen([*RUN, "echo"], cwd=root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        line = run.stdout.readline()
        taken = time.perf_counter() - started
    if run.returncode or not line:
        raise SystemExit(f"run --sandbox exited {run.returncode}")
    return taken


def clone(root: Path) -> float:
    folder = tempfile.mkdtemp()
    try:
        return seconds(["git", "clone", "--quiet", ".", folder], root)
    finally:
        shutil.rmtree(folder)


def classify(root: Path) -> float:
    return seconds(["spillgate", "classify", "."], root)


def measure(megabytes: int) -> None:
    root = committed(f"sandbox-{megabytes}", megabytes=megabytes)
    write_policy(root, **lanes())
    # They take turns, after one round that warms the caches.
    rounds = [(until_first_instruction(root), clone(root), classify(root)) for _ in range(RUNS + 1)]
    ours, cloning, classifying = map(statistics.median, zip(*rounds[1:], strict=True))
    times = " | ".join(f"{taken * 1000:,.0f} ms" for taken in (ours, cloning, classifying))
    memory = peak_megabytes(["sh", "-c", 'exec "$@" 2>/dev/null', "sh", *RUN, "true"], root)
    print(
        f"| {megabytes} MB | {times} | {ours / (cloning + classifying):.2f} | {memory:.0f} MB |", flush=True
    )


if __name__ == "__main__":
    print("| tree | run --sandbox | git clone | classify | over their sum | largest process |")
    print("|---|---|---|---|---|---|")
    for size in map(int, sys.argv[1:] or (30, 300)):
        measure(size)

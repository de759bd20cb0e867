"""How long small requests take while a running router takes in a large secret file.

Usage: python benchmarks/secret_files.py [MEGABYTES] [FILES]
FILES is how many other files the repository has, such as 200000.
"""

import http.client
import json
import random
import statistics
import string
import sys
import tempfile
import time
from pathlib import Path

import psutil
from conversation import add_files
from router import round_trip_ms
from router_rig import free_port, megabytes, mock, router

WORDS = [word for word in dir(__builtins__) if word.islower()]
REQUESTS = 60


def write_table(path: Path, size: int) -> None:
    chance = random.Random(0)
    with path.open("w") as file:
        while file.tell() < size:
            name, street, host = ("".join(chance.choices(string.ascii_lowercase, k=9)) for _ in range(3))
            file.write(f"{file.tell()},{name.title()} Holm,{name}@{host}.org,12 {street} Road,2024-10-12\n")


def times_ms(port: int, chance: random.Random) -> list[float]:
    """Each request has 2 KB of new text."""
    connection, times = http.client.HTTPConnection("127.0.0.1", port, 600), []
    for _ in range(REQUESTS):
        messages = [{"role": "user", "content": " ".join(chance.choices(WORDS, k=250))}]
        times.append(round_trip_ms(connection, json.dumps({"model": "any", "messages": messages}).encode()))
        time.sleep(0.05)
    return times


def wait_until_idle(pid: int) -> None:
    while psutil.Process(pid).cpu_percent(1) > 2:
        pass


def main(size_mb: int = 10, files: int = 0) -> None:
    port, mock_port, chance = free_port(), free_port(), random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        add_files(folder := Path(name), files)
        with mock(mock_port, folder), router(port, mock_port, mock_port, folder) as ours:

            def row(label: str) -> None:
                times = times_ms(port, chance)
                cells = (times[0], statistics.median(times), max(times[1:]))
                print(
                    f"| {label} | {' | '.join(f'{ms:.1f} ms' for ms in cells)} | {megabytes(ours):.0f} MB |"
                )

            print(
                f"| beside {files:,} files | first | median | slowest other | memory |\n|---|---|---|---|---|"
            )
            row("with a small secret file")
            # The policy's glob `.env` covers a folder of that name too.
            (folder / "data/.env").mkdir(parents=True)
            write_table(folder / "data/.env/customers.csv", size_mb * 10**6)
            row(f"while {size_mb} MB are indexed")
            wait_until_idle(ours.pid)
            row("afterwards")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

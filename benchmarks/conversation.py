"""The latency that the router adds to each turn of a growing conversation, beside LiteLLM's.

Usage: python benchmarks/conversation.py [FILES], with `litellm` on PATH.
FILES is how many other files the repository has, such as 200000.
"""

import http.client
import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from router import litellm, round_trip_ms, row, source_lines
from router_rig import free_port, megabytes, mock, router

TURNS = 200
FINAL_BYTES = 400_000
CONVERSATIONS = 3
FILES_PER_FOLDER = 50
COMMANDS = (
    "sed -n '{n},+40p' src/module{n}.py",
    "cd src && grep -rn 'name{n}' . | head -40",
    "pytest -q -k case{n}",
)


def requests(lines: list[str], chance: random.Random) -> Iterator[bytes]:
    """Each turn adds a shell call and its result, and sends all the turns before it again."""
    messages: list[dict[str, object]] = [{"role": "user", "content": "Make the tests pass."}]
    for turn in range(1, TURNS + 1):
        command = chance.choice(COMMANDS).format(n=chance.randrange(1000))
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        call = {"id": f"call_{turn}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": f"Step {turn}.", "tool_calls": [call]})
        room = FINAL_BYTES * turn // TURNS - len(json.dumps(messages))
        output = "".join(chance.choices(lines, k=room // 10))[: room * 9 // 10]
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})
        yield json.dumps({"model": "any", "messages": messages}).encode()


def added_ms(ports: dict[str, int]) -> dict[str, list[float]]:
    """For each proxy and turn. The first conversation only warms them up."""
    lines, chance = source_lines(), random.Random(0)
    connections = {name: http.client.HTTPConnection("127.0.0.1", port, 60) for name, port in ports.items()}
    added: dict[str, list[float]] = {name: [] for name in ports}
    for conversation in range(CONVERSATIONS + 1):
        for body in requests(lines, chance):
            times = {}
            for name in chance.sample(list(ports), len(ports)):
                times[name] = round_trip_ms(connections[name], body)
                # Both proxies log after they reply, which must not be charged to the next one.
                time.sleep(0.01)
            for name in ports if conversation else ():
                added[name].append(times[name] - times["mock"])
    return added


def add_files(folder: Path, count: int) -> None:
    (folder / "src").mkdir()
    for number in range(count):
        path = folder / f"src/part{number // 2500}/unit{number // FILES_PER_FOLDER}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def main(files: int = 0) -> None:
    ports = {name: free_port() for name in ("mock", "spillgate", "litellm")}
    with tempfile.TemporaryDirectory() as name:
        add_files(folder := Path(name), files)
        with (
            mock(ports["mock"], folder),
            litellm(ports["litellm"], ports["mock"], folder) as peer,
            router(ports["spillgate"], ports["mock"], ports["mock"], folder) as ours,
        ):
            added = added_ms(ports)
            print(
                f"| {TURNS} turns beside {files:,} files | spillgate | LiteLLM | ratio |\n|---|---|---|---|"
            )
            for label, summary in (("median", statistics.median), ("mean", statistics.mean)):
                figures = (summary(added[proxy]) for proxy in ("spillgate", "litellm"))
                print(row(f"added to a turn, {label}", *figures, "{:.2f} ms"))
            print(row("resident memory", megabytes(ours), megabytes(peer), "{:.0f} MB"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""The latency that the router adds, beside LiteLLM's, against one loopback mock.

Usage: python benchmarks/router.py [ROUNDS], with `litellm` on PATH.
"""

import http.client
import json
import random
import shutil
import statistics
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from router_rig import free_port, megabytes, mock, router, serving

SIZES = {"1 KB": 1_000, "50 KB": 50_000, "400 KB": 400_000}
WARM_UP_ROUNDS = 10
MESSAGE_CHARACTERS = 4000
KEY = "sk-" + "benchmark"
LITELLM_OFFLINE = (
    "LOCAL_MODEL_COST_MAP", "LOCAL_ANTHROPIC_BETA_HEADERS", "LOCAL_AUTOROUTER_PRESETS", "LOCAL_BLOG_POSTS",
    "LOCAL_POLICY_TEMPLATES", "TELEMETRY_DISABLED",
)  # fmt: skip


def source_lines() -> list[str]:
    """Real code, which is what agents send. Lines with an address would keep a request local."""
    files = sorted(Path(sysconfig.get_path("stdlib"), "asyncio").glob("*.py"))
    return [line for file in files for line in file.read_text("utf-8").splitlines(True) if "@" not in line]


def fresh_body(lines: list[str], size: int, chance: random.Random) -> bytes:
    """Shuffled anew each time, so that no cache can help."""
    text = "".join(chance.choices(lines, k=size // 10))[:size]
    parts = [text[at : at + MESSAGE_CHARACTERS] for at in range(0, size, MESSAGE_CHARACTERS)]
    messages = [{"role": ("user", "assistant")[at % 2], "content": part} for at, part in enumerate(parts)]
    return json.dumps({"model": "any", "messages": messages}).encode()


def round_trip_ms(connection: http.client.HTTPConnection, body: bytes) -> float:
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {KEY}"}
    started = time.perf_counter()
    connection.request("POST", "/v1/chat/completions", body, headers)
    response = connection.getresponse()
    response.read()
    elapsed = time.perf_counter() - started
    # Only a request that was scanned to its end and cleared counts.
    if response.status != 200 or response.getheader("x-spillgate-lane", "remote") != "remote":
        raise SystemExit(f"status {response.status}, reason {response.getheader('x-spillgate-reason')}")
    return elapsed * 1000


def medians_ms(ports: dict[str, int], size: int, rounds: int) -> dict[str, float]:
    lines, chance = source_lines(), random.Random(size)
    connections = {name: http.client.HTTPConnection("127.0.0.1", port, 30) for name, port in ports.items()}
    times: dict[str, list[float]] = {name: [] for name in ports}
    for _ in range(WARM_UP_ROUNDS + rounds):
        body = fresh_body(lines, size, chance)
        for name in chance.sample(list(ports), len(ports)):
            times[name].append(round_trip_ms(connections[name], body))
            # Both proxies log after they reply, which must not be charged to the next one.
            time.sleep(0.01)
    return {name: statistics.median(each[WARM_UP_ROUNDS:]) for name, each in times.items()}


def litellm(port: int, mock_port: int, folder: Path):
    program = shutil.which("litellm") or sys.exit("litellm is not on PATH; install 'litellm[proxy]'")
    model = {"model": "openai/mock", "api_base": f"http://127.0.0.1:{mock_port}/v1", "api_key": "none"}
    config = {
        "model_list": [{"model_name": "any", "litellm_params": model}],
        "general_settings": {"master_key": KEY},
    }
    (folder / "litellm.yaml").write_text(json.dumps(config))
    command = [program, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", str(port)]
    offline = {f"LITELLM_{name}": "True" for name in LITELLM_OFFLINE}
    return serving(command, f"http://127.0.0.1:{port}/health/liveliness", folder, **offline)


def row(label: str, ours: float, peer: float, unit: str) -> str:
    return f"| {label} | {unit.format(ours)} | {unit.format(peer)} | {ours / peer:.2f} |"


def main(rounds: int = 200) -> None:
    ports = {name: free_port() for name in ("mock", "spillgate", "litellm")}
    with (
        tempfile.TemporaryDirectory() as name,
        mock(ports["mock"], folder := Path(name)),
        litellm(ports["litellm"], ports["mock"], folder) as peer,
        router(ports["spillgate"], ports["mock"], ports["mock"], folder) as ours,
    ):
        print("| router | spillgate | LiteLLM | ratio |\n|---|---|---|---|")
        for label, size in SIZES.items():
            medians = medians_ms(ports, size, rounds)
            added, peer_added = (medians[proxy] - medians["mock"] for proxy in ("spillgate", "litellm"))
            print(row(f"added to a {label} request", added, peer_added, "{:.2f} ms"))
        print(row("resident memory", megabytes(ours), megabytes(peer), "{:.0f} MB"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

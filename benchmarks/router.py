"""The latency that the router adds, beside LiteLLM's, against one loopback mock.

Usage: python benchmarks/router.py [ROUNDS], with `litellm` on PATH.
"""

import http.client
import itertools
import json
import random
import shutil
import statistics
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from router_rig import CHAT, free_port, megabytes, mock, router, serving

# Each request's size, and how much of it is new. An agent sends its earlier turns again.
SIZES = {
    "1 KB": (1_000, 1_000),
    "50 KB, all new": (50_000, 50_000),
    "400 KB, last turn new": (400_000, 4_000),
    "400 KB, all new": (400_000, 400_000),
}
WARM_UP_ROUNDS = 10
MESSAGE_CHARACTERS = 4000
TOOLS = [f"tool_{number}" for number in range(12)]
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
KEY = "sk-" + "benchmark"
LITELLM_OFFLINE = (
    "LOCAL_MODEL_COST_MAP", "LOCAL_ANTHROPIC_BETA_HEADERS", "LOCAL_AUTOROUTER_PRESETS", "LOCAL_BLOG_POSTS",
    "LOCAL_POLICY_TEMPLATES", "TELEMETRY_DISABLED",
)  # fmt: skip


def source_lines() -> list[str]:
    """Real code, which is what agents send. Lines with an address would keep a request local."""
    files = sorted(Path(sysconfig.get_path("stdlib"), "asyncio").glob("*.py"))
    return [line for file in files for line in file.read_text("utf-8").splitlines(True) if "@" not in line]


def fresh_texts(lines: list[str], size: int, chance: random.Random) -> list[str]:
    """Shuffled anew each time, so that no cache can help."""
    text = "".join(chance.choices(lines, k=size // 10))[:size]
    return [text[at : at + MESSAGE_CHARACTERS] for at in range(0, size, MESSAGE_CHARACTERS)]


def chat_request(texts: list[str]) -> dict:
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
    return {"model": "any", "messages": messages}


def messages_request(texts: list[str]) -> dict:
    """As Claude Code sends it: each text is the result of a tool call."""
    messages = [{"role": "user", "content": "Review these modules."}]
    for at, text in enumerate(texts):
        call = {"type": "tool_use", "id": f"toolu_{at}", "name": "tool_0", "input": {"path": f"src/m{at}.py"}}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": text}
        messages += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    tools = [{"name": name, "input_schema": SCHEMA} for name in TOOLS]
    return {"model": "any", "max_tokens": 8000, "messages": messages, "tools": tools}


def responses_request(texts: list[str]) -> dict:
    """As Codex sends it."""
    items = [{"role": "user", "content": "Review these modules."}]
    for at, text in enumerate(texts):
        call = {"call_id": f"call_{at}", "name": "tool_0", "arguments": json.dumps({"path": f"src/m{at}.py"})}
        items.append(call | {"type": "function_call"})
        items.append({"type": "function_call_output", "call_id": call["call_id"], "output": text})
    tools = [{"type": "function", "name": name, "parameters": SCHEMA} for name in TOOLS]
    return {"model": "any", "input": items, "tools": tools}


class Case(NamedTuple):
    label: str
    path: str
    request: Callable[[list[str]], dict]
    streams: bool = False


CASES = (
    Case("Chat as it is", CHAT, chat_request),
    Case("Messages to Chat", "/v1/messages", messages_request),
    Case("Messages to Chat, first event", "/v1/messages", messages_request, streams=True),
    Case("Responses to Chat", "/v1/responses", responses_request),
    Case("Responses to Chat, first event", "/v1/responses", responses_request, streams=True),
)


def round_trip_ms(connection: http.client.HTTPConnection, body: bytes, path: str = CHAT) -> float:
    """Of a stream, until its first event."""
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {KEY}"}
    started = time.perf_counter()
    connection.request("POST", path, body, headers)
    response = connection.getresponse()
    while (line := response.readline()) and not line.startswith(b"data:"):
        pass
    elapsed = time.perf_counter() - started
    response.read()
    # Only a request that was scanned to its end and cleared counts.
    if response.status != 200 or response.getheader("x-spillgate-lane", "remote") != "remote":
        raise SystemExit(f"status {response.status}, reason {response.getheader('x-spillgate-reason')}")
    return elapsed * 1000


def medians_ms(ports: dict[str, int], case: Case, size: int, new: int, rounds: int) -> dict[str, float]:
    lines, chance = source_lines(), random.Random(f"{case.label} {size} {new}")
    earlier = fresh_texts(lines, size - new, chance)
    connections = {name: http.client.HTTPConnection("127.0.0.1", port, 30) for name, port in ports.items()}
    times: dict[str, list[float]] = {name: [] for name in ports}
    for _ in range(WARM_UP_ROUNDS + rounds):
        texts = earlier + fresh_texts(lines, new, chance)
        body = json.dumps(case.request(texts) | {"stream": case.streams}).encode()
        for name in chance.sample(list(ports), len(ports)):
            # The mock speaks only Chat, so a proxy that did not translate would fail.
            times[name].append(round_trip_ms(connections[name], body, CHAT if name == "mock" else case.path))
            # Both proxies log after they reply, which must not be charged to the next one.
            time.sleep(0.01)
    return {name: statistics.median(each[WARM_UP_ROUNDS:]) for name, each in times.items()}


def litellm(port: int, mock_port: int, folder: Path):
    program = shutil.which("litellm") or sys.exit("litellm is not on PATH; install 'litellm[proxy]'")
    model = {"model": "openai/mock", "api_base": f"http://127.0.0.1:{mock_port}/v1", "api_key": "none"}
    model["use_chat_completions_api"] = True
    config = {
        "model_list": [{"model_name": "any", "litellm_params": model}],
        "litellm_settings": {"use_chat_completions_url_for_anthropic_messages": True},
        "general_settings": {"master_key": KEY},
    }
    (folder / "litellm.yaml").write_text(json.dumps(config))
    command = [program, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", str(port)]
    offline = {f"LITELLM_{name}": "True" for name in LITELLM_OFFLINE}
    return serving(command, f"http://127.0.0.1:{port}/health/liveliness", folder, **offline)


def row(label: str, ours: float, peer: float, unit: str) -> str:
    return f"| {label} | {unit.format(ours)} | {unit.format(peer)} | {ours / peer:.2f} |"


def main(rounds: int = 100) -> None:
    ports = {name: free_port() for name in ("mock", "spillgate", "litellm")}
    with (
        tempfile.TemporaryDirectory() as name,
        mock(ports["mock"], folder := Path(name)),
        litellm(ports["litellm"], ports["mock"], folder) as peer,
        router(ports["spillgate"], ports["mock"], ports["mock"], folder) as ours,
    ):
        print("| latency added | spillgate | LiteLLM | ratio |\n|---|---|---|---|")
        for case, (label, size) in itertools.product(CASES, SIZES.items()):
            medians = medians_ms(ports, case, *size, rounds)
            added, peer_added = (medians[proxy] - medians["mock"] for proxy in ("spillgate", "litellm"))
            print(row(f"{case.label}, {label}", added, peer_added, "{:.2f} ms"))
        print(row("resident memory", megabytes(ours), megabytes(peer), "{:.0f} MB"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

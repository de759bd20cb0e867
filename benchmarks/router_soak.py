"""200 streams through the router while both lanes are killed and restarted. Two in three are translated.

Usage: python benchmarks/router_soak.py [SECONDS]. Exits 1 on a leak, a hang, a cut that looked like a clean
end, or memory that keeps growing.
"""

import asyncio
import itertools
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import aiohttp
from router_rig import CANARY, CHAT, SLOWLY, free_port, megabytes, mock, router

STREAMS = 200
MOST_REQUESTS_EACH = 1000
HANG_S = 30
UP_S = 5
MOST_GROWTH = 1.1
LAST_EVENTS = {CHAT: b"[DONE]", "/v1/messages": b"message_stop", "/v1/responses": b"response.completed"}


async def ask(session: aiohttp.ClientSession, port: int, path: str, is_secret: bool) -> str:
    secret = f"{CANARY} gh" + f"p_{os.urandom(18).hex()}" if is_secret else ""
    text = SLOWLY + " Explain how a heap works." * 400 + f" {secret}"
    history = "input" if path == "/v1/responses" else "messages"
    body = {"model": "any", "stream": True, history: [{"role": "user", "content": text}]}
    headers = {"session-id": os.urandom(8).hex()}
    try:
        async with session.post(f"http://127.0.0.1:{port}{path}", json=body, headers=headers) as response:
            reply = await response.read()
    except TimeoutError:
        return "hung"
    except aiohttp.ClientPayloadError:
        return "broken, with an error"
    if response.status != 200:
        await asyncio.sleep(0.5)
        return f"status {response.status}"
    lane = response.headers["x-spillgate-lane"]
    return f"whole, {lane}" if LAST_EVENTS[path] in reply else "cut, with no error"


async def load(port: int, until: float) -> Counter[str]:
    endings: Counter[str] = Counter()

    async def agent(session: aiohttp.ClientSession, number: int) -> None:
        path = list(LAST_EVENTS)[number % len(LAST_EVENTS)]
        for turn in range(MOST_REQUESTS_EACH):
            if time.monotonic() < until:
                endings.update([await ask(session, port, path, is_secret=(number + turn) % 3 == 0)])

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout(total=HANG_S)
    ) as session:
        await asyncio.gather(*(agent(session, number) for number in range(STREAMS)))
    return endings


async def main(seconds: int = 120) -> None:
    port, local, remote = free_port(), free_port(), free_port()
    with tempfile.TemporaryDirectory() as name, ExitStack() as servers:
        folder = Path(name)
        lanes = {each: servers.enter_context(mock(each, folder)) for each in (local, remote)}
        ours = servers.enter_context(router(port, local, remote, folder))
        traffic = asyncio.create_task(load(port, time.monotonic() + seconds))
        memory, victims = [], itertools.cycle((remote, local))
        while not (await asyncio.wait([traffic], timeout=UP_S))[0]:
            memory.append(megabytes(ours))
            victim = next(victims)
            lanes[victim].kill()
            await asyncio.sleep(1)
            lanes[victim] = await asyncio.to_thread(servers.enter_context, mock(victim, folder))
        # The local lane's canary shows that a leak would have been noticed.
        seen_locally, leaked = ((folder / f"canary-{each}").exists() for each in (local, remote))
    endings, half = traffic.result(), len(memory) // 2
    early, late = max(memory[:half]), max(memory[half:])
    rows = {
        **dict(sorted(endings.items())),
        "lanes killed": len(memory),
        "a secret reached the remote": leaked,
        "memory, first and second half": f"{early:.0f} MB, {late:.0f} MB",
    }
    print(f"| {STREAMS} streams for {seconds} s | |\n|---|---|")
    print("\n".join(f"| {label} | {value} |" for label, value in rows.items()))
    went_wrong = endings["hung"] or endings["cut, with no error"] or late > early * MOST_GROWTH
    sys.exit(1 if leaked or not seen_locally or went_wrong else 0)


if __name__ == "__main__":
    asyncio.run(main(*(max(int(seconds), 4 * UP_S) for seconds in sys.argv[1:])))

"""The official SDKs, through the router, to two real llama-servers."""

import json
import socket
import socketserver
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import anthropic
import openai
import pytest
from rig import SURFACES, chat
from support import PUBLIC, token, wait_until


class Wiretap(socketserver.ThreadingTCPServer):
    """Stands in front of a server, and keeps every byte that is sent to it."""

    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _Tap)
        self.target = ("127.0.0.1", int(url.rpartition(":")[2]))
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.heard = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Tap(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.heard.append(heard := bytearray())
        with socket.create_connection(self.server.target) as upstream, ThreadPoolExecutor(1) as back:
            back.submit(_copy, upstream, self.request, bytearray())
            _copy(self.request, upstream, heard)


def _copy(source, sink, kept):
    with suppress(OSError):
        while data := source.recv(65536):
            kept += data
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def real(site, llama):
    """With no wait budget, whatever may leave does so as soon as the one local slot is taken."""
    site.near, site.far = llama("--embeddings", "--pooling", "mean"), llama()
    site.tap = Wiretap(site.far.url)
    lanes = {
        "local": {"url": f"{site.near.url}/v1"},
        "remote": {"url": f"{site.tap.url}/v1", "paths": ["**"]},
    }
    site.repo.policy(surfaces=SURFACES, wait_budget_ms=0, **lanes)
    site.router = site.serve()
    site.gpt = openai.OpenAI(base_url=f"{site.router.url}/v1", api_key=token(1), max_retries=0)
    site.claude = anthropic.Anthropic(base_url=site.router.url, api_key=token(1), max_retries=0)
    yield site
    site.tap.shutdown()
    site.tap.server_close()


def occupy(real):
    """A stream that holds the local slot until it is closed: the tiny model never stops by itself."""
    stream = real.gpt.chat.completions.create(**chat(), max_tokens=30_000, stream=True)
    assert stream.response.headers["x-spillgate-lane"] == "local"
    return stream


def every_api(real, text):
    """The raw reply of each, once the SDK has read it to its end."""
    gpt, claude = real.gpt.with_raw_response, real.claude.with_raw_response
    replies = [claude.messages.count_tokens(**chat(text))]
    assert replies[0].parse().input_tokens > 0
    for stream in (False, True):
        for call, fields in (
            (gpt.chat.completions.create, chat(text, max_tokens=4)),
            (gpt.completions.create, {"model": "asked", "prompt": text, "max_tokens": 4}),
            (gpt.responses.create, {"model": "asked", "input": text, "max_output_tokens": 4}),
            (claude.messages.create, chat(text, max_tokens=4)),
        ):
            replies.append(call(**fields, stream=stream))
            parsed = replies[-1].parse()
            assert list(parsed) if stream else parsed.usage
    return replies


@pytest.mark.filterwarnings("ignore:deprecated")
def test_every_api_works_on_both_lanes(real):
    assert real.gpt.models.list().data[0].owned_by == "llamacpp"
    assert real.gpt.embeddings.create(model="asked", input=PUBLIC).data[0].embedding
    with occupy(real):
        assert {reply.headers["x-spillgate-lane"] for reply in every_api(real, PUBLIC)} == {"remote"}
    assert {reply.headers["x-spillgate-lane"] for reply in every_api(real, token())} == {"local"}


def test_five_agents_on_one_slot(real):
    def ask(client, text):
        raw = client.with_raw_response
        create = raw.messages.create if client is real.claude else raw.chat.completions.create
        reply = create(**chat(text, max_tokens=4))
        assert reply.parse().usage
        return reply.headers["x-spillgate-lane"]

    with ThreadPoolExecutor(4) as agents:
        with occupy(real):
            with_token = agents.submit(ask, real.claude, f"Why does {token()} fail?")
            assert list(agents.map(ask, (real.gpt, real.claude, real.gpt), [PUBLIC] * 3)) == ["remote"] * 3
            wait_until(lambda: real.router.depth() >= 2)
            assert not with_token.done()
        assert with_token.result(60) == "local"
    heard = b"".join(real.tap.heard)
    assert heard.count(PUBLIC.encode()) == 3
    assert token().encode() not in heard and token(1).encode() not in heard


def test_load_that_bypasses_the_router_is_seen_in_the_gauges(real):
    direct = openai.OpenAI(base_url=f"{real.near.url}/v1", api_key="none")
    with direct.chat.completions.create(**chat(), max_tokens=30_000, stream=True):
        wait_until(lambda: real.router.depth() == 1, 60)
        assert real.router.ask(chat(max_tokens=4)).ruling == ("remote", "queue_exceeds_wait_budget")


def test_a_runtime_that_dies_in_mid_stream_is_an_error_for_the_client(real):
    stream = occupy(real)
    real.near.process.kill()
    with pytest.raises(openai.APIError):
        list(stream)
    wait_until(lambda: real.router.ask(chat(token())).status == 503, 60)


def test_a_sleeping_model_is_left_asleep(site, llama):
    near = llama("--sleep-idle-seconds", 1)

    def is_sleeping():
        with urllib.request.urlopen(f"{near.url}/props") as reply:
            return json.load(reply)["is_sleeping"]

    wait_until(is_sleeping, 60)
    site.repo.policy(local={"url": f"{near.url}/v1"})
    assert site.serve().depth() == 0 and is_sleeping()

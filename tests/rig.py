"""A real `spillgate serve`, and model servers whose replies a test scripts."""

import http.client
import json
import os
import subprocess
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from support import PUBLIC, SPILLGATE, wait_until

CHAT, MESSAGES, RESPONSES = "/v1/chat/completions", "/v1/messages", "/v1/responses"
# So that a loaded machine never turns a decision into deadline_miss.
SURFACES = {
    "inline": {"class": "interactive", "deadline_ms": 400},
    "sidebar": {"class": "tool-loop", "deadline_ms": 60000},
    "nightly": {"class": "batch", "deadline_ms": 60000},
}

AGENT = """if True:
    import os, sys, urllib.request
    for body in sys.argv[1:]:
        reply = urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode())
        print(reply.headers["x-spillgate-lane"])
"""


def chat(content=PUBLIC, **fields):
    return {"model": "asked", "messages": [{"role": "user", "content": content}]} | fields


def tool_turn(arguments, result="done"):
    call = {"id": "1", "type": "function", "function": {"name": "tool", "arguments": json.dumps(arguments)}}
    turns = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": result}]
    return {"model": "asked", "messages": chat()["messages"] + turns}


class Seen(NamedTuple):
    path: str
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def fields(self):
        return json.loads(self.body)


class Lane(ThreadingHTTPServer):
    """`probes` answers GET by path. `script` is given the handler of each POST."""

    request_queue_size = 64

    def __init__(self, probes):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.probes = probes
        self.probe_status = 200
        self.probed = []
        self.seen = []
        self.script = lambda reply: reply.whole({"ok": True})
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def hold(self):
        """Requests get no byte until `released` is set."""
        self.script = lambda reply: self.released.wait(60) and reply.whole({"ok": True})

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """The router hangs up when its client does."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.probed.append(self.path)
        answer = self.server.probes.get(self.path)
        self.whole(answer, 404 if answer is None else self.server.probe_status)

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.seen = Seen(self.path, self.headers, body)
        self.server.seen.append(self.seen)
        self.close_connection = True
        self.server.script(self)

    def whole(self, answer, status=200, headers=None):
        data = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.start(
            status, {"Content-Type": "application/json", "Content-Length": len(data)} | (headers or {})
        )
        self.wfile.write(data)

    def start(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def stream(self, *chunks):
        """An empty chunk is the clean end."""
        self.start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self.chunks(*chunks)

    def events(self, *events):
        """A whole stream. A string is a `data:` line as it is."""
        lines = (event if isinstance(event, str) else json.dumps(event) for event in events)
        self.stream(*(f"data: {line}\n\n".encode() for line in lines), b"")

    def chunks(self, *chunks):
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def log_message(self, *_):
        pass


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def lane(self):
        return self.headers["x-spillgate-lane"]

    @property
    def ruling(self):
        return self.lane, self.headers["x-spillgate-reason"]

    @property
    def events(self):
        return [json.loads(line[5:]) for line in self.body.splitlines() if line.startswith(b"data: {")]


def begin(url, body, path=CHAT, headers=None):
    """The connection, with the request sent. No body makes it a GET."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", path, data, headers or {})
    return connection


def ask(url, body, path=CHAT, headers=None):
    with closing(begin(url, body, path, headers)) as connection:
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())


class Router:
    def __init__(self, repo, *options, env=None):
        self.repo = repo
        self.log = repo.root.parent / f"serve-{os.urandom(4).hex()}.log"
        self.ready_file = self.log.with_suffix(".url")
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [SPILLGATE, "serve", "--ready-file", self.ready_file, *options],
                cwd=repo.root,
                env=os.environ | (env or {}),
                stdout=log,
                stderr=log,
            )
        wait_until(lambda: self.ready_file.exists() or self.process.poll() is not None, 60)
        assert self.process.poll() is None, self.output()
        self.url = self.ready_file.read_text()

    def output(self):
        return self.log.read_text()

    def begin(self, *request, **named):
        return begin(self.url, *request, **named)

    def ask(self, *request, **named):
        return ask(self.url, *request, **named)

    def depth(self):
        return json.loads(self.ask(None, "/status").body)["queue_depth"]

    def rules(self, reply):
        (decision,) = (
            r for r in self.records() if r["id"] == reply.headers["x-spillgate-id"] and "event" not in r
        )
        return {finding["rule"] for finding in decision["findings"]}

    def outcomes(self, count):
        return wait_until(
            lambda: len(found := [r for r in self.records() if "event" in r]) >= count and found
        )

    def records(self):
        """Whole lines only, since the router may be writing one."""
        path = self.repo.root / ".spillgate/ledger.jsonl"
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def stop(self):
        self.process.kill()
        self.process.wait()


class Site:
    """A repository whose local runtime is saturated and whose remote is open and reachable."""

    def __init__(self, repo):
        self.repo = repo
        self.local = Lane({"/status": {"queue_depth": 5}, "/v1/models": {"data": [{"id": "near"}]}})
        self.remote = Lane({"/v1/models": {"data": [{"id": "far"}]}})
        self._routers = []
        self.policy()

    def policy(self, local=None, remote=None, **changes):
        self.repo.policy(
            **{"surfaces": SURFACES} | changes,
            local={"url": f"{self.local.url}/v1", "status_url": f"{self.local.url}/status"} | (local or {}),
            remote={"url": f"{self.remote.url}/v1", "paths": ["**"]} | (remote or {}),
        )

    def serve(self, *options, embedded=True, env=None):
        self._routers.append(Router(self.repo, *options, *(("--port", "0") if embedded else ()), env=env))
        return self._routers[-1]

    def stop(self):
        for server in (*self._routers, self.local, self.remote):
            server.stop()

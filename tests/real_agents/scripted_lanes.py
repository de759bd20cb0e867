"""Model servers that follow a script, and reject what the real ones reject."""

import json
import threading
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from real_agents import replies, strict

API_AT = {"/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "messages"}


class Request(NamedTuple):
    lane: str
    api: str
    body: dict
    step: int | None = None
    """Which one of the script was the answer. None for a side request or a rejected one."""
    rejection: str | None = None


class ScriptedLane(ThreadingHTTPServer):
    """Asks `stage` for each answer, and logs each request there."""

    name = ""

    def __init__(self, stage, model):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stage = stage
        self.model = model
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.heard = ""
        """Every body that it was sent, whatever became of it."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def page(self, path):
        return {"object": "list", "data": [{"id": self.model}]} if path == "/v1/models" else None

    def reply(self, api, body, request):
        """The step that it is, the body and its type."""
        self.check(api, body, request.headers)
        answer = self.stage.answer(body)
        whole, events = replies.BY_API[api](answer, body, self.name == "remote")
        if body.get("stream"):
            return answer.step, "".join(replies.as_stream(events)), "text/event-stream"
        return answer.step, whole, "application/json"


class LocalLane(ScriptedLane):
    """Looks like llama-server to a probe."""

    name = "local"

    def __init__(self, stage):
        super().__init__(stage, "near-model")
        self.context_tokens = 131072
        self.llama_url = None
        """A real llama-server that answers instead. Only the length of the queue is still made up."""
        self._is_busy = False
        self._was_read = threading.Event()

    def page(self, path):
        if path == "/props":
            return {"total_slots": 4, "default_generation_settings": {"n_ctx": self.context_tokens}}
        if path == "/metrics":
            was_read, waiting = self._was_read, 50 * self._is_busy
            was_read.set()
            return f"llamacpp:requests_processing 0\nllamacpp:requests_deferred {waiting}\n"
        return {"status": "ok"} if path == "/health" else super().page(path)

    def set_busy(self, is_busy, wait=True):
        """Returns once a running router has seen the change."""
        if is_busy != self._is_busy:
            self._is_busy = is_busy
            self._was_read = threading.Event()
            if wait and self._was_read.wait(20):
                time.sleep(0.2)

    def check(self, api, body, headers):
        strict.llama_cpp(body, self.context_tokens)

    def reply(self, api, body, request):
        if self.llama_url is None:
            return super().reply(api, body, request)
        sent = urllib.request.Request(
            self.llama_url + request.path, json.dumps(body).encode(), request.headers
        )
        sent.remove_header("Content-length")
        try:
            with urllib.request.urlopen(sent) as reply:
                content = reply.read().decode()
        except urllib.error.HTTPError as refusal:
            raise strict.Rejected(status=refusal.code, **json.load(refusal)["error"]) from None
        return self.stage.answer(body).step, content, reply.headers["Content-Type"]


class RemoteLane(ScriptedLane):
    name = "remote"
    key = "far-side"

    def __init__(self, stage):
        super().__init__(stage, "far-model")
        self.apis = list(strict.REMOTES)
        self.failure = None
        """A `strict.Rejected` to answer every request with."""

    def check(self, api, body, headers):
        strict.require(api in self.apis, "Not found", 404)
        strict.check_key(headers, self.key)
        strict.require(
            body.get("model") == self.model, "The model does not exist.", 404, code="model_not_found"
        )
        if self.failure:
            raise self.failure
        strict.REMOTES[api](body, headers)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.page(self.path.partition("?")[0])
        self.send(404 if page is None else 200, page or {})

    def do_POST(self):
        lane, stage = self.server, self.server.stage
        text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        lane.heard += text
        api, body = API_AT.get(self.path.partition("?")[0]), json.loads(text or "{}")
        if api is None or "model" not in body:
            return self.send(400 if api else 404, {"error": {"message": "Not a request for a model"}})
        try:
            step, content, kind = lane.reply(api, body, self)
        except strict.Rejected as rejected:
            stage.requests.append(Request(lane.name, api, body, rejection=rejected.error["message"]))
            return self.send(rejected.status, {"type": "error", "error": rejected.error})
        stage.requests.append(Request(lane.name, api, body, step))
        return self.send(200, content, kind)

    def send(self, status, content, kind="application/json"):
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass

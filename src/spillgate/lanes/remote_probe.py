"""Is the remote there, and how far away? A probe carries nothing from the repository."""

import re
import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from spillgate.display import quoted
from spillgate.lanes.http import Connections, ProbeFailed, Reply, key_from
from spillgate.lanes.remote_apis import ANTHROPIC_VERSION, RemoteApis, bearer
from spillgate.lanes.status import RemoteStatus
from spillgate.policy.model import REMOTE_KEY_VARIABLE, Policy, Remote
from spillgate.providers import API_PATHS, Api

TIMEOUT_S = 3.0
_SAMPLES = 3
_ENOUGH_MS = 1500
_JSON = {"content-type": "application/json"}
_KEY_REFUSED = (401, 403)
_NO_SUCH_PATH = (404, 405, 501)


class _Question(NamedTuple):
    url: str
    headers: dict[str, str]
    body: bytes | None = None
    expected: tuple[int, ...] = ()
    """The error statuses that show as well as a success that the remote is there."""

    def is_answered_by(self, reply: Reply) -> bool:
        return reply.ok or reply.status in self.expected


class RemoteProbe:
    """Keeps its connection, and the question that the remote answers. Not for two threads at once."""

    def __init__(self, remote: Remote, local_hosts: tuple[str, ...]) -> None:
        self._remote = remote
        self._apis = RemoteApis(remote)
        self._key = key_from(REMOTE_KEY_VARIABLE)
        self._connections = Connections(local_hosts)
        self._questions = list(self._possible_questions())
        self._last: Reply | None = None

    def read(self) -> RemoteStatus:
        """The median of a few round trips."""
        delays: list[float] = []
        try:
            while len(delays) < _SAMPLES and sum(delays) < _ENOUGH_MS:
                delays.append(self._round_trip_ms())
        except ProbeFailed as failure:
            if not delays:
                return RemoteStatus(error=str(failure))
        return RemoteStatus(round(sorted(delays)[len(delays) // 2], 1))

    def problems(self, status: RemoteStatus) -> list[str]:
        """What the last reading shows to be wrong with the user's set-up, each with its remedy."""
        refuses_key = self._last is not None and self._last.status in _KEY_REFUSED
        if not self._key and (refuses_key or self._apis.provider) and not self._remote.probe_url:
            return [f"the remote needs a key; set {REMOTE_KEY_VARIABLE}"]
        if status.error:
            remedy = "remote.url and the proxy variables"
            if self._remote.probe_url or refuses_key:
                remedy = "remote.probe_url" if self._remote.probe_url else REMOTE_KEY_VARIABLE
            return [f"the probe of the remote failed ({status.error}); check {remedy}"]
        return [
            f"the remote does not list the model {quoted(model)}; check remote.model"
            for model in self._unlisted_models()
        ]

    def close(self) -> None:
        self._connections.close()

    def _round_trip_ms(self) -> float:
        statuses = []
        for question in self._questions:
            reply, delay_ms = self._ask(question)
            if reply.status == 429 or (reply.status >= 500 and reply.status not in _NO_SUCH_PATH):
                # A busy provider turns single requests away at random.
                reply, delay_ms = self._ask(question)
            # A vendor's web site gives its front page for any path.
            if reply.ok and reply.body.lstrip().startswith(b"<") and not self._remote.probe_url:
                raise ProbeFailed("the reply is a web page")
            if question.is_answered_by(reply):
                self._questions = [question, *(other for other in self._questions if other != question)]
                self._last = reply
                return delay_ms
            statuses.append(reply.status)
            if reply.status not in (*_KEY_REFUSED, *_NO_SUCH_PATH, 400):
                break
        self._last = Reply(next((s for s in reversed(statuses) if s not in _NO_SUCH_PATH), statuses[0]), b"")
        raise ProbeFailed(f"status {self._last.status}")

    def _ask(self, question: _Question) -> tuple[Reply, float]:
        self._last, started = None, time.perf_counter()
        reply = self._connections.fetch(question.url, TIMEOUT_S, question.headers, question.body)
        return reply, (time.perf_counter() - started) * 1000

    def _possible_questions(self) -> Iterator[_Question]:
        if self._remote.probe_url:
            yield _Question(self._remote.probe_url, _JSON, b'{"ping": true}')
            return
        # `route` is often run where only a later step holds the key.
        keyless = () if self._key else _KEY_REFUSED
        apis = self._apis.spoken(self._remote.main_model)
        yield _Question(f"{self._apis.base_url(apis[0])}/models", self._headers(apis[0]), None, keyless)
        # Bedrock has no model list, and OpenAI hides it from restricted keys. An API turns an empty
        # request away as invalid, which a mistyped URL does not.
        for api in apis:
            url, headers = self._apis.base_url(api) + API_PATHS[api], self._headers(api) | _JSON
            yield _Question(url, headers, b"{}", (400, 422, *keyless))
            if api == "messages" and self._key and not self._apis.provider:
                yield _Question(url, bearer(self._key) | ANTHROPIC_VERSION | _JSON, b"{}", (400, 422))

    def _headers(self, api: Api) -> dict[str, str]:
        version = ANTHROPIC_VERSION if api == "messages" else {}
        return version | (self._apis.key_header(api, self._key) if self._key else {})

    def _unlisted_models(self) -> list[str]:
        listing = self._last.json() if self._last else {}
        rows = listing.get("data")
        has_deployments = self._apis.provider is not None and self._apis.provider.apis_follow_model
        # Azure and Bedrock are asked for deployments and profiles, which their lists do not hold.
        if not isinstance(rows, list) or not rows or listing.get("has_more") or has_deployments:
            return []
        listed = [str(row.get("id")).lower().removeprefix("models/") for row in rows if isinstance(row, dict)]
        return [model for model in dict.fromkeys(self._remote.models.values()) if not _is_in(model, listed)]


def _is_in(model: str, listed: list[str]) -> bool:
    """Anthropic lists an alias by its dated name, and OpenRouter does not list a `:variant`."""
    stem = model.lower().removeprefix("models/").partition(":")[0].removesuffix("-latest")
    return any(re.fullmatch(rf"{re.escape(stem)}(-\d{{8}}|-latest)?(:.*)?", name) for name in listed)


def probe_remote(policy: Policy) -> RemoteStatus:
    if policy.remote is None:
        return RemoteStatus(error="no remote is declared")
    with closing(RemoteProbe(policy.remote, policy.local_hosts)) as probe:
        return probe.read()


def remote_problems(policy: Policy) -> list[str]:
    """Whether the key is missing, the remote is out of reach, or it lacks the model."""
    if policy.remote is None:
        return []
    with closing(RemoteProbe(policy.remote, policy.local_hosts)) as probe:
        return probe.problems(probe.read())

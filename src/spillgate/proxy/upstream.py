"""Sending a request down one lane, under that lane's model name and key."""

import json
import urllib.request
from typing import Literal

import aiohttp
import msgspec
from yarl import URL

from spillgate.lanes.http import key_from, system_tls
from spillgate.lanes.local_probe import ollama_name
from spillgate.lanes.status import LocalStatus
from spillgate.policy.hosts import host_of, is_cloud_model, is_local
from spillgate.policy.model import LOCAL_KEY_VARIABLE, REMOTE_KEY_VARIABLE, Policy
from spillgate.proxy.contents import Contents, tool_family
from spillgate.proxy.incoming import Incoming
from spillgate.proxy.refusal import Refusal

CONNECT_TIMEOUT_S = 5
# A request that waits for a local slot gets no byte until it has one.
SILENCE_TIMEOUT_S = {"local": 3600, "remote": 600}
_KEY_VARIABLES = {"local": LOCAL_KEY_VARIABLE, "remote": REMOTE_KEY_VARIABLE}
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Upstream:
    def __init__(self, lane: Literal["local", "remote"], url: str, model: str | None, policy: Policy) -> None:
        self.lane = lane
        self._base = URL(url.rstrip("/"))
        self._origin = URL(url.rstrip("/").removesuffix("/v1"))
        self._model = model
        self._has_replied = False
        self._key = key_from(_KEY_VARIABLES[lane])
        host = host_of(url) or ""
        is_direct = is_local(host, policy.local_hosts) or urllib.request.proxy_bypass(host)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,
                ssl=system_tls() if self._base.scheme == "https" else True,
                # Each idle connection would hold one of llama-server's few threads.
                force_close=lane == "local",
            ),
            timeout=aiohttp.ClientTimeout(connect=CONNECT_TIMEOUT_S, sock_read=SILENCE_TIMEOUT_S[lane]),
            proxy=None if is_direct else urllib.request.getproxies().get(self._base.scheme),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def send(self, request: Incoming, contents: Contents) -> aiohttp.ClientResponse:
        may_reuse = self.lane == "remote" and self._has_replied
        try:
            reply = await self._request(request, contents)
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
            # A server may close a kept connection just as it is used again; llama-server does after a stream.
            if not may_reuse:
                raise
            reply = await self._request(request, contents)
        self._has_replied = True
        return reply

    async def _request(self, request: Incoming, contents: Contents) -> aiohttp.ClientResponse:
        is_v1 = request.path.startswith("/v1/")
        path = request.path.removeprefix("/v1").lstrip("/") if is_v1 else request.path.lstrip("/")
        url = (self._base if is_v1 else self._origin) / path
        return await self._session.request(
            request.method,
            URL(f"{url}?{request.query}", encoded=True) if request.query else url,
            headers=self._headers(request, contents),
            data=self._body(request, contents) or None,
            allow_redirects=False,
        )

    def models(self, request: Incoming, contents: Contents) -> list[str]:
        """The names that this lane would be asked for."""
        return list((contents.models | self._renamed(request, contents)).values())

    async def close(self) -> None:
        await self._session.close()

    def _renamed(self, request: Incoming, contents: Contents) -> dict[str, str]:
        # Not for embeddings: another model's vectors would be wrong, and nothing would say so.
        renames = contents.is_object and request.endpoint.dialect
        return {"model": self._model} if self._model and renames else {}

    def _body(self, request: Incoming, contents: Contents) -> bytes:
        renamed = self._renamed(request, contents)
        if renamed.items() <= contents.models.items():
            return request.body
        try:
            return msgspec.json.encode(_FIELDS.decode(request.body) | renamed)
        except msgspec.DecodeError:
            # It refuses half of a surrogate pair, which an agent leaves when it cuts a text short.
            return json.dumps(json.loads(request.body) | renamed).encode()

    def _headers(self, request: Incoming, contents: Contents) -> dict[str, str]:
        headers = {**request.headers, "accept-encoding": "identity"}
        if contents.is_object:
            headers["content-type"] = "application/json"
        if self._key:
            headers["authorization"] = f"Bearer {self._key}"
            if request.endpoint.dialect == "messages" or "anthropic-version" in headers:
                headers["x-api-key"] = self._key
        return headers


def refuse_hidden_cloud(request: Incoming, contents: Contents, models: list[str], local: LocalStatus) -> None:
    """A loopback Ollama hands some requests on to another host."""
    if any(is_cloud_model(name) or ollama_name(name) in local.remote_models for name in models):
        raise Refusal(403, "the local runtime would forward this model to another host; name a local model")
    tools = {*map(tool_family, contents.hosted_tools), request.path.rpartition("/")[2]}
    if local.runtime == "ollama" and tools & {"web_search", "web_fetch"}:
        raise Refusal(403, "Ollama would run this web search on its own servers; turn the tool off")

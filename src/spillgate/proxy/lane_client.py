"""Sending a request down one lane, and again in another form if the lane's error shows which."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Literal

import aiohttp
from yarl import URL

from spillgate.lanes.http import proxy_for, system_tls
from spillgate.lanes.remote_apis import ANTHROPIC_VERSION
from spillgate.policy.model import Local, Policy, Remote
from spillgate.providers import API_PATHS, Api
from spillgate.proxy.contents import Contents
from spillgate.proxy.incoming import Incoming
from spillgate.proxy.lane_errors import LaneError, LaneFault
from spillgate.proxy.lane_reply import TRANSPORT_ERRORS, LaneFailed, LaneReply
from spillgate.proxy.no_lane import NotInItsApi
from spillgate.proxy.outgoing.body import (
    Outgoing,
    Receiver,
    fitted,
    output_tokens_of,
    passes_as_it_is,
    renamed,
)
from spillgate.proxy.outgoing.form import Correction, RequestForm, Sent, correction

CONNECT_TIMEOUT_S = 5
_MOST_CORRECTIONS = 6
_MOST_FORMS = 64
_NO_SUCH_PATH = (404, 405, 501)
# Translation into Chat mends these: an item that llama.cpp's or Ollama's Responses API lacks, and a second
# system message, which the chat templates of Qwen, Gemma and Mistral refuse.
_NEEDS_CHAT = re.compile(
    r"(?i)cannot determine type of 'item'|unknown input item type|system message must be at the beginning"
    r"|roles must alternate|unexpected (message role|role ')"
)
# A shorter key is a placeholder such as "ollama", and an answer may well hold that word.
_SHORTEST_KEY_IN_ERRORS, _SHORTEST_KEY = 8, 16


class LaneClient(ABC):
    lane: Literal["local", "remote"]
    silence_timeout_s: int

    def __init__(self, url: str, declared: Local | Remote, key: str | None, policy: Policy) -> None:
        self._declared = declared
        self._key = key
        self._key_spellings = _spellings(key or "")
        self._learnt: dict[tuple[Api, str | None], RequestForm] = {}
        self._has_replied = False
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,
                ssl=system_tls() if URL(url).scheme == "https" else True,
                # Each idle connection would hold one of llama-server's few threads.
                force_close=self.lane == "local",
            ),
            timeout=aiohttp.ClientTimeout(connect=CONNECT_TIMEOUT_S, sock_read=self.silence_timeout_s),
            proxy=proxy_for(url, policy.local_hosts),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    @abstractmethod
    def apis(self, model: str | None) -> tuple[Api, ...] | None:
        """None if nothing is known of them."""

    @abstractmethod
    def _url(self, path: str, api: Api | None) -> URL: ...

    @abstractmethod
    def _key_header(self, key: str, form: RequestForm | None) -> dict[str, str]: ...

    @abstractmethod
    def _receiver(self, model: str | None, form: RequestForm) -> Receiver: ...

    def note_issued(self, values: Collection[str]) -> None:  # noqa: B027
        """For a lane that keeps its own record of the reasoning that it made."""

    def _first_form(self, api: Api) -> RequestForm:
        return RequestForm(api)

    def model_for(self, request: Incoming, contents: Contents) -> str | None:
        """The name that this lane is asked for. Embeddings keep theirs: another model's would be wrong."""
        asked = contents.models.get("model")
        is_renamed = contents.is_object and request.endpoint.api
        return (self._declared.model_for(asked or "") if is_renamed else None) or asked

    def masked(self, data: bytes, is_error: bool) -> bytes:
        is_masked = len(self._key or "") >= (_SHORTEST_KEY_IN_ERRORS if is_error else _SHORTEST_KEY)
        return self._key_spellings.sub(b"[key]", data) if is_masked else data

    @asynccontextmanager
    async def reply_to(
        self, request: Incoming, contents: Contents, start_timeout_s: float | None = None
    ) -> AsyncIterator[LaneReply]:
        """Raises `LaneFailed` unless a reply, which may be an error, has begun in that time."""
        try:
            async with asyncio.timeout(start_timeout_s):
                reply = await self._corrected_reply(request, contents)
        except TRANSPORT_ERRORS as error:
            raise LaneFailed(
                LaneFault("time-out" if isinstance(error, TimeoutError) else "no reply")
            ) from None
        async with reply.response:
            yield reply

    async def close(self) -> None:
        await self._session.close()

    def _form(self, api: Api, model: str | None) -> RequestForm:
        apis, learnt = self.apis(model), self._learnt.get((api, model))
        if learnt and (apis is None or learnt.api in apis):
            return learnt
        return self._first_form(api if apis is None or api in apis else apis[0])

    async def _corrected_reply(self, request: Incoming, contents: Contents) -> LaneReply:
        api, model = request.endpoint.api, self.model_for(request, contents)
        if api is None or not contents.is_object:
            return await self._reply(request, contents, None, Outgoing(request.body))
        form = self._form(api, model)
        no_such_path = NotInItsApi(404, f"the {self.lane} lane has no such path")
        if not request.endpoint.translates:
            if form.api != api:
                raise no_such_path
            form = RequestForm(api, takes_bearer_only=form.takes_bearer_only)
        is_lasting = request.endpoint.translates
        lasting = first = form
        for _ in range(_MOST_CORRECTIONS):
            outgoing = await self._outgoing(api, request, contents, self._receiver(model, form))
            reply = await self._reply(request, contents, form, outgoing)
            corrected = reply.error and self._correction(request, contents, form, outgoing, reply.error)
            if not corrected:
                break
            reply.response.close()
            form, is_lasting = corrected.form, is_lasting and corrected.lasts
            lasting = form if is_lasting else lasting
        if reply.error and reply.error.status in _NO_SUCH_PATH and request.endpoint.counts_tokens:
            raise no_such_path
        if reply.error is None and lasting != first:
            if len(self._learnt) >= _MOST_FORMS:
                self._learnt.clear()
            self._learnt[api, model] = lasting
        return reply

    async def _outgoing(
        self, api: Api, request: Incoming, contents: Contents, receiver: Receiver
    ) -> Outgoing:
        if passes_as_it_is(api, request.body, contents, receiver):
            return Outgoing(renamed(request.body, contents, receiver.model))
        if receiver.form.api != api and contents.state:
            raise NotInItsApi(
                400, f"this request refers to stored state, and the {self.lane} lane's API keeps none"
            )
        try:
            return await asyncio.to_thread(fitted, api, request.body, contents, receiver)
        except Exception:
            raise NotInItsApi(400, f"this request cannot be put into the {receiver.form.api} API") from None

    def _correction(
        self, request: Incoming, contents: Contents, form: RequestForm, outgoing: Outgoing, error: LaneError
    ) -> Correction | None:
        model = self.model_for(request, contents)
        apis = self.apis(model)
        lacks_api = error.status in _NO_SUCH_PATH and apis is None and "model" not in error.words.lower()
        if lacks_api or _NEEDS_CHAT.search(error.message):
            # Chat is the one API that every server has.
            has_chat = form.api != "chat" and "chat" in (apis or ("chat",))
            can_move = has_chat and request.endpoint.translates and not contents.state
            return Correction(form._replace(api="chat")) if can_move else None
        if error.fault() is not None:
            return None
        fields = outgoing.fields or contents.fields
        is_clients_choice = outgoing.translation is None and model == contents.models.get("model")
        parameters = frozenset(() if is_clients_choice else fields)
        return correction(form, Sent(output_tokens_of(fields), parameters), error)

    async def _reply(
        self, request: Incoming, contents: Contents, form: RequestForm | None, outgoing: Outgoing
    ) -> LaneReply:
        may_reuse = self.lane == "remote" and self._has_replied
        try:
            response = await self._send(request, contents, form, outgoing)
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
            # A server may close a kept connection just as it is used again; llama-server does after a stream.
            if not may_reuse:
                raise
            response = await self._send(request, contents, form, outgoing)
        self._has_replied = True
        reply = LaneReply(response, outgoing)
        try:
            await reply.begin(request.endpoint, contents.streams)
        except BaseException:
            response.close()
            raise
        return reply

    async def _send(
        self, request: Incoming, contents: Contents, form: RequestForm | None, outgoing: Outgoing
    ) -> aiohttp.ClientResponse:
        path, query, headers = request.path, request.query, dict(request.headers)
        if form and outgoing.translation:
            path, query = f"/v1{API_PATHS[form.api]}", ""
            headers = {name: value for name, value in headers.items() if name == "user-agent"}
            headers |= ANTHROPIC_VERSION if form.api == "messages" else {}
        headers["accept-encoding"] = "identity"
        if contents.is_object:
            headers["content-type"] = "application/json"
        if self._key:
            headers |= self._key_header(self._key, form)
        url = self._url(path, form.api if form else None)
        return await self._session.request(
            request.method,
            URL(f"{url}?{query}", encoded=True) if query else url,
            headers=headers,
            data=outgoing.body or None,
            allow_redirects=False,
        )


def _spellings(key: str) -> re.Pattern[bytes]:
    """Any sign in it may be escaped, as in JSON or a URL. .NET does so to `+`, and Gson to `=`."""
    parts = (
        char if char.isalnum() else rf"(?:\\?{re.escape(char)}|(?i:(?:\\u00|%){ord(char):02x}))"
        for char in key
    )
    return re.compile("".join(parts).encode(errors="ignore"))

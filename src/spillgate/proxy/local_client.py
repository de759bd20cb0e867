"""The local lane, as the router calls it."""

from collections.abc import Callable, Collection

from yarl import URL

from spillgate.lanes.http import key_from
from spillgate.lanes.remote_apis import bearer
from spillgate.lanes.status import LocalStatus, ollama_name
from spillgate.policy.hosts import is_cloud_model
from spillgate.policy.model import LOCAL_KEY_VARIABLE, Policy
from spillgate.providers import Api
from spillgate.proxy.contents import Contents, tool_family
from spillgate.proxy.incoming import Incoming
from spillgate.proxy.lane_client import LaneClient
from spillgate.proxy.outgoing.body import Receiver
from spillgate.proxy.outgoing.form import RequestForm
from spillgate.proxy.outgoing.reasoning import ReasoningKey
from spillgate.proxy.refusal import Refusal
from spillgate.proxy.screening import Screener

_MOST_ISSUED = 20_000
# These take any output limit, and stop when the context is full.
_STOP_AT_CONTEXT = ("llama.cpp", "ollama")


class LocalClient(LaneClient):
    lane = "local"
    # A request that waits for a slot gets no byte until it has one.
    silence_timeout_s = 3600

    def __init__(
        self, url: str, policy: Policy, screener: Screener, status: Callable[[], LocalStatus]
    ) -> None:
        super().__init__(url, policy.local, key_from(LOCAL_KEY_VARIABLE), policy)
        self._base = url.rstrip("/")
        self._screener = screener
        self._status = status
        self._issued: dict[int, None] = {}

    def apis(self, model: str | None) -> tuple[Api, ...] | None:
        return self._declared.apis or (("chat",) if self._status().runtime == "tgi" else None)

    def note_issued(self, values: Collection[str]) -> None:
        """Kept in memory only: after a restart, the runtime does without its earlier sealed reasoning."""
        self._issued |= dict.fromkeys(map(hash, values))
        if len(self._issued) > _MOST_ISSUED:
            self._issued = dict.fromkeys(list(self._issued)[_MOST_ISSUED // 2 :])

    def require_it_stays_here(self, request: Incoming, contents: Contents) -> None:
        """A loopback Ollama hands some requests on to another host."""
        status = self._status()
        models = contents.models | {"model": self.model_for(request, contents) or ""}
        if any(is_cloud_model(name) or ollama_name(name) in status.remote_models for name in models.values()):
            raise Refusal(
                403, "the local runtime would forward this model to another host; name a local model"
            )
        tools = {*map(tool_family, contents.hosted_tools), request.path.rpartition("/")[2]}
        if status.runtime == "ollama" and tools & {"web_search", "web_fetch"}:
            raise Refusal(403, "Ollama would run this web search on its own servers; turn the tool off")

    def _url(self, path: str, api: Api | None) -> URL:
        if path.startswith("/v1/"):
            return URL(self._base) / path.removeprefix("/v1").lstrip("/")
        return URL(self._base.removesuffix("/v1")) / path.lstrip("/")

    def _key_header(self, key: str, form: RequestForm | None) -> dict[str, str]:
        # vLLM and SGLang take no other header, in any API.
        return bearer(key)

    def _receiver(self, model: str | None, form: RequestForm) -> Receiver:
        status = self._status()
        context = None if status.runtime in _STOP_AT_CONTEXT else status.context_tokens
        return Receiver(model, form, self._own_reasoning, shared_context=context)

    def _own_reasoning(self, keys: Collection[ReasoningKey]) -> set[ReasoningKey]:
        own = {key for key in keys if hash(key.value) in self._issued}
        readable = {key for key in keys if not key.is_sealed} - own
        remote = self._screener.issued_by_remote({key.value for key in readable}) if readable else set()
        return own | {key for key in readable if key.value not in remote}

"""The remote lane, as the router calls it."""

from collections.abc import AsyncIterator, Collection, Hashable
from contextlib import asynccontextmanager

from yarl import URL

from spillgate.lanes.http import key_from
from spillgate.lanes.remote_apis import RemoteApis, bearer
from spillgate.policy.model import REMOTE_KEY_VARIABLE, Policy, Remote
from spillgate.providers import Api
from spillgate.proxy.back_off import BackOff
from spillgate.proxy.contents import Contents
from spillgate.proxy.incoming import Incoming
from spillgate.proxy.lane_client import LaneClient
from spillgate.proxy.lane_errors import LaneError, LaneFault
from spillgate.proxy.lane_reply import LaneFailed, LaneReply
from spillgate.proxy.outgoing.body import Outgoing, Receiver
from spillgate.proxy.outgoing.form import Correction, RequestForm
from spillgate.proxy.outgoing.reasoning import ReasoningKey
from spillgate.proxy.screening import Screener

FIRST_EVENT_TIMEOUT_S = 60


class RemoteClient(LaneClient):
    lane = "remote"
    silence_timeout_s = 600

    def __init__(self, remote: Remote, policy: Policy, screener: Screener) -> None:
        super().__init__(remote.url, remote, key_from(REMOTE_KEY_VARIABLE), policy)
        self._apis = RemoteApis(remote)
        self._first_api = self._apis.spoken(remote.main_model)[0]
        self._is_capped = remote.daily_tokens is not None
        self._screener = screener
        self._back_off = BackOff()

    def pause(self, request: Incoming, contents: Contents) -> LaneFault | None:
        """Why the remote is being left alone for such a request, if it is."""
        return self._back_off.pause(self._limited(request, contents))

    @asynccontextmanager
    async def answer_to(
        self, request: Incoming, contents: Contents, has_stand_in: bool
    ) -> AsyncIterator[LaneReply]:
        """An answer, or an error about the request. Whatever else comes is a `LaneFailed`."""
        limited, timeout_s = self._limited(request, contents), self.silence_timeout_s
        if contents.streams:
            # With no other lane, a model that thinks long before its first event gets longer on each retry.
            tries = 0 if has_stand_in else self._back_off.failures(limited)
            timeout_s = min(FIRST_EVENT_TIMEOUT_S * 2**tries, timeout_s)
        try:
            async with self.reply_to(request, contents, timeout_s) as reply:
                if fault := _fault_of(reply, request, contents):
                    raise LaneFailed(fault)
                yield reply
        except LaneFailed as failure:
            self._back_off.failed(limited, failure.fault)
            raise
        if reply.late_error and (fault := reply.late_error.fault()):
            self._back_off.failed(limited, fault)
        elif reply.error is None:
            self._back_off.succeeded(limited)

    def apis(self, model: str | None) -> tuple[Api, ...] | None:
        return self._apis.spoken(model) if self._apis.are_known else None

    def _limited(self, request: Incoming, contents: Contents) -> Hashable:
        """Vendors limit each model apart, and may lack one of several. Counting tokens has its own limit."""
        return self.model_for(request, contents), request.endpoint.queues

    def _url(self, path: str, api: Api | None) -> URL:
        return URL(self._apis.base_url(api or self._first_api)) / path.removeprefix("/v1").lstrip("/")

    def _key_header(self, key: str, form: RequestForm | None) -> dict[str, str]:
        if form and form.takes_bearer_only:
            return bearer(key)
        return self._apis.key_header(form.api if form else self._first_api, key)

    def _first_form(self, api: Api) -> RequestForm:
        return RequestForm(api, frozenset(self._apis.provider.needs if self._apis.provider else ()))

    def _receiver(self, model: str | None, form: RequestForm) -> Receiver:
        return Receiver(model, form, self._own_reasoning, is_vendor=True, must_report_usage=self._is_capped)

    def _correction(
        self, request: Incoming, contents: Contents, form: RequestForm, outgoing: Outgoing, error: LaneError
    ) -> Correction | None:
        # A remote vLLM or SGLang takes only a bearer token, even for Messages.
        is_guess = self._key and self._apis.provider is None and not form.takes_bearer_only
        if error.status == 401 and form.api == "messages" and is_guess:
            return Correction(form._replace(takes_bearer_only=True))
        return super()._correction(request, contents, form, outgoing, error)

    def _own_reasoning(self, keys: Collection[ReasoningKey]) -> set[ReasoningKey]:
        """A sealed value cannot be classified, so it leaves only if the remote itself issued it."""
        issued = self._screener.issued_by_remote({key.value for key in keys})
        return {key for key in keys if key.value in issued}


def _fault_of(reply: LaneReply, request: Incoming, contents: Contents) -> LaneFault | None:
    """None if the client is to get this reply."""
    error = reply.error
    # What is missing is then the stored state, or an optional path.
    if error is None or (error.status == 404 and (contents.state or not request.endpoint.translates)):
        return None
    if reply.response.ok and not error.is_too_long:
        return error.fault() or LaneFault("an error in place of an answer")
    return error.fault()

"""What a lane's error means. Vendors share no codes, so most of this goes by their wording."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from spillgate.proxy.json_objects import Json, as_object, decode, objects_in

_REQUEST_AT_FAULT = (400, 413, 422)
_WORDS_READ = 1000
# llama.cpp, vLLM, SGLang, TGI, LM Studio and Ollama, then OpenAI, Anthropic, Bedrock and Gemini.
_TOO_LONG = re.compile(
    r"(?i)exceed\w* (the )?(available |model's )?context|exceed_context|context.length.exceeded"
    r"|maximum (context|model|input) length\D{0,6}\d|longer than the (model's )?context"
    r"|`inputs` (tokens \+|must have less)|context (length of only|overflow)|greater than the context length"
    r"|(prompt|input) is too long|input token count.* exceeds|exceeds the (model's )?maximum context"
)
_ERROR_TYPES = {
    400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
    404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
}  # fmt: skip


class LaneFault(NamedTuple):
    """Something wrong with the remote, and not with the request."""

    cause: str
    """A fixed phrase, fit for the client, the terminal and the ledger."""
    lasts: bool = False
    """Whether it takes a person to put it right."""
    retry_after_s: float | None = None


# With each fault's statuses and its wording. Anthropic reports no credit with 400, and Groq a rate
# limit with 413. Gemini rejects a key with 400, and DeepSeek and OpenRouter a model.
_FAULTS = (
    (
        LaneFault("no credit", True), (402,),
        r"credit balance|insufficient[_ ](quota|balance|credit|funds)|billing_|usage limits",
    ),
    (LaneFault("a rate limit"), (429,), r"rate.?limit|too many requests|resource.exhausted|throttl|quota"),
    (LaneFault("it refuses the key", True), (401, 403), r"api.key.(not valid|expired)|invalid.api.key"),
    (
        LaneFault("it has no such model or path", True), (404,),
        r"model.not.(found|exist)|not a valid model|(invalid|unknown) model|model.decommissioned"
        r"|model identifier is invalid",
    ),
    (LaneFault("it is overloaded"), (529,), r"overloaded"),
)  # fmt: skip


class LaneError(NamedTuple):
    """An error status, or an error inside a reply that began with 200."""

    status: int
    message: str
    words: str
    """Its type, code, parameter and the start of its message."""
    retry_after_s: float | None = None

    @classmethod
    def of_reply(cls, status: int, body: bytes, headers: Mapping[str, str]) -> "LaneError":
        data = decode(body)
        # Gemini wraps its error in a list.
        fields = next(iter(objects_in(data)), as_object(data)) or {"message": body.decode(errors="replace")}
        return cls.of_event(fields)._replace(status=status, retry_after_s=_retry_after_s(headers))

    @classmethod
    def of_event(cls, data: Json) -> "LaneError":
        error = data.get("error") or as_object(data.get("response")).get("error") or data
        fields = error if isinstance(error, dict) else {"message": error}
        message = str(fields.get("message") or fields.get("detail") or "")
        labels = [str(fields[name]) for name in ("type", "code", "status", "param") if fields.get(name)]
        code = fields.get("code")
        is_invalid = any(label.startswith(("invalid_", "context_length")) for label in labels)
        status = code if type(code) is int and 400 <= code < 600 else 400 if is_invalid else 500
        return cls(status, message, " ".join([*labels, message[:_WORDS_READ]]))

    @property
    def is_too_long(self) -> bool:
        return _TOO_LONG.search(self.words) is not None

    def fault(self) -> LaneFault | None:
        """None if the request is at fault."""
        by_words = (fault for fault, _, wording in _FAULTS if re.search(wording, self.words, re.IGNORECASE))
        by_status = (fault for fault, statuses, _ in _FAULTS if self.status in statuses)
        if fault := next(by_words, None) or next(by_status, None):
            return fault._replace(
                cause=f"status {self.status}, {fault.cause}", retry_after_s=self.retry_after_s
            )
        if self.status in _REQUEST_AT_FAULT or self.is_too_long:
            return None
        return LaneFault(f"status {self.status}", retry_after_s=self.retry_after_s)

    def for_any_client(self) -> Json:
        """Claude Code shortens its history on Anthropic's words for too long, and Codex on OpenAI's code."""
        kind = _ERROR_TYPES.get(self.status, "api_error" if self.status >= 500 else "invalid_request_error")
        if self.is_too_long:
            message = f"prompt is too long: {self.message.removeprefix('prompt is too long: ')}"
            return {"type": "invalid_request_error", "message": message, "code": "context_length_exceeded"}
        return {"type": kind, "message": self.message or f"status {self.status}", "code": kind}


def _retry_after_s(headers: Mapping[str, str]) -> float | None:
    """OpenAI and Azure also send `retry-after-ms`."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,12}(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) / per_second
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0)
    return None

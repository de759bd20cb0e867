"""The router's own error replies, in one shape that OpenAI and Anthropic clients both read."""

import json

from aiohttp import web

_TYPES = {403: "permission_error", 404: "not_found_error", 413: "request_too_large"}


class Refusal(Exception):
    """The message goes to the client, the terminal and the ledger, so it quotes no text of the request."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @classmethod
    def of(cls, error: Exception) -> "Refusal":
        """The message of an unforeseen error may quote the request."""
        return error if isinstance(error, Refusal) else cls(500, f"internal error ({type(error).__name__})")

    def response(self) -> web.Response:
        kind = "api_error" if self.status >= 500 else _TYPES.get(self.status, "invalid_request_error")
        retry = {"Retry-After": "2"} if self.status in (502, 503) else {"x-should-retry": "false"}
        return web.json_response(text=error_body(kind, str(self)), status=self.status, headers=retry)


def error_body(kind: str, message: str) -> str:
    error = {"type": kind, "message": f"spillgate: {message}", "code": kind}
    return json.dumps({"type": "error", "error": error})

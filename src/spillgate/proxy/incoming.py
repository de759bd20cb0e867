"""Taking a request in: who may call, and which of its parts may travel on."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from aiohttp import web

from spillgate.policy.hosts import host_of, is_loopback
from spillgate.proxy.endpoints import Endpoint, endpoint_of
from spillgate.proxy.refusal import Refusal

MAX_BODY_BYTES = 32_000_000
_ENCODINGS = ("identity", "gzip", "deflate", "zstd")
# /api/ is Ollama's own API.
_TARGET = re.compile(r"(?:/(?!v1/)(?P<surface>[^/]+))?(?P<path>/(?:v1|api)/.*)")
# Named one by one, because a client's credential can be in a header of any name.
_PASSED_HEADERS = re.compile(r"accept|content-type|user-agent|openai-beta|anthropic-.*")
# A child session and its parent count as one conversation, since each reads what the other wrote.
_CONVERSATION_HEADERS = (
    "x-claude-code-session-id", "session-id", "session_id", "thread-id", "conversation_id", "x-session-id",
    "x-session-affinity", "x-parent-session-id", "x-codex-parent-thread-id",
)  # fmt: skip


class Incoming(NamedTuple):
    """A lane is sent nothing but the method, path, query, headers and body that are here."""

    surface: str | None
    endpoint: Endpoint
    method: str
    path: str
    query: str
    headers: Mapping[str, str]
    body: bytes
    conversation_ids: tuple[str, ...]


def require_local_caller(request: web.BaseRequest) -> None:
    """A web page can post to loopback, and after DNS rebinding it can read the replies too."""
    host = request.headers.get("Host", "")
    if "@" in host or not is_loopback(host_of(host) or "") or not request.raw_path.startswith("/"):
        raise Refusal(403, "the Host is not this machine")
    from_elsewhere = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if from_elsewhere or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise Refusal(403, "web pages may not call the router")


async def receive(request: web.BaseRequest) -> Incoming:
    if request.headers.get("Upgrade", "").lower() == "websocket":
        # With any other status, Codex tries again for seconds before it posts.
        raise Refusal(426, "WebSockets are not served; use POST")
    target = _TARGET.fullmatch(request.path)
    if target is None:
        raise Refusal(404, "the router serves /v1/... and /SURFACE/v1/...")
    headers = {
        name: ", ".join(request.headers.getall(name))
        for name in map(str.lower, request.headers)
        if _PASSED_HEADERS.fullmatch(name)
    }
    return Incoming(
        surface=target["surface"],
        endpoint=endpoint_of(request.method, target["path"]),
        method=request.method,
        path=target["path"],
        query=request.rel_url.raw_query_string,
        headers=headers,
        body=await _body(request),
        conversation_ids=tuple(filter(None, map(request.headers.get, _CONVERSATION_HEADERS))),
    )


async def _body(request: web.BaseRequest) -> bytes:
    """Decompressed, so that what is scanned is what is sent."""
    if request.headers.get("Content-Encoding", "identity").lower() not in _ENCODINGS:
        raise Refusal(415, "a body may be compressed with gzip, deflate or zstd only")
    too_large = Refusal(413, f"the body is larger than the limit of {MAX_BODY_BYTES:,} bytes")
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    try:
        return await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (web.RequestPayloadError, ConnectionError):
        raise Refusal(400, "the body is cut short or cannot be decompressed") from None

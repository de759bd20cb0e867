"""One small HTTP request that is bounded in time and size, and follows no redirect."""

import json
import os
import socket
import ssl
import threading
import urllib.request
from collections.abc import Iterable, Mapping
from functools import cache
from http.client import HTTPException
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from spillgate.policy.hosts import host_of, is_local

_MAX_REPLY_BYTES = 8_000_000


class ProbeFailed(Exception):
    """The message is the cause alone, and never quotes what the server said."""


class ProbeTimedOut(ProbeFailed):
    def __init__(self) -> None:
        super().__init__("time-out")


class Reply(NamedTuple):
    status: int
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def json(self, kind: type = dict) -> Any:
        """The body of a successful reply if it is JSON of that kind, else an empty one."""
        try:
            value = json.loads(self.body) if self.ok else None
        except (ValueError, RecursionError):
            value = None
        return value if isinstance(value, kind) else kind()


def key_from(variable: str) -> str | None:
    return os.environ.get(variable, "").strip() or None


@cache
def system_tls() -> ssl.SSLContext:
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def fetch(
    url: str,
    local_hosts: Iterable[str],
    timeout_s: float,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
) -> Reply:
    """GET, or POST when there is a body. Only traffic for other than local hosts uses a proxy."""
    opener = urllib.request.OpenerDirector()
    opener.addheaders = [("User-Agent", "spillgate")]
    opener.add_handler(urllib.request.HTTPHandler())
    if url.lower().startswith("https:"):
        opener.add_handler(urllib.request.HTTPSHandler(context=system_tls()))
    if not is_local(host_of(url), local_hosts):
        opener.add_handler(urllib.request.ProxyHandler())
    results: SimpleQueue[Reply | ProbeFailed] = SimpleQueue()

    def send() -> None:
        try:
            request = urllib.request.Request(url, body, dict(headers or {}))
            with opener.open(request, timeout=timeout_s) as response:
                results.put(Reply(response.status, response.read(_MAX_REPLY_BYTES)))
        except Exception as error:
            results.put(_failure(error))

    # Socket time-outs bound neither a name look-up nor a reply that trickles in.
    threading.Thread(target=send, daemon=True).start()
    try:
        result = results.get(timeout=timeout_s)
    except Empty:
        raise ProbeTimedOut from None
    if isinstance(result, ProbeFailed):
        raise result
    return result


def _failure(error: Exception) -> ProbeFailed:
    cause = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(cause, TimeoutError):
        return ProbeTimedOut()
    causes = (
        (socket.gaierror, "DNS: the name did not resolve"),
        (ssl.SSLCertVerificationError, "TLS: the certificate is not trusted"),
        (ssl.SSLError, "TLS: the handshake failed"),
        (ConnectionRefusedError, "connection refused"),
        (OSError, "the connection failed"),
        (HTTPException, "the reply is not HTTP"),
    )
    known = (words for kind, words in causes if isinstance(cause, kind))
    return ProbeFailed(next(known, "the URL or the key holds characters that HTTP does not allow"))

"""Small HTTP requests that are bounded in time and size, and follow no redirect."""

import json
import os
import socket
import ssl
import threading
from base64 import b64encode
from collections.abc import Iterable, Mapping
from contextlib import closing
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit, urlunsplit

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


def proxy_for(url: str, local_hosts: Iterable[str]) -> str | None:
    """By the proxy variables. Traffic for a local host never uses one."""
    host = host_of(url) or ""
    if is_local(host, local_hosts):
        return None
    from urllib.request import getproxies, proxy_bypass

    proxy = None if proxy_bypass(host) else getproxies().get(urlsplit(url).scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


class Connections:
    """One request at a time. The connection to each origin is kept for as long as its server keeps it."""

    def __init__(self, local_hosts: Iterable[str]) -> None:
        self._local_hosts = local_hosts
        self._kept: dict[str, HTTPConnection] = {}

    def fetch(
        self, url: str, timeout_s: float, headers: Mapping[str, str] | None = None, body: bytes | None = None
    ) -> Reply:
        """GET, or POST when there is a body."""
        origin = urlsplit(url).netloc
        kept = self._kept.pop(origin, None)
        results: SimpleQueue[tuple[Reply, HTTPConnection] | ProbeFailed] = SimpleQueue()

        def send() -> None:
            try:
                results.put(self._send(kept, url, timeout_s, headers or {}, body))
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
        reply, self._kept[origin] = result
        return reply

    def close(self) -> None:
        for kept in list(self._kept.values()):
            kept.close()

    def _send(
        self,
        kept: HTTPConnection | None,
        url: str,
        timeout_s: float,
        headers: Mapping[str, str],
        body: bytes | None,
    ) -> tuple[Reply, HTTPConnection]:
        parts, proxy = urlsplit(url), proxy_for(url, self._local_hosts)
        connection = kept if kept and kept.sock else _connect(parts, proxy, timeout_s)
        if connection.sock:
            connection.sock.settimeout(timeout_s)
        target, sent = urlunsplit(("", "", parts.path or "/", parts.query, "")), {"User-Agent": "spillgate"}
        if proxy and parts.scheme == "http":
            target, sent = url, sent | _proxy_login(proxy)
        try:
            connection.request("GET" if body is None else "POST", target, body, {**sent, **headers})
            response = connection.getresponse()
            reply = Reply(response.status, response.read(_MAX_REPLY_BYTES))
        except Exception as error:
            connection.close()
            # A server may close a kept connection at any time.
            if kept and not isinstance(error, TimeoutError):
                return self._send(None, url, timeout_s, headers, body)
            raise
        if not response.isclosed():
            connection.close()
        return reply, connection


def fetch(
    url: str,
    local_hosts: Iterable[str],
    timeout_s: float,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
) -> Reply:
    """One request on a connection of its own."""
    with closing(Connections(local_hosts)) as connections:
        return connections.fetch(url, timeout_s, headers, body)


def _connect(url: SplitResult, proxy: str | None, timeout_s: float) -> HTTPConnection:
    address = (urlsplit(proxy) if proxy else url).netloc.rpartition("@")[2]
    if url.scheme != "https":
        return HTTPConnection(address, timeout=timeout_s)
    connection = HTTPSConnection(address, timeout=timeout_s, context=system_tls())
    if proxy:
        connection.set_tunnel(url.netloc, headers=_proxy_login(proxy))
    return connection


def _proxy_login(proxy: str) -> dict[str, str]:
    login = unquote(urlsplit(proxy).netloc.rpartition("@")[0])
    return {"Proxy-Authorization": f"Basic {b64encode(login.encode()).decode()}"} if login else {}


def _failure(error: Exception) -> ProbeFailed:
    if isinstance(error, TimeoutError):
        return ProbeTimedOut()
    causes = (
        (socket.gaierror, "DNS: the name did not resolve"),
        (ssl.SSLCertVerificationError, "TLS: the certificate is not trusted"),
        (ssl.SSLError, "TLS: the handshake failed"),
        (ConnectionRefusedError, "connection refused"),
        (OSError, "the connection failed"),
        (HTTPException, "the reply is not HTTP"),
    )
    known = (words for kind, words in causes if isinstance(error, kind))
    return ProbeFailed(next(known, "the URL or the key holds characters that HTTP does not allow"))

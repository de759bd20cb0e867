"""Certificates and proxies, for probes and for requests alike."""

import ssl
import sys

import pytest
import trustme
from router.rig import chat
from support import PUBLIC

ROUTE = ("route", "--surface", "nightly", "--prompt", PUBLIC)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system's store is not a file")
def test_a_remote_is_used_only_if_the_system_trusts_its_certificate(site, stub, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.crt")
    remote = stub({"*": (200, {"choices": []})}, tls)
    site.policy(remote={"url": f"{remote.url}/v1"})

    assert site.repo.json(*ROUTE)["probe_error"] == "TLS: the certificate is not trusted"
    assert site.serve().ask(chat()).headers["x-spillgate-lane"] == "local"
    assert remote.requests == []

    trusted = {"SSL_CERT_FILE": str(tmp_path / "ca.crt")}
    assert site.repo.json(*ROUTE, env=trusted)["lane"] == "remote"
    assert site.serve(env=trusted).ask(chat()).headers["x-spillgate-lane"] == "remote"
    assert "/v1/chat/completions" in remote.paths()


def test_the_local_lane_never_goes_through_a_proxy(site, stub):
    proxy = stub({"*": (200, {})})
    env = dict.fromkeys(("HTTP_PROXY", "http_proxy", "ALL_PROXY"), proxy.url)
    assert site.serve("--local-only", env=env).ask(chat()).status == 200
    assert (len(site.local.seen), proxy.requests) == (1, [])

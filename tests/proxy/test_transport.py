"""Certificates and proxies, for probes and for requests alike."""

import ssl
import sys

import pytest
import trustme
from rig import chat
from support import PUBLIC, token, wait_until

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


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system's store is not a file")
def test_the_remote_is_reached_through_the_proxy(site, stub, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("llm.invalid").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.crt")
    remote, proxy, tunnels = stub({"*": (200, {"choices": []})}), stub({}), []

    class Tunnel(proxy.RequestHandlerClass):
        """It answers for the remote itself, so no name is looked up."""

        def do_CONNECT(self):
            tunnels.append(self.path)
            self.send_response(200)
            self.end_headers()
            with tls.wrap_socket(self.connection.dup(), server_side=True) as inside:
                remote.finish_request(inside, self.client_address)

    proxy.RequestHandlerClass = Tunnel
    site.policy(remote={"url": "https://llm.invalid/v1"})
    router = site.serve(env={"https_proxy": proxy.url, "SSL_CERT_FILE": str(tmp_path / "ca.crt")})
    assert [router.ask(chat(text)).lane for text in (PUBLIC, token())] == ["remote", "local"]
    assert set(tunnels) == {"llm.invalid:443"} and remote.paths().count("/v1/chat/completions") == 1


def test_the_runtimes_probes_share_a_connection(site, stub):
    runtime, ports = stub({"/v1/models": (200, {"data": []})}), []

    class KeptOpen(runtime.RequestHandlerClass):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            ports.append(self.client_address[1])
            self.answer()

    runtime.RequestHandlerClass = KeptOpen
    site.repo.policy(local={"url": f"{runtime.url}/v1", "runtime": "openai"})
    site.serve()
    wait_until(lambda: len(ports) >= 2, 60)
    assert len(set(ports)) == 1

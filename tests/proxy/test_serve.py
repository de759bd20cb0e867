"""Starting, guarding and stopping the router, and what each lane is sent."""

import gzip
import json
import plistlib
import re
import signal
import subprocess
import sys
import urllib.request

import pytest
from rig import CHAT, chat
from support import PROJECT, free_port, token, wait_until

from spillgate import Gate, Job
from spillgate.policy.model import LOCAL_KEY_VARIABLE, REMOTE_KEY_VARIABLE
from spillgate.proxy.incoming import MAX_BODY_BYTES
from spillgate.proxy.settings import Settings

KEYS = {LOCAL_KEY_VARIABLE: token(1), REMOTE_KEY_VARIABLE: token(2)}


def test_each_lane_gets_its_own_model_and_key_and_the_rest_untouched(site):
    site.policy(local={"model": "near"}, remote={"model": "far"})
    router = site.serve(env=KEYS)
    credentials = dict.fromkeys(
        ("Authorization", "x-api-key", "api-key", "Cookie", "X-Custom"), "clients-own"
    )
    headers = credentials | {"anthropic-beta": "a,b", "anthropic-version": "2026-10-21"}
    body = b'{"model":"asked","novel":{"n":1.50,"text":"\\ud83d\\ude00 caf\\u00e9"},"system":"%s"}'
    router.ask(body % b"hello", "/v1/messages?beta=true", headers)
    router.ask(body % token().encode(), "/v1/messages?beta=true", headers)

    expected = (site.remote, "far", token(2), "hello"), (site.local, "near", token(1), token())
    for lane, model, key, system in expected:
        (seen,) = lane.seen
        assert seen.body == body.replace(b"asked", model.encode()) % system.encode()
        assert seen.path == "/v1/messages?beta=true"
        assert (seen.headers["anthropic-beta"], seen.headers["anthropic-version"]) == ("a,b", "2026-10-21")
        one_header = (None, key) if lane is site.remote else (f"Bearer {key}", None)
        assert (seen.headers["Authorization"], seen.headers["x-api-key"]) == one_header
        assert "clients-own" not in str(seen.headers)

    cut_short = chat(f"{token()} \ud83d")
    router.ask(cut_short)
    assert json.loads(site.local.seen[-1].body) == cut_short | {"model": "near"}

    router.ask({"model": "embedder", "input": "hello"}, "/v1/embeddings")
    assert json.loads(site.local.seen[-1].body)["model"] == "embedder"


def test_a_reply_keeps_its_status_body_and_headers_but_opens_no_door(site):
    extra = {"request-id": "r1", "Access-Control-Allow-Origin": "*", "x-spillgate-lane": "local"}
    site.remote.script = lambda reply: reply.whole({"error": "too long"}, 400, extra)
    router = site.serve()
    reply = router.ask(chat())
    assert (reply.status, json.loads(reply.body), reply.headers["request-id"]) == (
        400,
        {"error": "too long"},
        "r1",
    )
    assert reply.headers.get_all("x-spillgate-lane") == ["remote"]
    assert "Access-Control-Allow-Origin" not in reply.headers

    (outcome,) = router.outcomes(1)
    assert outcome["id"] == router.records()[0]["id"] == reply.headers["x-spillgate-id"]
    assert (outcome["event"], outcome["lane"], outcome["status"]) == ("request", "remote", 400)
    assert 0 < outcome["first_byte_ms"] <= outcome["total_ms"]
    wait_until(lambda: f"sidebar chat (queue_exceeds_wait_budget) [{outcome['id']}]" in router.output())


def test_bad_requests_reach_no_lane(site):
    router = site.serve()
    huge = gzip.compress(b" " * (MAX_BODY_BYTES + 1), 1)
    cases = [
        (403, chat(), CHAT, {"Origin": "https://example.com"}),
        (403, chat(), CHAT, {"Origin": "null"}),
        (403, chat(), CHAT, {"Host": "localhost.example.com"}),
        (403, None, "/status", {"Host": "example.com"}),
        (403, None, "/v1/models", {"Sec-Fetch-Site": "cross-site"}),
        (404, chat(), f"/missing{CHAT}", {}),
        (404, chat(), "/chat", {}),
        (426, None, "/v1/responses", {"Upgrade": "websocket", "Connection": "Upgrade"}),
        (415, chat(), CHAT, {"Content-Encoding": "compress"}),
        (400, b"not gzip", CHAT, {"Content-Encoding": "gzip"}),
        (413, b"{}", CHAT, {"Content-Length": str(MAX_BODY_BYTES + 1)}),
        (413, huge, CHAT, {"Content-Encoding": "gzip"}),
    ]
    assert [router.ask(*request).status for _, *request in cases] == [status for status, *_ in cases]
    assert not site.local.seen and not site.remote.seen
    assert router.ask(chat(), headers={"Host": "localhost:1"}).status == 200


def test_it_offloads_only_on_the_policys_own_router_url(site):
    url = f"http://127.0.0.1:{free_port()}"
    site.policy(router_url=url)
    router = site.serve(embedded=False)
    assert (router.url, router.ask(chat()).lane, router.depth()) == (url, "remote", 5)

    second = site.repo.run("serve")
    assert second.returncode == 2 and f"cannot listen on {url}" in second.stderr


def test_without_a_router_url_only_an_embedded_router_offloads(site):
    policy = Gate.load(site.repo.root).policy
    assert Settings(Job("sidebar")).standing_hold(policy) == "no-router-url"
    assert Settings(Job("sidebar"), port=0).standing_hold(policy) is None


@pytest.mark.parametrize(
    ("paths", "options", "reason"),
    [(["docs/**"], (), "unknown_stays_local"), (["**"], ("--local-only",), "pinned_local")],
)
def test_a_router_that_cannot_offload_never_calls_the_remote(site, paths, options, reason):
    site.policy(remote={"paths": paths})
    assert site.serve(*options).ask(chat()).ruling == ("local", reason)
    assert not site.remote.seen and not site.remote.probed


def test_with_no_local_runtime_what_must_stay_is_refused(site):
    router = site.serve("--no-local", "--surface", "nightly")
    assert router.ask(chat()).ruling == ("remote", "local_cold")
    assert b"far" in router.ask(None, "/v1/models").body
    assert b"only a batch surface" in router.ask(chat(), f"/sidebar{CHAT}").body
    refused = router.ask(chat(token()))
    assert (refused.status, *refused.ruling) == (403, "refuse", "secret_stays_local")
    assert not site.local.seen and not site.local.probed and len(site.remote.seen) == 1


def test_the_models_are_the_local_runtimes_even_when_it_is_busy(site):
    assert b"near" in site.serve().ask(None, "/v1/models").body


def test_a_failed_local_probe_is_a_retryable_refusal_until_it_recovers(site):
    status = site.local.probes.pop("/status")
    router = site.serve()
    reply = router.ask(chat())
    assert (reply.status, *reply.ruling) == (503, "refuse", "local_probe_failed")
    assert reply.headers["Retry-After"] and not site.remote.seen
    site.local.probes["/status"] = status
    wait_until(lambda: router.ask(chat()).status == 200)


def test_after_the_policy_changes_nothing_offloads(site):
    router = site.serve()
    site.policy(wait_budget_ms=1)
    reply = router.ask(chat())
    assert (reply.lane, router.rules(reply)) == ("local", {"policy-changed"})
    wait_until(lambda: "the policy file has changed" in router.output())


def test_what_cannot_be_recorded_does_not_offload(site):
    (site.repo.root / ".spillgate/ledger.jsonl").mkdir(parents=True)
    router = site.serve()
    assert router.ask(chat()).ruling == ("local", "unknown_stays_local")
    wait_until(lambda: "cannot write .spillgate/ledger.jsonl" in router.output())


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"secret_glob": []}, (), "secret_glob"),
        ({}, ("--surface", "nigthly"), 'Did you mean "nightly"'),
        ({"surfaces": {"job": {"class": "offline"}}}, (), "--surface"),
        ({"router_url": "http://127.0.0.1:1", "local": {"url": "http://127.0.0.1:1/v1"}}, (), "own address"),
    ],
)
def test_it_does_not_start_on_a_mistake(site, changes, options, message):
    site.policy(**changes)
    done = site.repo.run("serve", *options)
    assert done.returncode == 2 and message in done.stderr


def test_on_shutdown_a_request_in_flight_may_finish(site):
    site.remote.hold()
    router = site.serve("--format", "json")
    connection = router.begin(chat())
    wait_until(lambda: site.remote.seen)
    router.process.terminate()
    wait_until(lambda: not router.ready_file.exists())
    site.remote.released.set()
    assert connection.getresponse().status == 200
    assert router.process.wait(60) == 0
    assert json.loads(router.output().splitlines()[-1])["outcome"]["status"] == 200


def test_on_shutdown_a_request_that_never_ends_is_cut_and_recorded(site):
    site.remote.hold()
    router = site.serve()
    connection = router.begin(chat())
    wait_until(lambda: site.remote.seen)
    router.process.terminate()
    with pytest.raises(ConnectionError):
        connection.getresponse()
    assert router.process.wait(60) == 0
    assert router.outcomes(1)[0]["status"] == 499 and "Traceback" not in router.output()


@pytest.mark.parametrize("args", [["serve"], ["run", "--surface", "nightly", "--", "x"], ["queue", "drain"]])
def test_without_aiohttp_one_line_says_what_to_install(site, args):
    script = "import sys; sys.modules['aiohttp'] = None; from spillgate.cli import main; main()"

    def start(*words):
        command = [sys.executable, "-c", script, *words]
        return subprocess.run(command, cwd=site.repo.root, capture_output=True, text=True)

    done = start(*args)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "spillgate[router]" in done.stderr
    assert "Example" in start(args[0], "--help").stdout


def test_sighup_loads_a_changed_policy_and_drops_no_request(site):
    site.remote.hold()
    router = site.serve()
    under_way = router.begin(chat())
    wait_until(lambda: site.remote.seen)
    site.remote.script = lambda reply: reply.whole({})
    site.policy(wait_budget_ms="soon")
    router.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "the policy was not loaded" in router.output())
    assert router.ask(chat()).lane == "local"
    site.policy(remote={"model": "far"})
    router.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "loaded the policy again" in router.output())
    assert router.ask(chat()).lane == "remote" and site.remote.seen[-1].fields["model"] == "far"
    site.remote.released.set()
    assert under_way.getresponse().status == 200
    assert len(router.outcomes(3)) == 3


def test_it_says_at_once_what_is_wrong_with_the_remote(site):
    site.policy(remote={"model": "faar"})
    assert 'does not list the model "faar"' in site.serve().output()
    site.remote.probe_status = 401
    assert f"needs a key; set {REMOTE_KEY_VARIABLE}" in site.serve().output()


def test_one_router_serves_every_worktree(site):
    site.policy(router_url=f"http://127.0.0.1:{free_port()}")
    site.repo.commit()
    site.repo.git("worktree", "add", "-q", "../other")
    site.serve(embedded=False)
    assert "serves every worktree" in site.repo.run("serve", cwd="../other").stderr


def test_head_is_answered_by_the_router_itself(site):
    router = site.serve()
    for path in ("/", "/nightly", "/api/hello"):
        assert urllib.request.urlopen(urllib.request.Request(router.url + path, method="HEAD")).status == 200
    assert not site.local.seen and not router.records()


def test_the_manuals_launchd_file_starts_serve_with_the_key(tmp_path):
    (text,) = re.findall(r"(?s)```xml\n(.*?)```", (PROJECT / "docs/router.md").read_text(encoding="utf-8"))
    for folder in ("project", ".config", ".local/bin"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / ".config/spillgate.env").write_text(f"{REMOTE_KEY_VARIABLE}=given\n")
    (program := tmp_path / ".local/bin/spillgate").write_text(
        f'#!/bin/sh\necho "$1 ${REMOTE_KEY_VARIABLE} $PWD"'
    )
    program.chmod(0o755)
    command = plistlib.loads(text.encode())["ProgramArguments"]
    printed = subprocess.check_output(command, env={"HOME": str(tmp_path)}, text=True)
    assert printed == f"serve given {tmp_path}/project\n"

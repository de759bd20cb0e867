"""Counting tokens, and the daily cap on the remote's."""

import time

from rig import MESSAGES, chat
from support import PUBLIC

from spillgate.repo.git import Repo
from spillgate.state.spending import Spending

TEXT = {"choices": [{"delta": {"content": "word " * 80}, "finish_reason": "stop"}]}
USAGE = {"choices": [], "usage": {"prompt_tokens": 500, "completion_tokens": 100}}


def spent(site):
    return Spending(Repo.find(site.repo.root)).today()


def test_the_cap_outlives_a_restart_and_git_clean_and_holds_for_route(site):
    site.policy(remote={"daily_tokens": 1000})
    site.repo.commit()
    site.local.script = site.remote.script = lambda reply: reply.whole(USAGE)
    router = site.serve()
    reasons = [router.ask(chat()).ruling for _ in range(3)]
    assert reasons == [("remote", "queue_exceeds_wait_budget")] * 2 + [("local", "budget_spent")]
    assert {(each["input_tokens"], each["output_tokens"]) for each in router.outcomes(3)} == {(500, 100)}
    router.stop()
    site.repo.git("clean", "-xdf")
    assert site.serve().ask(chat()).ruling == ("local", "budget_spent") and spent(site) == 1200
    assert site.repo.json("route", "--surface", "nightly", "--prompt", PUBLIC)["reason"] == "budget_spent"


def test_under_a_cap_a_stream_is_asked_for_its_usage_and_the_client_sees_no_difference(site):
    site.policy(remote={"daily_tokens": 10**6})
    site.remote.script = lambda reply: reply.events(
        TEXT, *[USAGE] * ("stream_options" in reply.seen.fields), "[DONE]"
    )
    router = site.serve()
    assert router.ask(chat(stream=True)).events == [TEXT] and spent(site) == 600
    assert router.ask(chat(stream=True, stream_options={"include_usage": True})).events == [TEXT, USAGE]


def test_cached_input_counts_and_a_reply_without_usage_counts_by_its_size(site):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 900, "output_tokens": 1}
    site.remote.script = lambda reply: reply.events(
        {"type": "message_start", "message": {"usage": usage}},
        {"type": "message_delta", "usage": {"input_tokens": None, "output_tokens": 95}},
        {"type": "message_stop"},
    )
    router = site.serve()
    router.ask(chat(stream=True), MESSAGES)
    assert spent(site) == 1000
    site.remote.script = lambda reply: reply.events(TEXT, "[DONE]")
    router.ask(chat("word " * 800, stream=True))
    assert 2100 <= spent(site) < 2150


def test_a_new_day_starts_at_nought_and_a_damaged_count_is_unknown(repo, monkeypatch):
    spending = Spending(Repo.find(repo.root))
    spending.add(7)
    (file,) = (repo.root / ".git/spillgate").glob("tokens-*")
    file.write_text("seven")
    assert spending.today() is None
    tomorrow = time.gmtime(time.time() + 86_400)
    monkeypatch.setattr(time, "gmtime", lambda _: tomorrow)
    assert spending.today() == 0 and not file.exists()

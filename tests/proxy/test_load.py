"""Counting the local queue between probes."""

import itertools
import threading
import time

from rig import SURFACES, chat
from support import PUBLIC, free_port, token, wait_until

from spillgate.proxy import monitor
from spillgate.proxy.monitor import Poller


def test_a_burst_of_five_is_split_by_the_routers_own_count(site):
    site.local.probes["/status"] = {"queue_depth": 0}
    site.local.hold()
    router = site.serve()
    burst = [router.begin(chat()) for _ in range(5)]
    wait_until(lambda: len(site.local.seen) + len(site.remote.seen) == 5)
    assert (len(site.local.seen), router.depth()) == (3, 3)
    site.local.released.set()
    assert [connection.getresponse().status for connection in burst] == [200] * 5
    wait_until(lambda: router.depth() == 0)


def test_route_learns_ollamas_queue_depth_from_the_router(site):
    site.local.probes = {"/api/version": {"version": "1"}, "/api/ps": {"models": [{"name": "asked"}]}}
    site.local.hold()
    router_url = f"http://127.0.0.1:{free_port()}"
    site.repo.policy(surfaces=SURFACES, local={"url": f"{site.local.url}/v1"}, router_url=router_url)
    router = site.serve(embedded=False)
    waiting = [router.begin(chat()) for _ in range(2)]
    wait_until(lambda: len(site.local.seen) == len(waiting))
    wait_until(
        lambda: site.repo.json("route", "--surface", "nightly", "--prompt", PUBLIC)["queue_depth"] == 2
    )


def test_llama_server_is_sent_one_more_than_its_slots_and_is_not_woken(site):
    site.local.probes = {"/health": {}, "/props": {"total_slots": 2, "is_sleeping": True}}
    site.local.hold()
    site.repo.policy(local={"url": f"{site.local.url}/v1"})
    router = site.serve()
    burst = [router.begin(chat(token())) for _ in range(8)]
    wait_until(lambda: router.depth() == 8 and len(site.local.seen) >= 3)
    assert len(site.local.seen) == 3
    site.local.released.set()
    assert [connection.getresponse().status for connection in burst] == [200] * 8
    assert set(site.local.probed) == {"/health", "/props"}


def test_a_reading_that_is_long_overdue_is_a_failed_one(monkeypatch):
    poller = Poller(lambda: "fine", pause_s=600, failed="failed")
    assert poller.current() == "fine"
    later = time.time() + 600 + monitor.OVERDUE_S
    monkeypatch.setattr(time, "time", lambda: later)
    monkeypatch.setattr(monitor, "OVERDUE_S", 0.01)
    assert poller.current() == "failed"
    poller.stop()


def test_a_poller_measures_only_while_it_is_needed():
    counts, needed = itertools.count(1), threading.Event()
    poller = Poller(lambda: next(counts), pause_s=0.01, failed=0, is_needed=needed.is_set)
    assert poller.current() == 1
    time.sleep(0.3)
    assert poller.last == 1
    needed.set()
    poller.current()
    wait_until(lambda: poller.last > 5)
    poller.stop()

"""Pause, resume and the three ways to shut a pool down."""

import pytest

from harness import HOLD, WAIT, iso, now_ms, outcomes

pytestmark = pytest.mark.threads


@pytest.fixture
def busy(api, listen):
    """The receiver of the pool `mine`, which has one run in flight and one queued."""
    receiver = listen(HOLD)
    api.make_pool("mine", "fixed", size=1)
    for name in ("running", "queued"):
        api.submit(id=name, http=receiver.url, pool="mine", timeout="1h")
    api.submit(id="later", in_="1h", http=receiver.url, pool="mine")
    receiver.await_held(1)
    api.await_stats("mine", running=1, queued=1)
    return receiver


def shut_down(api, mode, **query):
    return api.post("/v1/pools/mine/shutdown", {"mode": mode}, **query)


def states(api):
    return {run["job"]: run["state"] for run in api.runs(pool="mine")}


def test_a_paused_pool_takes_work_and_starts_none_even_after_a_restart(server, busy):
    api = server.api
    assert api.post("/v1/pools/mine/pause")["state"] == "paused"
    api.submit(id="new", http=busy.url, pool="mine")
    busy.open()
    api.await_job("running", "succeeded")
    server.crash_and_restart()
    api.fence()
    assert states(api) == {"running": "succeeded", "queued": "queued", "new": "queued"}
    assert api.post("/v1/pools/mine/resume")["state"] == "open"
    api.await_stats("mine", succeeded=3)


@pytest.mark.parametrize("mode, running, queued", [
    ("drain", "succeeded", "succeeded"), ("finish", "succeeded", "queued"),
])
def test_a_gentle_shutdown_is_closing_until_its_work_is_done(api, busy, background, mode, running,
                                                             queued):
    assert shut_down(api, mode)["state"] == "closing"
    waiting = background(shut_down, api, mode, wait=WAIT)
    api.refused(409, "POST", "/v1/jobs", {"http": busy.url, "pool": "mine"})
    api.fence()
    assert not waiting.done()
    busy.open()
    assert waiting.result()["state"] == "closed"
    api.fence()
    assert states(api) == {"running": running, "queued": queued}


def test_now_interrupts_what_runs_and_cancels_the_queue(api, busy):
    assert shut_down(api, "now", wait=WAIT)["state"] == "closed"
    busy.await_held(0)
    assert states(api) == {"running": "cancelled", "queued": "cancelled"}
    assert (outcomes(api.runs("running")[0]), outcomes(api.runs("queued")[0])) == (
        ["cancelled"], [])
    assert api.job("later")["state"] == "active"


@pytest.mark.parametrize("mode", ["drain", "finish", "now"])
def test_after_a_shutdown_submissions_are_refused_and_stored_jobs_wait(server, receiver, mode):
    api = server.api
    api.make_pool("mine", "fixed", size=1)
    api.submit(id="stored", http=receiver.url, pool="mine", paused=True)
    assert shut_down(api, mode, wait=WAIT)["state"] == "closed"
    api.post("/v1/jobs/stored/resume")
    server.crash_and_restart()

    job = {"http": receiver.url, "pool": "mine"}
    for path, body in (("/v1/jobs", job), ("/v1/jobs", {**job, "in": "1h"}), ("/v1/batch", [job]),
                       ("/v1/jobs/stored/run", None)):
        assert "resume" in api.refused(409, "POST", path, body).text
    api.fence()
    assert (api.pool("mine")["state"], api.job_ids(), receiver.requests) == (
        "closed", ["stored"], [])

    api.post("/v1/pools/mine/resume")
    api.await_job("stored", "succeeded")
    assert api.run_once(**job)["state"] == "succeeded"


def test_a_series_does_not_keep_a_drain_going(api, receiver):
    api.make_pool("mine", "fixed", size=1)
    api.submit(id="series", every="10ms", http=receiver.url, pool="mine")
    receiver.await_requests(2)
    assert shut_down(api, "drain", wait=WAIT)["state"] == "closed"
    delivered = len(receiver.requests)
    api.fence()
    assert len(receiver.requests) == delivered
    resumed_ms = now_ms()
    api.post("/v1/pools/mine/resume")
    api.await_runs("series", 1, state="succeeded", since=iso(resumed_ms))


def test_a_drain_goes_on_after_a_crash(server, busy):
    shut_down(server.api, "drain")
    busy.script(200)
    server.crash_and_restart()
    server.api.await_stats("mine", succeeded=2)
    assert server.api.pool("mine")["state"] == "closed"


def test_what_finish_left_queued_runs_on_resume(api, busy):
    shut_down(api, "finish")
    busy.open()
    api.await_job("running", "succeeded")
    api.post("/v1/pools/mine/resume")
    api.await_job("queued", "succeeded")


def test_now_takes_back_a_lease(api):
    api.make_pool("mine", "external")
    api.submit(id="a", task=1, pool="mine")
    lease = api.await_lease("mine")
    assert shut_down(api, "now", wait=WAIT)["state"] == "closed"
    api.refused(409, "POST", f"/v1/leases/{lease['lease']}/complete", {})


def test_an_unknown_mode_lists_the_real_ones(api):
    reply = api.refused(422, "POST", "/v1/pools/single/shutdown", {"mode": "gently"})
    assert all(mode in reply.text for mode in ("drain", "finish", "now"))
    assert api.pool("single")["state"] == "open"

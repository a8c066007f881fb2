"""A step's `in`, `stop_on` and `always`."""

import pytest

from harness import DAY, HOUR, ending, outcomes
from harness.clock import START, advance, at, history

pytestmark = pytest.mark.both_stores

TRUE, FALSE = {"command": "true"}, {"command": "false"}
NAP = [TRUE, {"in": "3d", **TRUE}]


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START).start()


def run_of(api, steps, wait="0s", **job):
    api.submit(id="a", steps=steps, **job)
    advance(api, wait)
    return api.runs("a")[0]


def steps_run(run):
    return [attempt["step"] for attempt in run["attempts"]]


def test_a_sleeping_run_counts_for_overlap_but_not_for_lateness_capacity_or_drains(api, receiver):
    api.put("/v1/alerts/late", {"on": ["late", "slow"], "slow_after": "1h", "http": receiver.url})
    api.patch("/v1/pools/commands", {"queue_capacity": 1})
    run = run_of(api, NAP, "2d", every="1d", at=START, expires="1h")
    assert (run["state"], run["step"], run["waiting_until"]) == ("waiting", 2, at(3 * DAY))
    assert at(3 * DAY) in api.why("a")
    assert history(api, "a") == [(0, "waiting"), (DAY, "overlap x2")]
    assert api.run_once(command="true")["state"] == "succeeded"
    assert api.post("/v1/pools/commands/shutdown", wait="30s")["state"] == "closed"
    advance(api, "1d30m")
    assert api.stats("commands")["oldest_queued_ms"] == HOUR // 2
    api.post("/v1/pools/commands/resume")
    advance(api, "0s")
    assert (api.runs("a")[0]["state"], receiver.requests) == ("succeeded", [])


def test_queued_runs_wait_for_the_one_that_sleeps(server, api):
    api.submit(id="a", manual=True, overlap="queue_all", steps=NAP)
    for _ in range(2):
        api.post("/v1/jobs/a/run")
    advance(api, "1d")
    server.crash_and_restart(test_clock=at(DAY))
    advance(api, "0s")
    assert [run["state"] for run in api.runs("a")] == ["waiting", "queued"]
    advance(api, "5d")
    assert [run["finished_at"] for run in api.runs("a")] == [at(3 * DAY), at(6 * DAY)]


def test_a_delay_on_the_first_step_is_no_lateness(api):
    assert run_of(api, [{"in": "1h", **TRUE}])["waiting_until"] == at(HOUR)
    advance(api, "1h")
    assert (api.runs("a")[0]["late_ms"], api.job("a")["state"]) == (0, "succeeded")


def test_a_pause_holds_it_and_a_retry_after_a_cancel_sleeps_out_the_rest(api):
    run = run_of(api, NAP, "1d")
    api.post(f"/v1/runs/{run['id']}/cancel")
    assert api.job("a")["state"] == "cancelled"
    api.put_job("a", manual=True, steps=NAP)
    assert api.post(f"/v1/runs/{run['id']}/retry")["waiting_until"] == at(3 * DAY)
    api.post("/v1/jobs/a/pause")
    advance(api, "3d")
    assert steps_run(api.runs("a")[0]) == [1]
    api.post("/v1/jobs/a/resume")
    advance(api, "0s")
    assert steps_run(api.runs("a")[0]) == [1, 2]


@pytest.mark.parametrize("end", ["cancel", "purge", "replace"])
def test_it_can_be_ended_while_it_sleeps(server, api, end):
    run = run_of(api, NAP, every="1d", at=START, times=2, overlap="replace")
    if end != "replace":
        api.delete("/v1/jobs/a", purge=str(end == "purge").lower())
    advance(api, "10d")
    found = api.request("GET", f"/v1/runs/{run['id']}")
    assert found.status == 404 or (found.json["state"], steps_run(found.json)) == ("cancelled", [1])
    assert api.get("/v1/status")["runs"]["waiting"] == 0


def test_clean_up_leaves_a_run_that_sleeps_for_longer_than_keep(api):
    assert run_of(api, NAP, "3d", keep="1h")["state"] == "succeeded"


def test_a_step_back_of_the_clock_lengthens_no_delay(server, api):
    advance(api, "100d")
    run_of(api, NAP)
    server.restart(test_clock=at(DAY))
    advance(api, "0s")
    assert api.runs("a")[0]["waiting_until"] == at(4 * DAY)


@pytest.mark.parametrize("status", [204, 404])
def test_a_status_in_stop_on_ends_the_run_as_succeeded(api, listen, status):
    receiver = listen(status)
    run = run_of(api, [{"http": receiver.url, "stop_on": [204, 404]}, FALSE])
    assert (ending(run), outcomes(run)) == (("succeeded", None), ["succeeded"])


@pytest.mark.parametrize("first, end", [
    ({"command": "echo x; exit 3", "stop_on": [3]}, ("succeeded", None)),
    ({"command": "echo x; exit 4", "stop_on": [3]}, ("failed", "exit_code")),
    ({"command": ["no-such-program"]}, ("failed", "launch")),
    ({"command": "sleep 9", "timeout": "50ms"}, ("failed", "timeout")),
    ({"command": "head -c 17M /dev/zero"}, ("failed", "too_large")),
    ({**FALSE, "retry": {"attempts": 2, "backoff": "2h"}}, ("failed", "expired"))])
def test_always_runs_after_any_failure_or_a_stop_and_is_handed_nothing(api, first, end):
    run = run_of(api, [first, {"command": "cat"}, {"command": "wc -c", "always": True}, TRUE],
                 expires="1h")
    assert (ending(run), steps_run(run), api.output(run)) == (end, [1, 3], "0\n")


def test_the_first_failure_stays_and_a_retry_starts_there(server, api, listen):
    work, tidy = listen(400, 200), listen(410, 200)
    run = run_of(api, [TRUE, {"http": work.url}, {"http": tidy.url, "always": True, "in": "1h"}])
    assert (run["state"], run["reason"]) == ("waiting", None)
    server.crash_and_restart()
    advance(api, "1h")
    run = api.run(run["id"])
    assert (run["step"], run["error"]) == (2, "the receiver answered 400")
    api.post(f"/v1/runs/{run['id']}/retry")
    advance(api, "1h")
    assert (api.job("a")["state"], steps_run(api.run(run["id"]))) == ("succeeded", [1, 2, 3, 2, 3])
    assert [len({request.headers["webhook-id"] for request in each.requests})
            for each in (work, tidy)] == [1, 2]


@pytest.mark.parametrize("interrupt", ["true", "false"])
def test_nothing_runs_after_a_cancel(api, gate, interrupt):
    api.submit(id="a", steps=[{"command": f"{gate.hold}; false"}, {"always": True, **TRUE}])
    gate.await_pids(1)
    api.delete("/v1/jobs/a", interrupt=interrupt)
    gate.open()
    advance(api, "1h")
    assert steps_run(api.runs("a")[0]) == [1]


@pytest.mark.parametrize("step, pointer", [
    ({"task": 1, "stop_on": [1]}, "stop_on"), ({**TRUE, "stop_on": [256]}, "stop_on/0"),
    ({**TRUE, "each": True, "stop_on": [1]}, "stop_on"), ({**TRUE, "each": 5}, "each"),
    ({**TRUE, "each": {"concurrency": 0}}, "each/concurrency"), ({**TRUE, "in": "soon"}, "in"),
    ({"http": {"url": "http://a", "json": 1}, "each": True}, "each")])
def test_a_faulty_rule_is_named(shared_api, step, pointer):
    reply = shared_api.refused(422, "POST", "/v1/jobs", {"steps": [step]})
    assert reply.pointers == [f"/steps/0/{pointer}"]

"""Webhooks that finish later."""

import pytest

from harness import HOLD, HOUR, RESET, Answer, ending, eventually, outcomes
from harness.clock import START, advance, at
from harness.events import Events

pytestmark = pytest.mark.both_stores


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START, log_level="debug").start()


def start(api, receiver, **job):
    api.submit(id="a", http={"url": receiver.url, "async": True}, **job)
    return eventually(lambda: receiver.requests)[0].headers["duewheel-lease"]


def call(api, lease, verb, **body):
    return api.request("POST", f"/v1/leases/{lease}/{verb}", body, headers={"Authorization": None})


def test_a_202_keeps_the_attempt_open_on_no_worker_and_through_a_restart(server, api, listen):
    receiver = listen(202)
    lease = start(api, receiver)
    advance(api, "23h")
    (run,) = api.runs("a")
    assert (run["state"], run["waiting_until"]) == ("running", at(24 * HOUR))
    assert api.stats("http")["running"] == 0 and "taken it on" in api.why("a")
    server.crash_and_restart(test_clock=at(23 * HOUR))
    call(api, lease, "complete", output={"rows": 3}).expect(200)
    run = api.await_run("a", "succeeded")
    assert (outcomes(run), api.output(run), len(receiver.requests)) == (
        ["succeeded"], '{"rows":3}', 1)
    call(api, lease, "fail").expect(409)


def test_another_success_finishes_it_at_once(api, receiver):
    lease = start(api, receiver)
    api.await_run("a", "succeeded")
    call(api, lease, "complete").expect(409)


@pytest.mark.parametrize("end, reason", [("timeout", "timeout"), ("fail", "reported")])
@pytest.mark.parametrize("job, count", [({}, 1), ({"retry": {"attempts": 2}}, 2)])
def test_work_that_was_taken_on_is_repeated_only_if_the_job_asks(
        api, listen, end, reason, job, count):
    receiver = listen(202)
    lease = start(api, receiver, **job)
    for _ in range(count):
        advance(api, "0s")
        if end == "fail":
            call(api, lease, "fail", error="no", output="log").expect(200)
            call(api, lease, "fail").expect(409)
        advance(api, "24h1m" if end == "timeout" else "1m")
    (run,) = api.runs("a")
    assert ending(run) == ("failed", reason) and outcomes(run) == [reason] * count
    assert [request.headers["duewheel-lease"] for request in receiver.requests] == [lease] * count
    assert api.output(run) == ("log" if end == "fail" else "")


@pytest.mark.parametrize("wait", ["0s", "1m"], ids=["before the retry", "after it"])
def test_the_lease_outlasts_a_lost_202(api, listen, wait):
    receiver = listen(RESET, 202)
    lease = start(api, receiver)
    advance(api, wait)
    call(api, lease, "complete").expect(200)
    advance(api, "1h")
    assert outcomes(api.runs("a")[0]) == ["network", "succeeded"]
    assert len(receiver.requests) == (1 if wait == "0s" else 2)


@pytest.mark.parametrize("reply", [202, 200, 500])
def test_a_result_may_come_before_the_reply(api, listen, gate, reply):
    receiver = listen(HOLD)
    api.submit(id="a", steps=[{"http": {"url": receiver.url, "async": True}},
                              {"command": f"cat; {gate.hold}"}])
    receiver.await_held(1)
    call(api, receiver.requests[0].headers["duewheel-lease"], "complete", output="42").expect(200)
    gate.await_pids(1)
    receiver.release(reply)
    gate.open()
    advance(api, "1h")
    (run,) = api.runs("a")
    assert (outcomes(run), api.output(run)) == (["succeeded"] * 2, "42")


def test_an_extension_sets_a_nearer_end_and_adds_output(api, listen):
    receiver = listen(HOLD)
    lease = start(api, receiver)
    assert call(api, lease, "extend", ttl="1h", output="one\n").json["expires_at"] == at(HOUR)
    receiver.release(RESET)
    advance(api, "30m")
    call(api, lease, "extend", output="two\n").expect(200)
    assert api.output(api.runs("a")[0]) == "one\ntwo\n"
    advance(api, "59m")
    assert api.runs("a")[0]["state"] == "running"
    advance(api, "1m")
    (run,) = api.runs("a")
    assert (outcomes(run), api.output(run)) == (["timeout"], "one\ntwo\n")


def test_only_the_secret_opens_it_and_nothing_shows_that(server, api, listen):
    receiver = listen(lambda request: Answer(500, request.headers["duewheel-lease"].encode()), 202)
    with Events(api) as events:
        lease = start(api, receiver)
        advance(api, "1m")
        (run,) = api.runs("a")
        guessed = run["id"].replace("run_", "lse_") + "-2"
        call(api, guessed, "complete").expect(401)
        api.refused(409, "POST", f"/v1/leases/{guessed}/complete")
        call(api, lease[:-1] + ("1" if lease[-1] == "0" else "0"), "complete").expect(409)
        call(api, lease, "release").expect(401)
        call(api, lease, "extend", output=lease).expect(200)
        shown = [api.output(run), api.runs("a"), api.job("a"), api.why("a"), api.pool("http")]
        call(api, lease, "fail", error=f"at {lease}", output=lease).expect(200)
        shown += [api.runs("a"), api.output(run), api.output(run, attempt=1), server.stderr,
                  api.items("/v1/audit"), vars(events)]
    assert len(lease) == 44 and lease[-32:] not in str(shown) and "***" in api.output(run)


def test_a_cancel_ends_the_lease_and_a_retry_gets_another(api, listen):
    receiver = listen(202)
    lease = start(api, receiver, every="1d", at=START)
    advance(api, "0s")
    run = api.post(f"/v1/runs/{api.runs('a')[0]['id']}/cancel")
    assert run["state"] == "cancelled"
    api.post(f"/v1/runs/{run['id']}/retry")
    advance(api, "0s")
    call(api, lease, "complete").expect(409)
    first, second = (request.headers for request in receiver.requests)
    assert first["webhook-id"] != second["webhook-id"]
    call(api, second["duewheel-lease"], "complete").expect(200)


def test_a_token_with_two_roles_both_submits_and_works(server, api):
    both = api.with_token(["worker", "write"], pools=["tasks"])
    server.crash_and_restart()
    both.submit(id="a", task=1)
    both.settle(both.await_lease(), "complete")
    assert both.get("/v1/status")["token"]["roles"] == ["worker", "write"]
    both.refused(403, "POST", "/v1/pools/tasks/pause")
    api.refused(422, "POST", "/v1/tokens", {"name": "x", "role": ["agent", "read"],
                                            "pools": ["tasks"]})


def test_a_worker_can_bring_its_result_after_an_outage_longer_than_its_lease(server, api):
    api.submit(id="a", task=1)
    lease = api.await_lease(ttl="1m")
    server.crash_and_restart(test_clock=at(HOUR))
    api.settle(lease, "complete")
    assert outcomes(api.runs("a")[0]) == ["succeeded"]


@pytest.mark.parametrize("way", ["retry", "pause"])
def test_a_run_that_has_begun_is_not_held_up_by_a_sleeper_that_comes_back(api, listen, way):
    receiver = listen(202)
    api.submit(id="a", manual=True, steps=[{"http": {"url": receiver.url, "async": True}},
                                           {"command": "true"}, {"in": "30d", "command": "true"}])

    def lease_of_next_run():
        known = len(receiver.requests)
        api.post("/v1/jobs/a/run")
        return eventually(lambda: receiver.requests[known:])[0].headers["duewheel-lease"]

    call(api, lease_of_next_run(), "complete").expect(200)
    sleeper = api.await_run("a", "waiting")["id"]
    api.post(f"/v1/runs/{sleeper}/cancel" if way == "retry" else "/v1/jobs/a/pause")
    lease = lease_of_next_run()
    api.post(f"/v1/runs/{sleeper}/retry" if way == "retry" else "/v1/jobs/a/resume")
    call(api, lease, "complete").expect(200)
    eventually(lambda: api.runs("a")[0]["step"] == 3)


def test_the_wait_does_not_count_towards_expires(api, listen):
    ask, pay = listen(202), listen(503)
    api.submit(id="a", expires="10m",
               steps=[{"http": {"url": ask.url, "async": True}}, {"http": pay.url}])
    advance(api, "2h")
    call(api, ask.requests[0].headers["duewheel-lease"], "complete").expect(200)
    api.await_run("a", "retrying")


def test_the_secret_part_alone_is_masked_too(api, listen):
    lease = start(api, listen(202))
    call(api, lease, "complete", output=f"key {lease[-32:]}").expect(200)
    assert api.output(api.await_run("a", "succeeded")) == "key ***"

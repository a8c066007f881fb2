"""Outside workers."""

import json

import pytest

from harness import HOUR, MINUTE, WAIT, ending, eventually, iso, ms, now_ms, outcomes, size

QUICK_RETRY = {"backoff": "10ms"}


def assert_lost(api, lease):
    for verb in ("complete", "fail", "release", "extend"):
        api.refused(409, "POST", f"/v1/leases/{lease['lease']}/{verb}", {})


def test_a_lease_carries_the_task_as_written(api):
    task = '{"z":19.99,"big":12345678901234567890,"a":null}'
    api.post("/v1/jobs", '{"id":"a","task":%s}' % task)
    reply = api.request("POST", "/v1/pools/tasks/lease", {"worker": "w1", "wait": WAIT})
    (lease,), (run,) = reply.json["items"], api.runs("a")
    assert task in reply.text
    assert lease.items() >= {"run": run["id"], "job": "a", "attempt": 1, "due_at": run["due_at"],
                             "input": None}.items()
    assert ms(lease["expires_at"]) == ms(run["started_at"]) + 5 * MINUTE
    assert (run["state"], run["attempts"][0]["worker"]) == ("running", "w1")


@pytest.mark.parametrize("given, text", [('"done\\n"', "done\n"), ('{"n":1.50}', '{"n":1.50}')])
def test_complete_stores_the_output_and_settles_the_lease(api, given, text):
    api.submit(id="a", task=1)
    lease = api.await_lease()
    api.post(f"/v1/leases/{lease['lease']}/complete", '{"output":%s}' % given)
    (run,) = api.runs("a")
    assert (run["state"], api.output(run)) == ("succeeded", text)
    assert_lost(api, lease)


def test_fail_is_retried_unless_it_says_not_to(api):
    api.submit(id="a", task=1, retry=QUICK_RETRY)
    api.settle(api.await_lease(), "fail", error="busy")
    second = api.await_lease()
    api.settle(second, "fail", error="hopeless", retry=False)
    (run,) = api.runs("a")
    assert (second["attempt"], ending(run)) == (2, ("failed", "reported"))
    assert [attempt["error"] for attempt in run["attempts"]] == ["busy", "hopeless"]


def test_release_spends_no_attempt(api):
    api.submit(id="a", task=1, retry={"attempts": 1})
    for _ in range(12):
        api.settle(api.await_lease(), "release")
    api.settle(api.await_lease(), "complete")
    assert outcomes(api.runs("a")[0]) == ["interrupted"] * 12 + ["succeeded"]


def test_release_can_put_the_run_off(api):
    api.submit(id="a", task=1)
    lease = api.await_lease()
    api.settle(lease, "release", in_="1h")
    (run,) = api.runs("a")
    assert ms(run["next_attempt_at"]) == ms(run["attempts"][0]["finished_at"]) + HOUR
    assert api.lease() == []
    assert_lost(api, lease)


def test_extend_gives_the_ttl_again(api):
    api.submit(id="a", task=1, timeout="1h")
    lease = api.await_lease(ttl="3s")
    extended = api.settle(lease, "extend", ttl="10m")
    api.fence(at=iso(ms(lease["expires_at"]) + 100))
    before_ms = now_ms()
    again = api.settle(lease, "extend")
    assert ms(extended["expires_at"]) >= ms(lease["due_at"]) + 10 * MINUTE
    assert ms(again["expires_at"]) >= before_ms + 3000
    api.settle(lease, "complete")


def test_a_lease_never_passes_the_timeout(api):
    api.submit(id="a", task=1, timeout="10m")
    lease = api.await_lease(ttl="1h")
    deadline = iso(ms(api.runs("a")[0]["started_at"]) + 10 * MINUTE)
    api.fence()
    assert lease["expires_at"] == api.settle(lease, "extend")["expires_at"] == deadline


def test_a_dead_workers_run_is_finished_by_another_and_its_late_result_is_refused(api):
    api.submit(id="a", task=1, retry=QUICK_RETRY)
    lost = api.await_lease(worker="doomed", ttl="300ms")
    taken = api.await_lease(worker="rescuer")
    assert now_ms() >= ms(lost["expires_at"]) and taken["run"] == lost["run"]
    assert_lost(api, lost)
    api.settle(taken, "complete", output="rescued")
    assert_lost(api, lost)
    (run,) = api.runs("a")
    assert [(attempt["worker"], attempt["outcome"]) for attempt in run["attempts"]] == [
        ("doomed", "timeout"), ("rescuer", "succeeded")]
    assert api.output(run) == "rescued"


def test_leases_survive_a_crash_and_still_expire(server):
    api = server.api
    api.submit(id="kept", task=1)
    kept = api.await_lease()
    api.submit(id="brief", task=1, retry={"attempts": 1})
    api.await_lease(ttl="1s")
    server.crash_and_restart()
    assert ending(api.await_run("brief", "failed")) == ("failed", "timeout")
    server.restart()
    assert api.lease() == []
    api.settle(kept, "complete")
    assert outcomes(api.runs("kept")[0]) == ["succeeded"]


def test_an_interrupted_lease_is_lost(api):
    api.submit(id="a", task=1)
    lease = api.await_lease()
    api.delete("/v1/jobs/a", interrupt="true")
    assert_lost(api, lease)
    assert api.runs("a")[0]["state"] == "cancelled"


def test_the_request_and_the_pool_both_limit_leases(api):
    api.make_pool("mine", "external", max=5)
    api.batch([{"task": 1, "pool": "mine"}] * 8)
    api.await_stats("mine", queued=8)
    first, rest = api.lease("mine", max=2), api.lease("mine", max=10)
    assert (len(first), len(rest), api.lease("mine")) == (2, 3, [])
    api.settle(first[0], "complete")
    assert len(api.lease("mine", max=10)) == 1


def test_a_long_poll_ends_empty_or_with_a_timed_or_periodic_task(api):
    before_ms = now_ms()
    assert api.lease(wait="200ms") == []
    assert now_ms() >= before_ms + 199
    api.submit(id="series", every="200ms", task=1)
    for _ in range(2):
        lease = api.await_lease()
        assert now_ms() >= ms(lease["due_at"])
        api.settle(lease, "complete")


def test_a_worker_that_hung_up_is_given_nothing(api):
    gone = api.connect()
    gone.request("POST", "/v1/pools/tasks/lease", json.dumps({"worker": "gone", "wait": "5m"}),
                 {"X-Api-Key": api.server.token})
    api.fence()
    gone.close()
    api.fence()
    api.submit(id="a", task=1)
    assert api.await_lease()["attempt"] == 1


@pytest.mark.threads
def test_many_workers_get_each_task_once(api, background):
    count = size(200, 2000)
    done = []

    def work(name):
        while len(done) < count:
            for lease in api.lease(worker=name, max=3, wait="200ms"):
                api.settle(lease, "complete")
                done.append(lease["task"])

    workers = [background(work, f"worker-{number}") for number in range(8)]
    api.batch({"task": number} for number in range(count))
    eventually(lambda: any(worker.done() for worker in workers))
    for worker in workers:
        worker.result()
    assert sorted(done) == list(range(count))


@pytest.mark.parametrize("status, path, body", [
    (404, "/v1/pools/nowhere/lease", {"worker": "w"}),
    (422, "/v1/pools/commands/lease", {"worker": "w"}),
    (422, "/v1/pools/tasks/lease", {"worker": "w", "max": 0}),
    (422, "/v1/pools/tasks/lease", {"worker": "w", "ttl": 30}),
    (422, "/v1/pools/tasks/lease", {"worker": "w", "wait": "1h"}),
    (422, "/v1/pools/tasks/lease", {"wroker": "w"}),
    (404, "/v1/leases/nonsense/complete", {}),
], ids=str)
def test_a_faulty_request_is_refused(shared_api, status, path, body):
    shared_api.refused(status, "POST", path, body)

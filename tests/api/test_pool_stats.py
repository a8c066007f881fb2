"""What a pool says about itself."""

import pytest

from harness import HOLD, HOUR, Answer, iso, now_ms


def test_an_idle_pool(api):
    pool = api.make_pool("mine", "cached")
    assert not any(pool["stats"][name] for name in (
        "workers", "running", "queued", "oldest_queued_ms", "succeeded", "failed", "rejected",
        "steals"))
    assert pool["workers"] == pool["held_keys"] == []


def test_stats_and_workers_show_the_work(server, listen):
    api, receiver = server.api, listen(200, 400, HOLD)
    api.make_pool("mine", "fixed", size=2)
    job = {"http": receiver.url, "pool": "mine"}
    api.run_once(**job)
    api.run_once(**job)
    api.submit(**job)
    (request,) = receiver.await_held(1)
    api.post("/v1/pools/mine/pause")
    api.submit(at=iso(now_ms() - HOUR), **job)
    api.submit(**job)

    stats = api.await_stats("mine", workers=2, running=1, queued=2, succeeded=1, failed=1)
    assert HOUR <= stats["oldest_queued_ms"] < 2 * HOUR
    current = [worker["run"] for worker in api.pool("mine")["workers"]]
    assert sorted(current, key=bool) == [None, request.headers["webhook-id"]]

    server.crash_and_restart()
    api.await_stats("mine", running=0, succeeded=1, failed=1)


def test_an_external_pool_lists_who_holds_its_leases(api):
    api.submit(task=1)
    lease = api.await_lease(worker="laptop")
    assert [(worker["name"], worker["run"]) for worker in api.pool("tasks")["workers"]] == [
        ("laptop", lease["run"])]


@pytest.mark.parametrize("pool", ["http", "tasks"])
def test_only_thread_pools_get_advice(api, receiver, pool):
    api.run_once(http=receiver.url)
    assert api.pool(pool).get("advice") is None


def test_advice_follows_the_measured_wait_and_cpu_times(api, listen):
    jobs = {"waiting": {"http": listen(Answer(delay=0.5)).url},
            "working": {"command": "i=0; while [ $i -lt 60000 ]; do i=$((i + 1)); done"}}
    for name, job in jobs.items():
        api.make_pool(name, "fixed", size=2)
        api.batch([{**job, "pool": name}] * 4)
    advice = {}
    for name in jobs:
        api.await_stats(name, succeeded=4)
        advice[name] = figures = api.pool(name)["advice"]
        assert figures["size_cpus_allow"] == pytest.approx(
            figures["cpus"] * (1 + figures["wait_ms"] / figures["cpu_ms"]), rel=0.1, abs=1)
        assert figures["size_arrivals_need"] >= 1
    assert advice["waiting"]["wait_ms"] >= 400
    assert advice["working"]["cpu_ms"] > advice["waiting"]["cpu_ms"]

"""Full queues, and running out of connections, threads, descriptors and disk."""

import os
import resource
from concurrent.futures import FIRST_COMPLETED, wait

import pytest

from harness import HOLD, SECOND, WAIT, eventually, now_ms, outcomes, size


@pytest.fixture
def full_pool(api):
    api.make_pool("small", "external", queue_capacity=2)
    for name in ("first", "second"):
        api.submit(id=name, task=1, pool="small")
    api.await_stats("small", queued=2)


def test_a_full_queue_refuses_work_for_now_with_its_figures(api, full_pool):
    reply = api.refused(429, "POST", "/v1/jobs", {"id": "third", "task": 1, "pool": "small"})
    assert int(reply.headers["Retry-After"]) >= 1
    assert "small" in reply.json["detail"] and "2" in reply.json["detail"]
    api.refused(404, "GET", "/v1/jobs/third")
    api.refused(429, "POST", "/v1/jobs/first/run")
    assert api.stats("small")["rejected"] == 2
    api.await_lease("small")
    api.submit(id="third", task=1, pool="small")


def test_timed_and_batched_jobs_stay_due_and_enter_in_order(server, full_pool):
    api = server.api
    api.batch({"id": f"batched-{number}", "task": 1, "pool": "small"} for number in range(3))
    api.submit(id="timed", in_="10ms", task=1, pool="small")
    api.fence()
    assert (len(api.runs()), api.stats("small")["queued"]) == (2, 2)
    server.crash_and_restart()
    assert [api.await_lease("small")["job"] for _ in range(6)] == [
        "first", "second", "batched-0", "batched-1", "batched-2", "timed"]


def test_a_larger_capacity_lets_them_in(api, full_pool):
    api.batch([{"task": 1, "pool": "small"}] * 5)
    api.patch("/v1/pools/small", {"queue_capacity": 6})
    api.await_stats("small", queued=6)


def test_retries_take_no_room_in_the_queue(api, full_pool):
    api.settle(api.await_lease("small"), "fail", error="later")
    api.submit(task=1, pool="small")


@pytest.mark.threads
def test_a_rush_cannot_overfill_a_queue(api, background):
    api.make_pool("small", "external", queue_capacity=5)
    rush = [background(api.request, "POST", "/v1/jobs", {"task": 1, "pool": "small"})
            for _ in range(30)]
    assert sorted(request.result().status for request in rush) == [201] * 5 + [429] * 25


def test_connections_past_the_limit_get_503(new_server):
    api = new_server(max_connections=8).start().api
    connections = [api.connect() for _ in range(8)]
    for connection in connections:
        api.get("/v1/status", connection=connection)
    reply = api.refused(503, "GET", "/v1/status", connection=api.connect())
    assert int(reply.headers["Retry-After"]) >= 1
    api.get("/v1/status", connection=connections[0])
    connections.pop().close()
    eventually(lambda: api.request("GET", "/v1/status", connection=api.connect()).status == 200)


def test_waits_get_at_most_half_of_the_connections(new_server, background):
    api = new_server(max_connections=8).start().api
    api.submit(task=1)
    lease = api.await_lease()
    waits = [background(api.request, "GET", f"/v1/runs/{lease['run']}", wait=WAIT)
             for _ in range(5)]
    wait(waits, return_when=FIRST_COMPLETED)
    api.settle(lease, "complete")
    assert sorted(request.result().status for request in waits) == [200] * 4 + [503]


@pytest.mark.skipif(size(True, False), reason="takes 30 s; set DUEWHEEL_TEST_FULL")
def test_a_request_that_is_not_whole_after_30_seconds_is_closed(api):
    before_ms = now_ms()
    stalled = api.connect()
    stalled.request("POST", "/v1/jobs", "{", {"X-Api-Key": api.server.token, "Content-Length": 99})
    assert stalled.sock.recv(1) == b""
    assert now_ms() >= before_ms + 30 * SECOND - 1


def test_core_workers_past_max_workers_are_refused(new_server):
    limit = os.cpu_count() + 16
    api = new_server(max_workers=limit).start().api
    reply = api.refused(422, "PUT", "/v1/pools/big", {"kind": "fixed", "size": limit})
    assert "--max-workers" in reply.text


@pytest.mark.threads
def test_a_launch_that_lacks_a_thread_waits_and_spends_no_attempt(new_server, listen):
    limit, receiver = os.cpu_count() + 8, listen(HOLD)
    api = new_server(max_workers=limit).start().api
    api.make_pool("wide", "cached", max=2 * limit)
    api.batch([{"http": receiver.url, "pool": "wide", "retry": {"attempts": 1}}] * 2 * limit)
    receiver.await_requests(4)
    api.fence()
    receiver.open()
    api.await_stats("wide", succeeded=2 * limit)
    assert receiver.peak < limit
    assert all(outcomes(run) == ["succeeded"] for run in api.runs())


@pytest.mark.threads
def test_idle_workers_of_one_pool_do_not_starve_another(new_server, listen):
    limit, receiver = os.cpu_count() + 8, listen(HOLD)
    api = new_server(max_workers=limit).start().api
    api.make_pool("greedy", "cached", max=limit, keep_alive="1h")
    api.batch([{"http": receiver.url, "pool": "greedy"}] * limit)
    receiver.await_requests(4)
    api.fence()
    api.submit(id="modest", command="true")
    receiver.open()
    api.await_job("modest", "succeeded")


@pytest.mark.threads
@pytest.mark.parametrize("action, pool", [
    ("http", {"kind": "immediate"}),
    ("http", {"kind": "cached", "keep_alive": "1h"}),
    ("command", {"kind": "cached", "keep_alive": "1h"}),
    ("command", {"kind": "fixed", "size": 45}),
], ids=str)
def test_a_launch_that_lacks_descriptors_waits_and_spends_no_attempt(server, listen, gate, action,
                                                                     pool):
    api, receiver, limit = server.api, listen(HOLD), 100
    api.make_pool("wide", **pool)
    api.runs()
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (limit, limit))
    job = {"http": receiver.url} if action == "http" else {"command": gate.hold}
    api.batch([{**job, "pool": "wide", "retry": {"attempts": 1}}] * limit)
    eventually(lambda: receiver.requests or gate.pids())
    # The usual fence would need a descriptor.
    api.submit(in_="500ms", task="sentinel")
    api.await_lease()
    assert len(receiver.requests) + len(gate.pids()) < limit
    receiver.open()
    gate.open()
    stats = eventually(lambda: api.stats("wide"), lambda s: s["succeeded"] + s["failed"] == limit)
    assert stats["failed"] == 0, api.runs(state="failed")[0]
    assert len(receiver.requests) + len(gate.pids()) == limit


@pytest.mark.threads
@pytest.mark.sqlite_only
def test_while_the_store_cannot_write_results_are_held_and_it_recovers_by_itself(server, listen):
    api, receiver, pid = server.api, listen(HOLD, 200), server.process.pid
    api.batch({"id": name, "http": receiver.url, "pool": "single"} for name in ("first", "second"))
    receiver.await_held(1)
    usual = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, usual[1]))
    assert api.refused(503, "POST", "/v1/jobs", {"task": 1}).headers["Retry-After"]
    receiver.release()
    api.refused(503, "GET", "/readyz")
    api.refused(503, "POST", "/v1/jobs", {"task": 1})
    assert api.runs("first")[0]["state"] == "running"
    assert receiver.jobs == ["first"]

    resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)
    api.await_job("second", "succeeded")
    assert outcomes(api.runs("first")[0]) == ["succeeded"]
    assert receiver.jobs == ["first", "second"]
    api.submit(task=1)

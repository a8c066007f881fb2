"""A statement that the database refuses fails only the request that caused it."""

import sqlite3
import threading
import time
from contextlib import closing, contextmanager

import pytest

from harness import eventually, postgres

pytestmark = pytest.mark.both_stores

LATER = {"in": "1h", "task": 1}


def refuse(server, table, condition):
    if server.flags["store"]:
        postgres.sql(server.flags["store"], f"ALTER TABLE {table} ADD CHECK (NOT {condition})")
        return
    with closing(sqlite3.connect(server.store)) as file:
        file.execute(f"CREATE TRIGGER picky_{table} BEFORE INSERT ON {table} WHEN new.{condition}"
                     " BEGIN SELECT raise(ABORT, 'a check failed'); END")


@pytest.fixture
def api(server):
    """Its database refuses the id "bad"."""
    server.stop()
    refuse(server, "job", "name = 'bad'")
    return server.start().api


@contextmanager
def bad_clients(api, background, count=1):
    is_over, refused = threading.Event(), []

    def send():
        while not is_over.wait(0.01):
            problem = api.request("PUT", "/v1/jobs/bad", LATER).expect(500).json
            assert problem["code"] == "store_refused" and "check" in problem["detail"]
            refused.append(problem)

    clients = [background(send) for _ in range(count)]
    try:
        eventually(lambda: refused or clients[0].done())
        yield refused
    finally:
        is_over.set()
    for client in clients:
        client.result()
    assert "cannot write" not in api.server.stderr


def test_those_that_share_its_commit_are_stored_once(api, background):
    def put_many(client):
        for number in range(15):
            api.request("PUT", f"/v1/jobs/{client}-{number}", LATER).expect(201)

    with bad_clients(api, background):
        for client in [background(put_many, name) for name in "abcdefgh"]:
            client.result()
    assert len(api.job_ids()) == api.get("/v1/status")["jobs"]["active"] == 120


def test_long_operations_go_on_and_count_each_job_once(api, background):
    jobs = [{"id": f"job-{number}", **LATER} for number in range(400)]
    with bad_clients(api, background):
        assert api.batch(jobs)["created"] == 400
        assert api.post("/v1/bulk/pause", prefix="job-")["matched"] == 400
        members = [{**job, "id": f"member-{job['id']}"} for job in jobs[:200]]
        assert len(api.put("/v1/sets/s", {"jobs": members})["created"]) == 200
        api.request("POST", "/v1/batch", [{"id": "bad", "task": 1}]).expect(500)


def wait_for_task(api):
    """A slow machine may take several waits, but none may end early."""
    while True:
        began = time.monotonic()
        if leases := api.lease(wait="30s"):
            return leases
        assert time.monotonic() - began > 29


def test_jobs_run_and_waits_end_well_however_many_are_refused(api, receiver, background):
    with bad_clients(api, background, 3):
        worker = background(wait_for_task, api)
        for _ in range(40):
            job = api.post("/v1/jobs", {"http": receiver.url}, wait="60s")
            api.await_job(job["id"], "succeeded")
        api.submit(id="good", task=2)
        assert [lease["job"] for lease in worker.result()] == ["good"]
    assert len(receiver.requests) == 40


def test_a_refusal_of_the_engines_own_work_is_an_outage_and_blames_no_request(api):
    api.server.stop()
    refuse(api.server, "run", "pool = 'tasks'")
    api.server.start()
    api.request("PUT", "/v1/jobs/bad", LATER).expect(500)
    api.submit(task=1)
    eventually(lambda: "cannot write" in api.server.stderr)
    assert api.request("POST", "/v1/jobs", LATER).status in (201, 503)
    assert api.server.stderr.count("cannot write") < 10


@pytest.mark.postgres
def test_a_stream_of_another_nodes_output_goes_on(cluster, gate, background):
    a = cluster.add("a")
    a.api.submit(id="held", command=f"echo one; {gate.hold}; echo two")
    run = a.api.await_run("held", "running")
    refuse(a, "job", "name = 'bad'")
    api = cluster.add("b").api
    with closing(api.connect()) as link, bad_clients(api, background) as refused:
        stream = api.open("GET", f"/v1/runs/{run['id']}/output", follow="true", connection=link)
        eventually(lambda: len(refused) >= 30)
        gate.open()
        assert stream.read() == b"one\ntwo\n"

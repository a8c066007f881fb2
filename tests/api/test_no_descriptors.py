"""Not one descriptor is left. Launches in a shortage are in test_overload.py."""

import resource
from contextlib import contextmanager

import pytest


@contextmanager
def no_descriptors(server):
    """All under the limit are open. It is not 0, since poll() may not watch more than that."""
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (12, usual[1]))
    try:
        yield
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, usual)


@pytest.mark.sqlite_only
def test_open_connections_go_on_writing_and_reading(server):
    api = server.api
    api.get("/healthz")
    with no_descriptors(server):
        api.submit(id="taken", task=1)
        api.settle(api.await_lease(), "complete")
        assert api.job_ids(state="succeeded") == ["taken"]
        assert "Too many open files" in api.refused(503, "GET", "/v1/backup").text


def test_a_new_client_is_served_once_there_is_a_descriptor(server):
    api, newcomer = server.api, server.api.connect()
    stream = api.open("GET", "/v1/events", connection=api.connect())
    api.get("/healthz")
    with no_descriptors(server):
        newcomer.request("GET", "/healthz")
        api.get("/v1/status")
    # Sooner than the server would close an idle connection, which would also set it going.
    newcomer.sock.settimeout(25)
    assert newcomer.getresponse().status == 200
    stream.close()


@pytest.mark.sqlite_only
def test_jobs_keep_their_time_zones(new_server):
    server = new_server(test_clock="2027-01-01T00:00:00Z").start()
    api = server.api
    api.submit(id="stored", cron="0 12 * * *", timezone="Asia/Tokyo", task=1)
    server.restart()
    api.get("/healthz")
    with no_descriptors(server):
        api.post("/v1/clock", {"advance": "4h"})
        assert api.await_lease()["due_at"] == "2027-01-01T03:00:00.000Z"
        new = api.submit(cron="0 12 * * *", timezone="America/Lima", task=1)
    assert new["next_run_at"] == "2027-01-01T17:00:00.000Z"
    assert api.job("stored")["next_run_at"] == "2027-01-02T03:00:00.000Z"

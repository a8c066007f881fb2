"""GET /v1/events."""

import resource
import socket

import pytest

from harness import Events, eventually


def test_a_jobs_life_is_told_in_order(api):
    with Events(api) as events:
        job = api.put_job("a", every="1h", task=1)
        api.post("/v1/jobs/a/pause")
        api.delete("/v1/jobs/a", purge="true")
        assert events.so_far() == [
            ("job", {"id": "a", "state": "active", "version": 1,
                     "next_run_at": job["next_run_at"]}),
            ("job", {"id": "a", "state": "paused", "version": 2, "next_run_at": None}),
            ("job", {"id": "a", "erased": True})]


def test_a_run_is_shown_as_it_reads_but_without_attempts(api):
    api.put_job("a", manual=True, task=1)
    with Events(api) as events:
        run = api.post("/v1/jobs/a/run")
        api.settle(api.await_lease(), "complete")
        runs = [data for name, data in events.so_far() if name == "run"]
    assert [each["state"] for each in runs] == ["queued", "running", "succeeded"]
    stored = api.run(run["id"])
    del stored["attempts"]
    assert runs[-1] == stored


def test_changes_to_a_pool_and_its_keys_name_the_pool(api):
    with Events(api) as events:
        api.make_pool("mail", "external")
        api.post("/v1/pools/mail/pause")
        api.put("/v1/pools/mail/keys/a%2Fb", {"paused": True})
        api.delete("/v1/pools/mail/keys/a%2Fb")
        api.delete("/v1/pools/mail")
        assert events.so_far() == [("pool", {"name": "mail"})] * 5


def test_each_reader_gets_what_it_asked_for_from_when_it_joined(api):
    with Events(api) as everything:
        api.put_job("a+b", manual=True, task=1)
        with Events(api, job="a+b") as one:
            api.submit(id="other", task=1)
            api.post("/v1/pools/http/pause")
            run = api.post("/v1/jobs/a+b/run")
            api.delete("/v1/jobs/a+b", purge="true")
            seen = one.until(lambda _, data: data.get("erased"))
        assert [(name, data["id"]) for name, data in seen] == [("job", "a+b"), ("run", run["id"])]
        assert {name for name, _ in everything.so_far()} == {"job", "run", "pool"}


def test_a_sample_has_one_event_for_changes_that_come_together(api):
    with Events(api, sample="true") as events:
        api.batch({"id": f"job{i}", "manual": True, "task": 1} for i in range(3))
        name, data = next(iter(events))
        assert (name, data["id"]) == ("job", "job0")
        assert events.so_far() == []


def test_the_stream_starts_with_a_comment_and_tells_proxies_not_to_buffer(api):
    with Events(api) as events:
        assert events.response.headers["Content-Type"] == "text/event-stream"
        assert events.response.headers["X-Accel-Buffering"] == "no"
        assert events.response.readline() == b":\n"


def test_a_reader_that_falls_behind_is_told_to_resync_and_goes_on(api):
    connection = api.connect()
    connection.sock = socket.socket()
    connection.sock.settimeout(connection.timeout)
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    connection.sock.connect((connection.host, connection.port))
    with Events(api, connection) as events:
        api.batch({"id": f"{i:0200}", "manual": True, "task": 1} for i in range(10_000))
        for verb in ("pause", "resume", "pause"):
            api.post(f"/v1/bulk/{verb}", all="true")
        assert len(events.until(lambda name, data: (name, data) == ("resync", {}))) < 40_000
        name = "resync"
        while name != "pool":
            if name == "resync":
                api.put("/v1/pools/http/keys/news", {"paused": True})
            name, _ = next(iter(events))


@pytest.mark.sqlite_only
def test_readers_resync_after_the_store_was_away(server, api):
    limit = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    with Events(api) as events:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, limit[1]))
        api.refused(503, "POST", "/v1/jobs", {"task": 1})
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limit)
        assert next(iter(events)) == ("resync", {})


def test_the_stream_ends_cleanly_at_shutdown(server):
    with Events(server.api) as events:
        server.stop()
        assert set(events.response.read()) <= set(b":\n")


def test_streams_count_as_waits_and_give_their_slot_back(new_server):
    api = new_server(max_connections=4).start().api
    with Events(api), Events(api):
        assert api.refused(503, "GET", "/v1/events").json["code"] == "too_many_waits"
    eventually(lambda: api.request("GET", "/v1/runs/x", wait="1s").status == 404)

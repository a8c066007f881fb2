"""Nodes join and leave, and each answers for what runs on another."""

import pytest

from harness import WAIT, Events, ending, eventually, outcomes
from harness.cluster import node_states

pytestmark = pytest.mark.postgres


@pytest.fixture
def pair(cluster):
    """The clients of two nodes. Commands can run only on the first."""
    return cluster.add("worker").api, cluster.add("front", allow_commands=None).api


def test_nodes_that_start_together_list_each_other_until_they_stop(cluster, background):
    a, b, c = (start.result() for start in [background(cluster.prepare(name).start)
                                            for name in "abc"])
    assert node_states(b.api) == {"a": "up", "b": "up", "c": "up"}
    c.stop()
    assert node_states(a.api) == {"a": "up", "b": "up"}


def test_a_live_nodes_name_is_refused_but_not_that_of_one_that_died_in_this_folder(cluster, gate):
    first = cluster.add("a", stop_commands=True)
    first.api.submit(id="busy", command=gate.hold)
    gate.await_pids(1)
    complaint = cluster.prepare("a").failed_start()
    assert 'a live node is named "a"' in complaint and "--node" in complaint
    assert first.api.job("busy")["last_run"]["state"] == "running"
    first.crash_and_restart()
    assert ending(first.api.await_run("busy", "failed")) == ("failed", "interrupted")


def test_nodes_need_one_secret_key_as_soon_as_there_is_a_secret(cluster):
    api, stranger = cluster.add("a").api, cluster.add("b", key="2")
    secret = {"value": "sesame-sesame"}
    assert 'node "b"' in api.refused(409, "PUT", "/v1/secrets/s", secret).json["detail"]
    stranger.stop()
    api.put("/v1/secrets/s", secret)
    assert "--secret-key-file" in stranger.failed_start()
    assert node_states(api) == {"a": "up"}


def test_test_time_is_for_one_node(cluster):
    cluster.add("a", test_clock="2027-01-01T00:00:00Z")
    assert "one node" in cluster.prepare("b", test_clock="2027-01-01T00:00:00Z").failed_start()


def test_on_start_jobs_run_only_when_the_first_node_starts(cluster):
    a = cluster.add("a")
    a.api.submit(id="boot", on_start=True, task=1, overlap="allow")
    b = cluster.add("b")
    a.restart()
    assert a.api.runs("boot") == []
    b.stop()
    a.restart()
    b.start()
    assert [run["trigger"] for run in b.api.runs("boot")] == ["start"]


def test_a_run_is_watched_and_awaited_through_another_node(pair, gate, background):
    worker, front = pair
    with Events(front, job="talker") as events:
        worker.submit(id="talker", command=f"echo one; {gate.hold}; echo two")
        gate.await_pids(1)
        run = front.await_run("talker", "running")
        assert [(node["name"], node["running"]) for node in front.get("/v1/status")["nodes"]] == [
            ("front", 0), ("worker", 1)]
        finished = background(lambda: front.get(f"/v1/runs/{run['id']}", wait=WAIT))
        stream = front.open("GET", f"/v1/runs/{run['id']}/output", connection=front.connect(),
                            follow="true")
        assert stream.readline() == b"one\n"
        assert eventually(lambda: front.output(run)) == "one\n"
        gate.open()
        assert stream.read() == b"two\n"
        assert finished.result()["state"] == "succeeded"
        seen = events.until(lambda name, data: name == "run" and data["state"] == "succeeded")
    assert "running" in [data["state"] for name, data in seen if name == "run"]
    assert sum(item["succeeded"] for item in front.get("/v1/activity")["items"]) == 1


def test_an_event_from_another_node_tells_the_next_run(pair):
    worker, front = pair
    with Events(front) as events:
        job = worker.submit(cron="0 0 1 * *", except_=["0 0 1 1-6 *"], task=1)
        assert next(iter(events))[1]["next_run_at"] == job["next_run_at"]


def test_a_cancel_interrupts_an_attempt_on_another_node(pair, gate):
    worker, front = pair
    worker.submit(id="busy", command=gate.hold)
    gate.await_pids(1)
    front.delete("/v1/jobs/busy", interrupt="true")
    gate.await_deaths()
    assert outcomes(front.run(front.await_run("busy", "cancelled")["id"])) == ["cancelled"]


def test_a_task_is_submitted_leased_and_settled_through_different_nodes(pair, background):
    worker, front = pair
    leased = background(worker.await_lease)
    submitted = background(lambda: front.run_once(task=1))
    worker.settle(leased.result(), "extend")
    worker.settle(leased.result(), "complete")
    assert submitted.result()["state"] == "succeeded"
    front.refused(409, "POST", f"/v1/leases/{leased.result()['lease']}/complete", {})


def test_a_revoked_token_loses_its_stream_on_every_node(pair):
    worker, front = pair
    guest = front.using(worker.post("/v1/tokens", {"name": "guest", "role": "read"})["token"])
    eventually(lambda: guest.request("GET", "/v1/jobs").status == 200)
    with Events(guest) as events:
        worker.delete("/v1/tokens/guest")
        assert list(events) == []
    guest.refused(401, "GET", "/v1/jobs")


def test_a_node_without_commands_leaves_them_and_their_place_to_others(cluster, receiver):
    worker, front = cluster.add("worker"), cluster.add("front", allow_commands=None)
    front.api.post("/v1/pools/single/pause")
    jobs = [{"command": "true"}, {"http": receiver.url}] * 5
    ids = worker.api.batch({**job, "pool": "single"} for job in jobs)["ids"]
    front.api.post("/v1/pools/single/resume")
    front.api.await_stats("single", succeeded=len(ids))
    attempts = [front.api.runs(job_id)[0]["attempts"][0] for job_id in ids]
    assert {attempt["node"] for attempt in attempts[::2]} == {"worker"}
    assert all(a["finished_at"] <= b["started_at"] for a, b in zip(attempts, attempts[1:]))


def test_a_late_run_raises_one_alert_and_not_one_for_each_node(pair, receiver):
    worker, front = pair
    worker.put("/v1/alerts/slow", {"on": ["late"], "late_after": "100ms", "http": receiver.url})
    worker.submit(task=1)
    receiver.await_requests(1)
    for api in pair:
        api.fence()
    assert len(front.runs(pool="alerts")) == 1

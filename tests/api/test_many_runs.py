"""A cancel, pause or purge of a job with very many runs takes effect at once, in small commits.

The bulk routes are used because they do not wait for the runs to follow.
"""

import pytest

from harness import HOLD, eventually, size
from harness.set_files import write

pytestmark = pytest.mark.both_stores

NOW = "2027-01-02T00:00:00Z"
RUNS = size(2100, 10_000)


def backlog(new_server, pool="tasks", **action):
    """The job "big", whose runs wait in a paused pool."""
    server = new_server(test_clock=NOW).start()
    server.api.post(f"/v1/pools/{pool}/pause")
    server.api.put_job("big", every="1s", overlap="allow", at="2027-02-01T00:00:00Z",
                       **(action or {"task": 1}))
    for _ in range(RUNS):
        server.api.post("/v1/jobs/big/run")
    return server


def commits(api):
    metrics = api.request("GET", "/metrics").text
    (line,) = [line for line in metrics.splitlines() if "commit" in line and "_count" in line]
    return int(line.split()[-1])


def test_no_run_starts_after_a_cancel_and_a_crash_does_not_undo_it(new_server):
    server = backlog(new_server)
    api = server.api
    api.post("/v1/pools/tasks/resume")
    api.post("/v1/bulk/cancel", prefix="big")
    assert api.lease(max=100) == []
    server.crash_and_restart()
    assert api.lease(max=100) == []
    eventually(lambda: api.get("/v1/status")["runs"]["cancelled"] == RUNS)


def test_a_pause_holds_each_run_in_many_commits_and_a_resume_frees_each(new_server):
    api = backlog(new_server).api
    api.post("/v1/pools/tasks/resume")
    before = commits(api)
    api.post("/v1/bulk/pause", prefix="big")
    assert api.lease(max=100) == []
    api.await_stats("tasks", queued=0)
    assert commits(api) - before >= RUNS // 1024

    api.post("/v1/bulk/resume", prefix="big")
    api.post("/v1/bulk/pause", prefix="big")
    asked_for = api.post("/v1/jobs/big/run")
    assert api.await_lease()["run"] == asked_for["id"]
    api.post("/v1/bulk/resume", prefix="big")
    api.await_stats("tasks", queued=RUNS)


def test_a_job_that_is_put_again_keeps_none_of_its_cancelled_runs(new_server):
    api = backlog(new_server).api
    api.post("/v1/bulk/cancel", prefix="big")
    api.put_job("big", every="1h", overlap="allow", task=2)
    api.post("/v1/pools/tasks/resume")
    api.post("/v1/clock", {"advance": "1h"})
    assert [lease["task"] for lease in api.lease(max=100)] == [2]
    assert api.get("/v1/status")["runs"]["cancelled"] == RUNS


def test_a_purge_answers_when_all_is_erased_and_interrupts_what_runs(new_server, listen):
    receiver = listen(HOLD)
    server = backlog(new_server, "http", http=receiver.url, timeout="1h")
    api = server.api
    api.post("/v1/pools/http/resume")
    receiver.await_held(56)
    before = commits(api)
    api.delete("/v1/jobs/big", purge="true")
    assert commits(api) - before >= RUNS // 1024
    api.refused(404, "GET", "/v1/jobs/big")
    assert api.runs() == [] and not any(api.get("/v1/status")["runs"].values())
    receiver.await_held(0)
    assert len(receiver.requests) == 56


def test_a_purge_of_a_long_history_outlasts_a_crash(new_server):
    server = backlog(new_server)
    api = server.api
    api.delete("/v1/jobs/big")
    eventually(lambda: api.get("/v1/status")["runs"]["cancelled"] == RUNS)
    assert api.post("/v1/bulk/purge", prefix="big")["matched"] == 1
    server.crash_and_restart()
    eventually(lambda: api.request("GET", "/v1/jobs/big").status == 404)
    assert not any(api.get("/v1/status")["runs"].values())


def test_a_pause_spares_all_runs_from_a_shutdown_that_follows_at_once(new_server):
    api = backlog(new_server).api
    api.post("/v1/bulk/pause", prefix="big")
    api.post("/v1/pools/tasks/shutdown", {"mode": "now"}, wait="30s")
    assert api.get("/v1/status")["runs"]["queued"] == RUNS


def test_the_server_starts_with_a_file_that_names_a_job_whose_purge_was_cut_short(new_server):
    server = new_server(test_clock=NOW, jobs="app.json")
    write(server.home, {"app.json": '{"jobs":[{"id":"big","every":"1s","task":1}]}'})
    api = server.start().api
    api.patch("/v1/jobs/big", {"overlap": "allow"})
    for _ in range(RUNS):
        api.post("/v1/jobs/big/run")
    api.post("/v1/bulk/purge", prefix="big")
    server.crash_and_restart()
    assert api.job("big")["state"] == "active" and api.runs() == []


def test_an_alert_with_many_messages_is_deleted_in_many_commits(new_server, receiver):
    api = new_server(test_clock=NOW).start().api
    api.post("/v1/pools/alerts/pause")
    api.put("/v1/alerts/ops", {"on": ["output"], "fold": False, "http": receiver.url})
    api.post("/v1/batch", [{"task": 1}] * RUNS)
    while leases := api.lease(max=100):
        for lease in leases:
            api.post(f"/v1/leases/{lease['lease']}/complete", {"output": "done"})
    api.await_stats("alerts", queued=RUNS)
    before = commits(api)
    api.delete("/v1/alerts/ops")
    assert commits(api) - before > RUNS // 1024
    assert api.get("/v1/pools/alerts")["stats"]["queued"] == 0
    api.request("PUT", "/v1/alerts/ops", {"http": receiver.url}).expect(201)

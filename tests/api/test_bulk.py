"""Operations on all that match a filter."""

import pytest

from harness import size

pytestmark = pytest.mark.both_stores

VERBS = ["cancel", "pause", "resume", "purge", "retry"]


@pytest.fixture
def tenants(api):
    api.batch({"id": f"{user}-{number}", "every": "1h", "task": 1, "labels": {"user": user}}
              for user in ("ann", "bob") for number in (1, 2))


def states(api):
    return {job["id"]: job["state"] for job in api.items("/v1/jobs")}


@pytest.mark.parametrize("verb, state", [
    ("cancel", "cancelled"), ("pause", "paused"), ("purge", None),
])
def test_only_what_matches_is_touched_and_a_dry_run_only_counts(api, tenants, verb, state):
    before = api.items("/v1/jobs")
    assert api.post(f"/v1/bulk/{verb}", label="user=ann", dry_run="true")["matched"] == 2
    assert api.items("/v1/jobs") == before
    assert api.post(f"/v1/bulk/{verb}", label="user=ann")["matched"] == 2
    assert [states(api).get(job["id"]) for job in before] == ["active", "active", state, state]


def test_all_and_resume(api, tenants):
    assert api.post("/v1/bulk/pause", all="true")["matched"] == 4
    assert api.post("/v1/bulk/resume", prefix="bob", state="paused")["matched"] == 2
    assert api.job_ids(state="active") == ["bob-2", "bob-1"]


def test_jobs_that_have_ended_are_passed_over(api, tenants):
    api.run_once(id="done", command="true")
    api.post("/v1/bulk/cancel", all="true")
    assert api.job_ids(state="succeeded") == ["done"]
    assert len(api.job_ids(state="cancelled")) == 4


@pytest.mark.parametrize("query", [
    {}, {"dry_run": "true"}, {"all": "false"}, {"label": ""}, {"lable": "user=ann"},
    {"all": "true", "dryrun": "true"}, {"all": "true", "dry_run": "perhaps"},
    {"all": "true", "limit": 1},
], ids=str)
def test_a_missing_or_mistyped_filter_touches_nothing(api, tenants, query):
    for verb in VERBS:
        api.refused(422, "POST", f"/v1/bulk/{verb}", **query)
    assert list(states(api).values()) == ["active"] * 4


@pytest.mark.threads
def test_thousands_at_once_and_durably(server):
    api, count = server.api, size(1500, 50_000)
    api.batch([{"task": 1}] * count)
    api.await_stats("tasks", queued=count)
    assert api.post("/v1/bulk/cancel", pool="tasks")["matched"] == count
    server.crash_and_restart()
    assert api.get("/v1/status")["runs"]["cancelled"] == count
    assert api.post("/v1/bulk/purge", state="cancelled")["matched"] == count
    assert api.job_ids() == api.runs() == []


def test_retry_takes_the_failed_runs_that_match(api, listen):
    receiver = listen(400)
    for name, user in (("ann-1", "ann"), ("ann-2", "ann"), ("bob-1", "bob")):
        api.run_once(id=name, http=receiver.url, labels={"user": user})
    receiver.script(200)
    api.run_once(id="ann-fine", http=receiver.url, labels={"user": "ann"})
    assert api.post("/v1/bulk/retry", all="true", dry_run="true")["matched"] == 3
    assert api.post("/v1/bulk/retry", label="user=ann")["matched"] == 2
    api.await_runs(None, 3, state="succeeded")
    assert sorted(receiver.jobs[4:]) == ["ann-1", "ann-2"]
    assert api.job_ids(state="failed") == ["bob-1"]


def test_retry_leaves_superseded_runs_and_those_of_cancelled_jobs(api, listen):
    api.submit(id="series", every="50ms", http=listen(500).url, retry={"backoff": "1h"})
    api.run_once(id="dropped", every="1h", in_="0s", command="false")
    api.delete("/v1/jobs/dropped")
    api.await_run("series", "failed")
    assert api.post("/v1/bulk/retry", all="true")["matched"] == 0


@pytest.mark.parametrize("verb", ["purge", "retry"])
def test_a_dry_run_tells_a_token_that_it_would_be_refused(api, verb):
    api.run_once(command="false")
    writer = api.with_token("write")
    refusal = writer.refused(403, "POST", f"/v1/bulk/{verb}", all="true").json["detail"]
    tried = writer.post(f"/v1/bulk/{verb}", all="true", dry_run="true")
    assert (tried["matched"], tried["denial"]) == (1, refusal)
    assert "denial" not in api.post(f"/v1/bulk/{verb}", all="true", dry_run="true")

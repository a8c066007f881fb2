"""What an overview asks of the lists: each job's recent records, and the runs that are late."""

import pytest

from harness import MINUTE, iso, now_ms

pytestmark = pytest.mark.both_stores


def test_recent_holds_a_jobs_newest_records(api):
    api.put_job("idle", manual=True, task=1)
    api.put_job("busy", manual=True, task=1)
    for _ in range(4):
        api.post("/v1/jobs/busy/run")
        api.settle(api.await_lease(), "fail", retry=False)
    newest = [{name: run[name] for name in ("id", "state", "reason", "due_at")}
              for run in api.items("/v1/jobs/busy/runs")[:3]]
    assert [job["recent"] for job in api.items("/v1/jobs", recent=3)] == [newest, []]
    assert not any("recent" in job for job in api.items("/v1/jobs"))
    assert "20" in api.refused(422, "GET", "/v1/jobs", recent=21).json["detail"]


def test_a_write_ignores_recent(api):
    job = api.put_job("a", manual=True, task=1)
    assert api.put("/v1/jobs/a", api.items("/v1/jobs", recent=1)[0]) == job


def test_open_runs_come_by_oldest_due(api):
    now = now_ms()
    for minutes in (9, 2, 4, 1, 3):
        api.submit(id=f"late{minutes}", task=1, at=iso(now - minutes * MINUTE))
    api.await_stats("tasks", queued=5)
    api.settle(api.await_lease(), "complete")
    api.await_lease()

    def jobs(**query):
        return [run["job"] for run in api.items("/v1/runs", sort="oldest_due", limit=2, **query)]

    assert jobs() == jobs(state="queued,running") == ["late4", "late3", "late2", "late1"]
    assert jobs(state="queued,retrying") == ["late3", "late2", "late1"]
    api.refused(422, "GET", "/v1/runs", sort="oldest_due", state="queued,failed")

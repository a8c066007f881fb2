"""The audit log."""

import pytest

from harness import DAY, eventually, iso, ms
from harness.routes import JOB, ROUTES

pytestmark = pytest.mark.both_stores

START = "2027-01-01T00:00:00Z"


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START).start()


def log(api, **filters):
    """Oldest first."""
    return [(entry["action"], entry["target"], entry["detail"])
            for entry in api.items("/v1/audit", **filters)[::-1]]


def test_each_change_to_a_repeating_job_names_its_token_and_outlives_a_crash(server):
    ci = server.api.with_token("write", name="ci")
    ci.put_job("job", **JOB)
    server.api.post("/v1/clock", {"advance": "1m"})
    ci.patch("/v1/jobs/job", {"every": "2h"})
    ci.post("/v1/jobs/job/pause")
    ci.post("/v1/jobs/job/resume")
    ci.delete("/v1/jobs/job")
    ci.delete("/v1/jobs/job", purge="true")
    server.crash_and_restart()

    assert log(server.api, token="ci") == [(f"job.{verb}", "job", None) for verb in (
        "create", "change", "pause", "resume", "cancel", "purge")]
    newest, *_, oldest = server.api.items("/v1/audit")
    assert ms(newest["at"]) == ms(START) + 60_000
    assert oldest == {"at": iso(ms(START)), "token": "admin", "action": "token.create",
                      "target": "ci", "detail": "write"}


def test_one_shots_refusals_dry_runs_and_repeats_leave_no_entry(api):
    api.put_job("job", **JOB)
    api.put_job("job", **JOB)
    api.post("/v1/jobs/job/resume")
    api.put_job("once", in_="1h", task=1)
    api.delete("/v1/jobs/once")
    api.post("/v1/bulk/purge", all="true", dry_run="true")
    api.refused(409, "DELETE", "/v1/pools/http")
    api.put_job("job", in_="1h", task=1)
    assert log(api) == [("job.create", "job", None), ("job.change", "job", None)]


def test_work_on_many_jobs_has_one_entry_and_one_for_each_repeating_job(api):
    api.batch([{"id": "a", **JOB}] + [{"in": "1h", "task": 1}] * 1500)
    api.put("/v1/sets/nightly", {"jobs": [{"id": "b", **JOB}]})
    api.post("/v1/bulk/pause", state="active", pool="tasks")
    api.delete("/v1/sets/nightly")
    assert log(api) == [
        ("batch.put", None, None), ("job.create", "a", "batch.put"),
        ("set.put", "nightly", None), ("job.create", "b", "set.put"),
        ("bulk.pause", None, "state=active&pool=tasks"),
        ("job.pause", "a", "bulk.pause"), ("job.pause", "b", "bulk.pause"),
        ("set.delete", "nightly", None), ("job.cancel", "b", "set.delete")]


def test_every_change_by_a_route_for_admins_is_logged(api):
    routes = [route for route in ROUTES if route.sample.role in ("admin", "owner")
              and route.method != "GET" and route.pattern != "/v1/clock"]
    routes.sort(key=lambda route: ({"PUT": 0, "DELETE": 2}.get(route.method, 1),
                                   len(route.pattern) * (-1 if route.method == "DELETE" else 0)))
    for route in routes:
        assert route.call(api, tokens="token", keys="a%2Fb").status < 300, route
    entries = log(api)
    assert len({action for action, _, _ in entries}) == len(entries) == len(routes)
    assert {("key.put", "x", "a/b"), ("secret.put", "x", None),
            ("token.revoke", "token", None)} <= set(entries)


def test_it_is_filtered_and_paged_under_writes(api):
    for name in "abcde":
        api.put_job(name, **JOB)
    api.post("/v1/jobs/b/pause")
    assert log(api, target="b") == [("job.create", "b", None), ("job.pause", "b", None)]
    targets = []
    for page in api.pages("/v1/audit", action="job.create", limit=2):
        targets.append("".join(entry["target"] for entry in page))
        api.submit(**JOB)
    assert targets == ["ed", "cb", "a"]


def test_entries_go_after_ninety_days(api):
    api.batch([{"manual": True, "task": 1}] * 1200)
    api.post("/v1/clock", {"advance": "1ms"})
    api.put_job("later", manual=True, task=1)
    api.post("/v1/clock", {"to": iso(ms(START) + 90 * DAY)})
    eventually(lambda: len(api.get("/v1/audit", limit=2)["items"]) < 2)
    assert log(api) == [("job.create", "later", None)]

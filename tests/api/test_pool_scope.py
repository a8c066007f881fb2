"""What a token with `pools` sees. What it may touch is in test_job_access.py."""

import json
import re

import pytest

from harness import Events
from harness.contents import contents
from harness.routes import ROUTES

# Each name of what the token must not see holds this word. "our" and "ours-2" test whole names.
HIDDEN = "their"
ACTIONS = {
    "plain": {"task": 1, "pool": "ours"},
    "chain": {"pool": "ours", "steps": [{"task": 1}, {"task": 2, "pool": "our"}, {"task": 3},
                                        {"task": 4, "pool": "ours"}]},
    "their-plain": {"task": 1, "pool": "theirs"},
    "their-end": {"pool": "ours", "steps": [{"task": 1}, {"task": 2, "pool": "theirs"}]},
    "their-start": {"pool": "theirs", "steps": [{"task": 1}, {"task": 2, "pool": "ours"}]},
    "their-lookalike": {"pool": "ours", "steps": [{"task": 1}, {"task": 2, "pool": "ours-2"}]},
}


@pytest.fixture
def api(new_server):
    api = new_server(test_clock="2027-01-01T00:00:00Z").start().api
    for pool in "our", "ours", "ours-2", "theirs":
        api.make_pool(pool, "external")
    return api


@pytest.fixture
def tenant(api):
    return api.with_token("admin", pools=["our", "ours"])


def run_all(api):
    """Each job is in the set "mixed", and has a run that succeeded."""
    api.put("/v1/sets/mixed", {"jobs": [
        {"id": name, "every": "1h", "labels": {"team": "a"}, **action}
        for name, action in ACTIONS.items()]})
    api.put("/v1/sets/theirs", {"jobs": [{"id": "their-own", "manual": True, "task": 1}]})
    api.post("/v1/clock", {"advance": "1h"})
    while leases := [lease for pool in ("our", "ours", "ours-2", "theirs")
                     for lease in api.lease(pool, max=10)]:
        for lease in leases:
            api.settle(lease, "complete", output=f"of {lease['job']}")
    return {run["job"]: run["id"] for run in api.runs()}


def test_no_read_shows_anything_of_other_pools(api, tenant):
    api.put("/v1/calendars/x", {"except": [], "all": True})
    runs = run_all(api)
    for route in ROUTES:
        if route.method == "GET" and route.sample.role == "read":
            reply = route.call(tenant, jobs="chain", runs=runs["chain"], pools="ours", sets="mixed")
            assert HIDDEN not in re.sub("# HELP.*", "", reply.expect(200).text), route

    assert tenant.job_ids() == tenant.job_ids(label="team=a") == ["chain", "plain"]
    assert tenant.job_ids(pool="theirs") == tenant.runs(job="their-end") == []
    assert [[job["id"] for job in page] for page in tenant.pages("/v1/jobs", limit=1, sort="id")
            ] == [["chain"], ["plain"]]
    assert sorted(run["job"] for run in tenant.runs()) == ["chain", "plain"]
    assert [pool["name"] for pool in tenant.items("/v1/pools")] == ["our", "ours"]
    assert tenant.items("/v1/sets") == [{"name": "mixed", "job_count": 2}]
    assert [job["id"] for job in tenant.get("/v1/sets/mixed")["jobs"]] == ["plain", "chain"]
    tenant.refused(404, "GET", "/v1/sets/theirs")


def test_what_is_hidden_reads_as_missing(api, tenant):
    runs = {job: run for job, run in run_all(api).items() if HIDDEN in job}

    def answers():
        return [(reply.status, reply.body) for job, run in runs.items() for route in ROUTES
                if route.method == "GET" and "{id}" in route.pattern
                for query in ({}, {"wait": "1ms"}) if set(query) <= set(route.params)
                for reply in [tenant.request("GET", route.path(jobs=job, runs=run),
                                             **route.sample.query, **query)]]

    hidden = answers()
    api.post("/v1/bulk/purge", all="true")
    assert hidden == answers() and {status for status, _ in hidden} == {404}


def test_figures_count_only_its_pools(api):
    run_all(api)
    tenant = api.with_token("read", pools=["theirs"])

    status = tenant.get("/v1/status")
    assert (status["jobs"]["active"], status["runs"]["succeeded"]) == (2, 2)
    assert (status["lateness"]["samples"], api.get("/v1/status")["lateness"]["samples"]) == (2, 6)
    assert sum(item["succeeded"] for item in tenant.get("/v1/activity")["items"]) == 2
    metrics = tenant.request("GET", "/metrics").text
    assert 'duewheel_jobs{state="active"} 2\n' in metrics
    assert metrics.count('pool="') == metrics.count('pool="theirs"') > 0


def test_its_events_are_of_its_own_jobs_runs_and_pools(api, tenant):
    with Events(tenant) as events:
        run_all(api)
        for pool in "theirs", "ours":
            api.post(f"/v1/pools/{pool}/pause")
        api.post("/v1/bulk/purge", all="true")
        seen = events.so_far(pool="ours")
    assert HIDDEN not in json.dumps(seen)
    assert {(kind, data.get("job") or data.get("id") or data["name"]) for kind, data in seen} == {
        ("job", "plain"), ("job", "chain"), ("run", "plain"), ("run", "chain"), ("pool", "ours")}


def test_bulk_operations_pass_over_other_pools(api, tenant):
    api.batch({"id": name, **action} for name, action in ACTIONS.items())
    for lease in api.lease("ours", max=10) + api.lease("theirs", max=10):
        api.settle(lease, "fail", error="no", retry=False)
    others = api.items("/v1/jobs", prefix=HIDDEN)
    for verb in "retry", "pause", "resume", "cancel", "purge":
        assert tenant.post(f"/v1/bulk/{verb}", all="true")["matched"] == 2
    assert api.items("/v1/jobs") == others


def test_routes_of_another_pool_and_its_leases_are_refused(api, tenant):
    api.submit(pool="theirs", task=1)
    lease = api.await_lease("theirs")["lease"]
    agent = api.with_token("agent", pools=["ours"])
    before = contents(api.server)
    for route in ROUTES:
        if route.pattern.startswith(("/v1/pools/", "/v1/leases/")):
            for pool in "theirs", "missing":
                caller = agent if "/agents/" in route.pattern else tenant
                reply = route.call(caller, pools=pool, leases=lease)
                assert reply.expect(403).json["code"] == "outside_pools"
    assert contents(api.server) == before


def test_refusals_name_nothing_of_other_pools(api, tenant):
    run_all(api)
    mine = {"jobs": [{"id": "plain", **ACTIONS["plain"]}]}
    for method, path, body in [
        ("POST", "/v1/jobs", {"task": 1, "pool": "theyrs"}),
        ("POST", "/v1/batch", [{"task": 1, "pool": "theyrs"}]),
        ("PUT", "/v1/sets/mixed?dry_run=true", mine),
        ("DELETE", "/v1/sets/mixed?dry_run=true", None),
    ]:
        assert HIDDEN not in tenant.refused(403, method, path, body).text


def test_a_repeated_request_does_not_show_a_job_that_has_moved_away(api, tenant):
    request = "POST", "/v1/jobs", {"id": "job", "manual": True, **ACTIONS["plain"]}
    tenant.request(*request, headers={"Idempotency-Key": "k"}).expect(201)
    api.patch("/v1/jobs/job", {"pool": "theirs"})
    assert HIDDEN not in tenant.refused(409, *request, headers={"Idempotency-Key": "k"}).text


def test_a_token_may_have_a_hundred_pools(api):
    pools = [f"p{number}" for number in range(100)]
    for pool in pools:
        api.make_pool(pool, "external")
    tenant = api.with_token("write", pools=pools)
    job = tenant.submit(steps=[{"task": 1, "pool": pool} for pool in pools[-32:]])
    assert tenant.job_ids(sort="id") == [run["job"] for run in tenant.runs()] == [job["id"]]
    api.refused(422, "POST", "/v1/tokens", {"name": "a", "role": "read", "pools": pools + ["our"]})

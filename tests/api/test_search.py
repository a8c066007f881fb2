"""GET /v1/search, the totals of lists, and the filters that find things."""

import pytest

from harness.clock import START, advance

pytestmark = pytest.mark.both_stores


def found(api, **query):
    return [job["id"] for job in api.items("/v1/search", **query)]


def test_a_job_is_found_by_any_part_of_its_id_or_description(api):
    api.batch([
        {"id": "Nightly_backup", "manual": True, "task": 1},
        {"id": "b", "manual": True, "task": 1, "description": 'Über "100%" of C:\\ backups'},
        {"id": "c", "manual": True, "description": "other", "task": {"description": "backup"}}])
    assert found(api, q="BACK") == ["b", "Nightly_backup"]
    for text in ["über", '"100%"', "c:\\ b", "%"]:
        assert found(api, q=text) == ["b"], text
    assert found(api, q="_") == ["Nightly_backup"]
    for query in [{}, {"q": "a", "secret": "a"}, {"q": "a", "cursor": "x"}, {"q": "a" * 501}]:
        api.refused(422, "GET", "/v1/search", **query)


def test_a_search_does_not_match_credentials(api):
    api.submit(description="x", manual=True,
               http={"url": "http://127.0.0.1:1/", "headers": {"X-Key": "sesame"}})
    assert api.with_token("read").get("/v1/search", q="sesame") == {"items": [], "next": None}


def test_a_page_looks_at_only_a_part_and_says_so(api):
    api.batch([{"id": f"job-{n}.", "manual": True, "task": 1} for n in range(1100)])
    first = api.get("/v1/search", q="job-7.", limit=1)
    assert first["items"] == [] and first["next"]
    assert found(api, q="job-7.", limit=1) == ["job-7."]
    assert found(api, q="99.", limit=2) == [f"job-{n}." for n in range(1099, 0, -100)]


def test_the_jobs_that_use_a_secret_are_found(api):
    for name in ["key", "key2"]:
        api.put(f"/v1/secrets/{name}", {"value": "not a real one"})
        api.submit(id=name, manual=True, command={"run": "true", "env": {"A": {"secret": name}}})
    api.submit(manual=True, task={"secret": "key"})
    assert found(api, secret="key") == ["key"]


def test_a_list_has_the_total_of_all_its_pages(api):
    api.batch([{"id": f"a{n}", "every": "1h", "task": 1} for n in range(5)])
    api.submit(id="b", manual=True, task=1)
    for query in [{}, {"limit": 2}, {"limit": 2, "sort": "next_run_at"}, {"sort": "id"}]:
        page = api.get("/v1/jobs", prefix="a", total="true", **query)
        assert page["total"] == 5
        if page["next"]:
            assert api.get("/v1/jobs", prefix="a", total="true", cursor=page["next"],
                           **query)["total"] == 5
    assert "total" not in api.get("/v1/jobs")
    assert api.get("/v1/runs", total="true")["total"] == 0


def test_the_audit_log_is_searched_by_a_part(api):
    for name in ["nightly-backup", "other"]:
        api.submit(id=name, every="1h", task=1)
    assert [entry["target"] for entry in api.items("/v1/audit", q="Backup")] == ["nightly-backup"]


def test_latest_leaves_out_failures_that_another_outcome_has_followed(new_server):
    api = new_server(test_clock=START).start().api
    for name, inputs in {"mended": ["no", "yes"], "broken": ["no", "no"]}.items():
        api.submit(id=name, manual=True, command='read word; [ "$word" = yes ]')
        for word in inputs:
            advance(api, "1s")
            last = api.post(f"/v1/jobs/{name}/run", {"input": word}, wait="60s")
    assert [run["id"] for run in api.runs(state="failed", latest="true")] == [last["id"]]


def test_a_backlog_is_counted_by_key(api):
    api.batch([{"id": f"{key}:{n}", "task": 1, "key": key}
               for key, count in {"big": 3, "small": 1}.items() for n in range(count)])
    api.submit(task=1)
    api.await_stats("tasks", queued=5)
    backlog = api.get("/v1/pools/tasks/backlog")
    assert backlog["counted"] == 5 and backlog["keys"][0] == {"key": "big", "queued": 3}
    assert {item["key"] for item in backlog["keys"]} == {"big", "small", None}
    assert api.with_token("read", prefix="small:").get("/v1/pools/tasks/backlog") == {
        "keys": [{"key": "small", "queued": 1}], "counted": 1}
    api.refused(404, "GET", "/v1/pools/nowhere/backlog")

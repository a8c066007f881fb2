"""Sets of jobs, applied through the API."""

import json

import pytest

from harness import HOUR, size
from harness.clock import START, advance, at

A = {"id": "a", "every": "1h", "task": 1}
B = {"id": "b", "cron": "0 3 * * *", "task": 2}
NOTHING = {"created": [], "changed": [], "removed": [], "unchanged": [], "warnings": []}


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START).start()


def apply(api, *jobs, name="app", **query):
    return api.put(f"/v1/sets/{name}", {"jobs": jobs}, **query)


def test_a_set_becomes_equal_to_the_body(api):
    assert apply(api, A, B) == {**NOTHING, "created": ["a", "b"]}
    assert apply(api, {**A, "every": "2h"}, {**B, "id": "c"}) == {
        **NOTHING, "created": ["c"], "removed": ["b"],
        "changed": [{"id": "a", "fields": {"every": {"from": "1h", "to": "2h"}}}]}
    assert (api.job("b")["state"], api.job("b")["set"]) == ("cancelled", None)
    assert api.job_ids(set="app") == ["c", "a"]
    assert apply(api, B)["created"] == ["b"] and api.job("b")["state"] == "active"


def test_applying_again_changes_nothing_and_repeats_no_run(api, receiver):
    jobs = [A, B, {"id": "now", "http": receiver.url}, {"id": "soon", "in": "1h", "task": 1},
            {"id": "brief", "every": "1m", "times": 1, "http": receiver.url}]
    apply(api, *jobs)
    advance(api, "30m")
    before = api.items("/v1/jobs")
    again = apply(api, *[dict(reversed(job.items())) for job in jobs])
    assert again == {**NOTHING, "unchanged": [job["id"] for job in jobs]}
    assert api.items("/v1/jobs") == before and len(receiver.requests) == 2


def test_a_dry_run_says_the_same_and_changes_nothing(api):
    apply(api, A, B)
    before = api.items("/v1/jobs")
    jobs = [{**A, "priority": 3}, {**B, "id": "c"}]
    plan = apply(api, *jobs, dry_run="true")
    assert api.items("/v1/jobs") == before
    assert plan == apply(api, *jobs) and plan["created"] and plan["changed"] and plan["removed"]


def test_each_fields_difference(api):
    url = "https://app.example/hook"
    later = {"id": "a", "every": "1h", "at": at(24 * HOUR)}
    apply(api, {**later, "labels": {"x": "1"}, "key": "k", "http": {"url": url, "json": [1.5]}})
    (change,) = apply(api, {**later, "at": at(48 * HOUR), "labels": {"x": "1", "y": "2"},
                            "paused": True, "http": {"url": url, "json": {"n": None}}})["changed"]
    assert change["fields"] == {
        "at": {"from": at(24 * HOUR), "to": at(48 * HOUR)}, "labels.y": {"from": None, "to": "2"},
        "http.json": {"from": [1.5], "to": {"n": None}}, "key": {"from": "k", "to": None},
        "state": {"from": "active", "to": "paused"}}


def test_a_pause_stays_unless_the_set_says_otherwise(api):
    apply(api, A, {**B, "paused": False}, paused="true")
    assert apply(api, A, B)["unchanged"] == ["a", "b"]
    assert api.job_ids(state="paused") == ["a"]
    apply(api, A, B, paused="false")
    assert api.job_ids(state="paused") == []


def test_a_job_that_was_changed_or_cancelled_by_hand_is_put_back(api):
    apply(api, A, B)
    api.delete("/v1/jobs/a")
    api.patch("/v1/jobs/b", {"task": 3})
    assert [change["fields"] for change in apply(api, A, B)["changed"]] == [
        {"state": {"from": "cancelled", "to": "active"}}, {"task": {"from": 3, "to": 2}}]


def test_a_set_reads_back_as_it_can_be_put(api):
    jobs = [{"id": f"job-{n}", "in": "1h", "task": n} for n in range(size(1200, 100_000) - 2)]
    apply(api, A, B, *jobs)
    exported = api.get("/v1/sets/app")
    assert exported["jobs"][:2] == [A, {**B, "timezone": "UTC"}]
    assert len(api.put("/v1/sets/app", exported)["unchanged"]) == len(jobs) + 2


def test_sets_are_listed_and_deleted(api):
    apply(api, A, B, name="two")
    apply(api, {**A, "id": "c"}, name="one")
    assert list(api.pages("/v1/sets", limit=1)) == [
        [{"name": "one", "job_count": 1}], [{"name": "two", "job_count": 2}]]
    for query in ({"dry_run": "true"}, {}):
        assert api.delete("/v1/sets/two", **query)["removed"] == ["a", "b"]
    assert api.job_ids(state="active") == ["c"]
    for method in ("GET", "DELETE"):
        api.refused(404, method, "/v1/sets/two")


@pytest.mark.parametrize("holder", ["a plain job", "another set"])
def test_an_id_held_outside_refuses_the_whole_set(api, holder):
    apply(api, {**A, "id": "stays"})
    if holder == "a plain job":
        api.submit(**B)
    else:
        apply(api, B, name="other")
    assert '"b"' in api.refused(409, "PUT", "/v1/sets/app", {"jobs": [A, B]}).json["detail"]
    assert api.job_ids(state="active") == api.job_ids() == ["b", "stays"]


@pytest.mark.parametrize("bad, pointer", [
    ({"every": "1h", "task": 1}, "id"), (A, "id"), ({**B, "cron": "x"}, "cron"),
    ({**B, "pool": "nowhere"}, "pool"),
])
def test_each_fault_is_listed_with_its_line_and_nothing_changes(shared_api, bad, pointer):
    body = '{"jobs":[\n%s,\n%s,\n%s]}' % tuple(map(json.dumps, (A, bad, bad)))
    if pointer == "pool":
        body = body.replace('"b"', '"c"', 1)
    refusal = shared_api.refused(422, "PUT", "/v1/sets/bad", body).json
    assert [(fault["pointer"], fault["line"]) for fault in refusal["errors"]] == [
        (f"/jobs/1/{pointer}", 3), (f"/jobs/2/{pointer}", 4)]
    assert refusal["detail"].startswith("line 3: ") and shared_api.job_ids() == []


@pytest.mark.parametrize("status, body, query, words", [
    (422, {"jobs": []}, {}, "DELETE"), (422, [A], {}, '{"jobs"'),
    (400, "@daily true\n", {}, "format=crontab"), (422, {"jobs": [A]}, {"format": "xml"}, "format"),
    (422, {"jobs": [A]}, {"timezone": "CEST"}, "timezone"),
])
def test_refusals(shared_api, status, body, query, words):
    assert words in shared_api.refused(status, "PUT", "/v1/sets/bad", body, **query).json["detail"]


def test_commands_need_the_flag(new_server):
    api = new_server(allow_commands=None).start().api
    api.refused(403, "PUT", "/v1/sets/app", {"jobs": [A, {"id": "b", "command": "true"}]})
    assert api.job_ids() == []


@pytest.mark.threads
def test_two_applies_do_not_interleave(api, background):
    versions = [[{**A, "id": f"job-{n}", "task": version} for n in range(version, version + 1200)]
                for version in (0, 100)]
    replies = [reply.result() for reply in [background(apply, api, *jobs) for jobs in versions]]
    first, second = sorted(replies, key=lambda reply: len(reply["changed"]))
    assert len(first["created"]) == 1200
    assert [len(second[kind]) for kind in ("created", "changed", "removed")] == [100, 1100, 100]
    stored = sorted(api.get("/v1/sets/app")["jobs"], key=lambda job: int(job["id"][4:]))
    assert stored == versions[replies.index(second)]

"""Jobs that follow jobs."""

import pytest

from harness import HOUR, eventually
from harness.clock import START, advance, at

pytestmark = pytest.mark.both_stores


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START).start()


@pytest.fixture
def leaders(api):
    api.batch([{"id": "a", "manual": True, "command": "grep -v bad"},
               {"id": "b", "manual": True, "command": "grep -v bad"}])


def run(api, job_id, text="good"):
    advance(api, "1h")
    return api.run_now(job_id, input=text)


def why(api, job_id):
    return api.get(f"/v1/jobs/{job_id}/explain", at=advance(api, "1s"))["detail"]


def test_it_is_due_when_each_has_succeeded_since_its_last_run(server, api, leaders):
    job = api.submit(id="c", follows=["a", "b"], command="true")
    assert job["summary"] == "After a and b have succeeded"
    run(api, "a")
    run(api, "a")
    run(api, "b", "bad")
    server.crash_and_restart(test_clock=at(3 * HOUR))
    assert api.runs("c") == []
    assert 'job "b"' in why(api, "c") and "exited with code 1" in why(api, "c")
    ended = run(api, "b")
    (made,) = api.runs("c")
    assert (made["trigger"], made["due_at"]) == ("follows", ended["finished_at"])
    run(api, "b")
    assert len(api.runs("c")) == 1
    assert [(each["id"], each["met"]) for each in api.get("/v1/jobs/c/neighbours")["follows"]] == [
        ("a", False), ("b", True)]


@pytest.mark.parametrize("on, counts", [("failed", [0, 1]), ("finished", [1, 2])])
def test_the_other_forms(api, leaders, on, counts):
    api.submit(id="c", follows={"jobs": ["a"], "on": on}, command="true")
    assert [run(api, "a", text) and len(api.runs("c")) for text in ("good", "bad")] == counts


def test_a_pause_and_overlap_leave_records(api, leaders):
    api.submit(id="c", follows=["a"], task=1, paused=True)
    run(api, "a")
    api.post("/v1/jobs/c/resume")
    run(api, "a")
    run(api, "a")
    assert [each["reason"] for each in api.runs("c")] == ["paused", None, "overlap"]


def test_explain_goes_up_the_chain(api):
    api.batch([{"id": "a", "cron": "0 9 * * *", "task": 1},
               {"id": "b", "follows": ["a"], "task": 1},
               {"id": "c", "follows": ["b"], "task": 1}])
    assert f'"b". That one is waiting for a run to succeed in the job "a", which is next due at ' \
           f'{at(9 * HOUR)}' in why(api, "c")


def test_a_one_shot_that_has_just_ended_counts_and_is_kept(api):
    api.run_once(id="a", command="true", keep="1h")
    api.run_once(id="unfollowed", command="true", keep="1h")
    api.submit(id="b", follows=["a"], command="true")
    advance(api, "2h")
    assert api.runs("b")[0]["state"] == "succeeded"
    eventually(api.job_ids, ["b", "a"].__eq__)
    api.patch("/v1/jobs/b", {"every": "1d"})
    eventually(api.job_ids, ["b"].__eq__)


def test_it_is_bound_to_the_stored_job_and_not_to_its_id(api, leaders):
    api.submit(id="c", follows=["a"], command="true")
    api.delete("/v1/jobs/a", purge="true")
    api.submit(id="a", manual=True, command="cat")
    api.patch("/v1/jobs/c", {"description": "edited"})
    run(api, "a")
    assert api.runs("c") == [] and "purged" in why(api, "c")
    api.put_job("c", follows=["a"], command="true", description="edited")
    run(api, "a")
    assert len(api.runs("c")) == 1


def test_a_cycle_or_an_unknown_job_is_refused(api, leaders):
    api.submit(id="c", follows=["a"], task=1)
    api.submit(id="d", follows=["c"], task=1)
    for follows, cause in (["d"], "cycle"), (["a"], "itself"), (["x"], "no job"), ([], "list"):
        assert cause in api.refused(422, "PATCH", "/v1/jobs/a", {"follows": follows}).text
    for follows in "later", "never":
        api.refused(422, "POST", "/v1/batch", [{"id": "fine", "task": 1},
                                               {"id": "e", "follows": [follows], "task": 1},
                                               {"id": "later", "task": 1}])
    assert sorted(api.job_ids()) == ["a", "b", "c", "d"]


def test_a_set_may_list_them_in_any_order_and_turn_them_round(api):
    def put(x, y):
        return api.request("PUT", "/v1/sets/s", {"jobs": [{"id": "x", "task": 1, **x},
                                                          {"id": "y", "task": 1, **y}]})
    put({"follows": ["y"]}, {"manual": True}).expect(200)
    assert put({"follows": ["y"]}, {"manual": True}).json["changed"] == []
    assert put({"follows": ["y"]}, {"follows": ["x"]}).expect(422).pointers == ["/jobs/1/follows"]
    assert put({"follows": ["y"]}, {"follows": ["z"]}).expect(422).pointers == ["/jobs/1/follows"]
    put({"manual": True}, {"follows": ["x"]}).expect(200)
    neighbours = api.get("/v1/jobs/x/neighbours")
    assert (neighbours["follows"], neighbours["followers"][0]["id"]) == ([], "y")


def test_a_token_follows_and_is_shown_only_what_it_sees(api):
    tenant = api.with_token("write", prefix="t:")
    api.submit(id="hidden", manual=True, task=1)
    refusals = [tenant.refused(422, "POST", "/v1/jobs", {"follows": [name], "task": 1}).text
                .replace(name, "") for name in ("hidden", "missing")]
    assert refusals[0] == refusals[1]
    tenant.submit(id="t:a", manual=True, task=1)
    api.submit(id="watcher", follows=["t:a"], task=1)
    api.submit(id="t:b", follows=["hidden"], task=1)
    assert tenant.get("/v1/jobs/t:a/neighbours")["followers"] == []
    assert tenant.get("/v1/jobs/t:b/neighbours")["follows"][0]["state"] is None
    tenant.refused(422, "PATCH", "/v1/jobs/t:b", {"follows": {"jobs": ["hidden"], "on": "failed"}})


def test_a_command_downstream_makes_it_a_command_job(api):
    writer = api.with_token("write")
    writer.batch([{"id": "a", "manual": True, "task": 1}, {"id": "b", "follows": ["a"], "task": 1}])
    api.submit(id="c", follows=["b"], command="true")
    for method, path, body in [("POST", "a/run", None), ("PATCH", "a", {"every": "1s"}),
                               ("POST", "a/pause", None), ("DELETE", "b", None)]:
        assert writer.refused(403, method, f"/v1/jobs/{path}", body).json["code"] == (
            "command_needs_admin")
    api.delete("/v1/jobs/c")
    writer.post("/v1/jobs/a/run")

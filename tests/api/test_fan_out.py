"""Steps with `each`."""

import json
from collections import Counter

import pytest

from harness import HOLD, WAIT, Answer, ending, eventually, postgres, size
from harness.store_files import run_sql, traces

pytestmark = [pytest.mark.both_stores, pytest.mark.threads]


def echo(request):
    return Answer(200, request.body)


def fan(count, url, *later, **each):
    return [{"command": f"seq {count}"}, {"http": url, "each": {"lines": True, **each}}, *later]


def run_of(api, job_id="a"):
    return api.await_runs(job_id, 1)[0]


def items(api, run, **filters):
    return api.items(f"/v1/runs/{run['id']}/items", **filters)


def stored_items(server):
    query, url = "SELECT count(*) FROM run WHERE parent_id > 0", server.flags["store"]
    return int(postgres.sql(url, query) if url else run_sql(server.store, query)[0][0])


def test_each_element_is_an_item_and_the_next_step_gets_them_all_in_order(api, listen):
    work, last = listen(echo), listen()
    listed = [{"n": 1.10}, "text", [1], None, *range(size(600, 99_996))]
    api.submit(id="a", manual=True, steps=[{"http": work.url, "each": True}, {"http": last.url}])
    api.post("/v1/jobs/a/run", {"input": listed})
    # All of them may take longer than one wait.
    for count in range(0, len(listed), 10_000):
        eventually(lambda: len(work.requests) > count)
    run = api.await_run("a", "succeeded")
    assert run["items"] == [
        {"step": 1, "count": len(listed), "succeeded": len(listed), "failed": 0}]
    (joined,) = last.requests
    assert [json.loads(item["output"]) for item in joined.json] == listed
    assert len({request.headers["webhook-id"] for request in work.requests}) == len(listed)
    assert [each["id"] for each in api.runs()] == [run["id"]]
    assert api.get("/v1/status")["runs"]["succeeded"] == 1
    third = items(api, run)[2]
    assert (third["parent"], third["item"], api.output(third)) == (run["id"], 3, "[1]")


@pytest.mark.parametrize("printed, each, handed", [
    (r"\357\273\277a b\r\n\r\n  \nc", {"lines": True}, ["a b\n", "c\n"]),
    (r' [ "a" ,\n{"b": 1.10} ]\n', True, ['"a"\n', '{"b": 1.10}\n']),
    ("[]", True, []), ("", True, []), ("", {"lines": True}, [])])
def test_lists_as_programs_print_them(shared_api, printed, each, handed):
    run = shared_api.run_once(steps=[{"command": ["printf", printed]},
                                     {"command": "cat", "each": each}, {"command": "cat"}])
    assert [item["output"] for item in json.loads(shared_api.output(run))] == handed


@pytest.mark.parametrize("command, each, reason, cause", [
    ("seq 3", True, "launch", "lines"), ("echo '[1,'", True, "launch", "no valid JSON"),
    ("seq 100001", {"lines": True}, "too_large", "100000"),
    ("head -c 65M /dev/zero", True, "too_large", "too large")])
def test_what_is_no_list_fails_with_the_cause(shared_api, command, each, reason, cause):
    run = shared_api.run_once(steps=[{"command": command}, {"command": "cat", "each": each}])
    assert ending(run) == ("failed", reason) and cause in run["error"]


def test_a_join_past_64_mib_fails(shared_api):
    run = shared_api.run_once(steps=[
        {"command": "seq 12"}, {"command": "head -c 1M /dev/zero", "each": {"lines": True}},
        {"command": "wc"}])
    assert ending(run) == ("failed", "too_large") and run["items"][0]["succeeded"] == 12


def test_failures_past_tolerate_fail_one_run_and_a_retry_repeats_only_those(api, listen):
    work, last, alerts = listen(lambda r: 400 if r.json % 2 else echo(r)), listen(), listen()
    api.put("/v1/alerts/ops", {"http": alerts.url, "fold": False, "on": ["failed"]})
    run = api.run_once(id="a", steps=fan(600, work.url, {"http": last.url}, tolerate=1))
    assert (ending(run), run["error"]) == (("failed", "items"), "300 of 600 items failed")
    assert [item["item"] for item in items(api, run, state="failed")] == list(range(1, 600, 2))
    api.refused(409, "POST", f"/v1/runs/{items(api, run)[0]['id']}/retry")
    work.script(lambda request: 400 if request.json == 7 else echo(request))
    api.patch("/v1/jobs/a", {"description": "edited"})
    api.post(f"/v1/runs/{run['id']}/retry")
    api.await_run("a", "succeeded")
    assert Counter(request.json for request in work.requests) == {
        n: 1 + n % 2 for n in range(1, 601)}
    assert len({request.headers["webhook-id"] for request in work.requests}) == 600
    assert last.requests[0].json[5:7] == [{"state": "succeeded", "output": "6"},
                                          {"state": "failed", "output": None}]
    assert len(eventually(lambda: alerts.requests)) == 1


def test_concurrency_pause_and_overlap(api, listen):
    work = listen(HOLD)
    api.submit(id="a", every="100ms", steps=fan(9, work.url, concurrency=3))
    work.await_held(3)
    api.await_runs("a", 1, state="skipped")
    assert "of the 9 items of step 2" in api.why("a")
    api.post("/v1/jobs/a/pause")
    work.release()
    eventually(lambda: run_of(api)["items"][0]["succeeded"] == 3)
    api.fence()
    assert len(work.requests) == 3
    api.post("/v1/jobs/a/resume")
    work.await_held(3)
    work.open()
    api.await_run("a", "succeeded")
    assert work.peak == 3


def test_other_jobs_of_the_pool_do_not_wait_for_the_whole_list(api, listen):
    work = listen(HOLD)
    api.make_pool("one", "fixed", size=1, queue_capacity=10)
    api.submit(id="a", pool="one", steps=fan(1000, work.url))
    work.await_held(1)
    api.submit(id="other", pool="one", http=work.url)
    api.await_run("other", "queued")
    work.open()
    api.await_job("other", "succeeded")
    assert work.jobs.index("other") < 10


@pytest.mark.parametrize("how", ["run", "job", "pool"])
def test_a_cancel_ends_the_items_and_a_retry_goes_on(api, listen, how):
    work = listen(200, 200, HOLD)
    steps = fan(400, work.url, {"command": "true", "always": True})
    api.submit(id="a", manual=True, steps=steps)
    run = api.post("/v1/jobs/a/run")
    work.await_held(56)
    eventually(lambda: api.run(run["id"])["items"][0]["succeeded"] == 2)
    {"run": lambda: api.post(f"/v1/runs/{run['id']}/cancel"),
     "job": lambda: api.delete("/v1/jobs/a", interrupt="true"),
     "pool": lambda: api.post("/v1/pools/http/shutdown", {"mode": "now"}, wait=WAIT)}[how]()
    assert len(api.await_run("a", "cancelled")["attempts"]) == 1
    assert {item["state"] for item in items(api, run)} == {"succeeded", "cancelled"}
    work.open()
    api.post("/v1/pools/http/resume")
    api.put_job("a", manual=True, steps=steps)
    api.post(f"/v1/runs/{run['id']}/retry")
    assert api.await_run("a", "succeeded")["items"][0]["succeeded"] == 400


def test_a_purge_and_clean_up_take_the_items_along(server, api, listen):
    work = listen(lambda request: 200 if request.json < 700 else HOLD)
    api.submit(id="a", steps=fan(900, work.url))
    eventually(lambda: run_of(api).get("items", [{}])[0].get("succeeded") == 699)
    api.delete("/v1/jobs/a", purge="true")
    assert stored_items(server) == 0
    eventually(lambda: work.held, [].__eq__)
    api.submit(keep="1ms", steps=fan(300, work.url))
    eventually(lambda: (api.job_ids(), stored_items(server)), ([], 0).__eq__)
    server.stop()
    if not server.flags["store"]:
        server.assert_sound()


def test_the_join_starts_once_through_kills(server, api, listen):
    work = listen(echo)
    count = size(900, 20_000)
    api.submit(id="a", steps=fan(count, work.url, {"task": "join"}, concurrency=50))
    for kill in range(1, 4):
        eventually(lambda: len(work.requests) > count * kill // 4)
        server.crash_and_restart()
    joined = json.loads(api.await_lease()["input"])
    assert [int(item["output"]) for item in joined] == list(range(1, count + 1))
    assert api.lease() == []


def test_items_that_are_being_retried_make_the_run_failing(api, listen):
    work, alerts = listen(500), listen()
    api.put("/v1/alerts/ops", {"http": alerts.url, "failing_after": "100ms", "fold": False})
    api.submit(id="a", steps=fan(3, work.url))
    assert eventually(lambda: alerts.requests)[0].json["run"]["id"] == run_of(api)["id"]


@pytest.mark.sqlite_only
def test_a_secret_in_a_list_or_a_join_is_sealed_and_goes_only_where_it_may(server, api, receiver):
    api.put("/v1/secrets/key", {"value": "s3cret-value"})
    tell = {"command": {"run": "echo $KEY", "env": {"KEY": {"secret": "key"}}}}
    lines = {"each": {"lines": True}}
    for steps, reason in [([{"http": receiver.url, **lines}], "items"),
                          ([{"command": "cat", **lines}, {"http": receiver.url}], "denied")]:
        assert ending(api.run_once(steps=[tell, *steps])) == ("failed", reason)
    assert not receiver.requests and not traces(server, b"s3cret-value")


@pytest.mark.postgres
def test_three_nodes_share_the_items_and_join_and_follow_once(cluster, listen):
    nodes = [cluster.add(name, node_timeout="3s") for name in "abc"]
    api, work, last = nodes[0].api, listen(echo), listen()
    count = size(1500, 20_000)
    api.submit(id="a", manual=True, steps=fan(count, work.url, {"in": "100ms", "task": 1}))
    api.submit(id="b", follows=["a"], http=last.url)
    run = api.post("/v1/jobs/a/run")
    eventually(lambda: len(work.requests) > count // 2)
    nodes[2].kill()
    lease = nodes[1].api.await_lease()
    assert [int(item["output"]) for item in json.loads(lease["input"])] == [*range(1, count + 1)]
    api.settle(lease, "complete")
    api.await_run("b", "succeeded")
    assert len(last.requests) == len(api.runs("b")) == 1 and api.lease() == []
    assert len({item["attempts"][-1]["node"] for item in items(api, run)}) > 1


def leases(receiver, count):
    eventually(lambda: len(receiver.requests) == count)
    return [request.headers["duewheel-lease"] for request in receiver.requests]


@pytest.mark.parametrize("second", ["retried", "run in a pause"])
def test_two_runs_take_turns(api, listen, second):
    work = listen(202)
    api.submit(id="a", manual=True,
               steps=[{"http": {"url": work.url, "async": True}, "each": True}])
    first = api.post("/v1/jobs/a/run", {"input": [1]})
    (lease,) = leases(work, 1)
    if second == "retried":
        api.post(f"/v1/leases/{lease}/fail", {"retry": False})
        api.await_run("a", "failed")
        api.post("/v1/jobs/a/run", {"input": [2]})
        lease = leases(work, 2)[1]
        api.post(f"/v1/runs/{first['id']}/retry")
    else:
        api.post("/v1/jobs/a/pause")
        api.post("/v1/jobs/a/run", {"input": [2]})
        api.post("/v1/jobs/a/resume")
    sent = len(work.requests)
    for _ in range(3):
        api.run_once(command="true")
    assert len(work.requests) == sent == (2 if second == "retried" else 1)
    api.post(f"/v1/leases/{lease}/complete")
    leases(work, sent + 1)

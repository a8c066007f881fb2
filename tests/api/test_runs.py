"""Reading, following, cancelling and retrying runs."""

import pytest

from harness import HOLD, HOUR, WAIT, Answer, iso, ms, now_ms, outcomes

pytestmark = pytest.mark.both_stores

NOW_MS = now_ms()


@pytest.fixture(scope="module")
def history(shared_api):
    api = shared_api
    api.run_once(id="old", at=iso(NOW_MS - 2 * HOUR), command="true", labels={"user": "1"})
    api.run_once(id="broken", at=iso(NOW_MS - HOUR), command="false", pool="single", key="acme")
    api.submit(id="waiting", task=1, labels={"user": "1"})
    api.await_run("waiting", "queued")
    return api


def follow(api, path):
    stream = api.open("GET", f"{path}/output", connection=api.connect(), follow="true")
    assert stream.status == 200
    return stream


def test_the_shape_of_a_run(api):
    run = api.run_once(id="a", command="true")
    assert run.keys() >= {"id", "job", "state", "reason", "trigger", "pool", "due_at", "started_at",
                          "finished_at", "late_ms", "next_attempt_at", "attempts"}
    (attempt,) = run["attempts"]
    assert attempt.items() >= {"number": 1, "step": 1, "pool": "commands", "worker": "commands-1",
                               "outcome": "succeeded", "exit_code": 0, "error": None}.items()
    assert "node" in attempt
    assert ms(run["due_at"]) <= ms(attempt["started_at"]) <= ms(attempt["finished_at"])
    assert run["started_at"] == attempt["started_at"]


def test_a_running_attempt_is_on_the_record(api, gate):
    api.submit(id="a", command=gate.hold)
    gate.await_pids(1)
    (run,) = api.runs("a")
    assert (run["state"], run["finished_at"], outcomes(run)) == ("running", None, [None])


@pytest.mark.parametrize("query, jobs", [
    ({}, ["waiting", "broken", "old"]),
    ({"job": "broken"}, ["broken"]),
    ({"state": "failed"}, ["broken"]),
    ({"state": "queued"}, ["waiting"]),
    ({"pool": "commands"}, ["old"]),
    ({"key": "acme"}, ["broken"]),
    ({"label": "user=1"}, ["waiting", "old"]),
    ({"label": "user=1", "state": "succeeded"}, ["old"]),
    pytest.param({"since": iso(NOW_MS - HOUR)}, ["waiting", "broken"], id="since"),
    pytest.param({"until": (NOW_MS - HOUR) // 1000 + 1}, ["broken", "old"], id="until"),
], ids=str)
def test_filters_at_any_page_size(history, query, jobs):
    for limit in (100, 1):
        assert [run["job"] for run in history.items("/v1/runs", limit=limit, **query)] == jobs


def test_a_jobs_runs_are_newest_first_and_last_is_the_newest(api):
    api.submit(id="a", every="1h", command="cat")
    api.refused(404, "GET", "/v1/jobs/a/runs/last")
    runs = [api.run_now("a", input=f"run {number}") for number in range(5)]
    assert api.items("/v1/jobs/a/runs", limit=2) == runs[::-1]
    assert api.get("/v1/jobs/a/runs/last") == runs[-1]
    assert api.request("GET", "/v1/jobs/a/runs/last/output").text == "run 4"


def test_wait_holds_until_the_run_has_finished(api, background):
    api.submit(id="a", task=1)
    lease = api.await_lease()
    path = f"/v1/runs/{lease['run']}"
    waiting = background(api.get, path, wait=WAIT)
    assert api.get(path, wait="100ms")["state"] == "running"
    api.settle(lease, "complete")
    assert waiting.result()["state"] == api.get(path, wait="5m")["state"] == "succeeded"


def test_each_attempt_has_its_own_output_as_plain_text(api):
    run = api.run_once(command='echo "<b>try $DUEWHEEL_ATTEMPT"; false',
                       retry={"attempts": 2, "backoff": "10ms"})
    path = f"/v1/runs/{run['id']}/output"
    reply = api.request("GET", path)
    assert (reply.text, reply.headers.get_content_type()) == ("<b>try 2\n", "text/plain")
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert api.output(run, attempt=1) == "<b>try 1\n"
    api.refused(404, "GET", path, attempt=3)
    api.refused(422, "GET", path, attempt=0)


@pytest.mark.threads
def test_follow_streams_while_the_command_runs(api, gate):
    api.submit(id="a", command=f"echo before; {gate.hold}; echo after")
    run = api.await_run("a", "running")
    streams = [follow(api, f"/v1/runs/{run['id']}"), follow(api, "/v1/jobs/a/runs/last")]
    assert [stream.readline() for stream in streams] == [b"before\n"] * 2
    assert api.output(run) == "before\n"
    gate.open()
    assert [stream.read() for stream in streams] == [b"after\n"] * 2


def test_follow_of_a_finished_run_gives_all_and_ends(api):
    run = api.run_once(command="echo all")
    assert follow(api, f"/v1/runs/{run['id']}").read() == b"all\n"


def test_follow_waits_for_a_queued_run(api):
    api.post("/v1/pools/commands/pause")
    api.submit(id="a", command="echo at last")
    stream = follow(api, f"/v1/runs/{api.await_run('a', 'queued')['id']}")
    api.post("/v1/pools/commands/resume")
    assert stream.read() == b"at last\n"


@pytest.mark.threads
def test_a_follower_that_leaves_does_no_harm(api, gate):
    api.submit(id="a", command=f"echo before; {gate.hold}; seq 100000")
    stream = follow(api, f"/v1/runs/{api.await_run('a', 'running')['id']}")
    stream.readline()
    stream.close()
    gate.open()
    assert api.output(api.await_run("a", "succeeded")).endswith("\n100000\n")


def test_cancelling_a_queued_run_ends_its_one_shot(api):
    api.submit(id="a", task=1)
    path = f"/v1/runs/{api.await_run('a', 'queued')['id']}/cancel"
    assert api.post(path)["state"] == api.post(path)["state"] == "cancelled"
    assert api.job("a")["state"] == "cancelled"
    assert api.lease() == []


@pytest.mark.threads
@pytest.mark.parametrize("pool", ["http", "parallel"])
def test_cancelling_a_running_run_interrupts_it_and_leaves_the_series(api, listen, pool):
    receiver = listen(HOLD)
    api.submit(id="a", every="1h", in_="0s", http=receiver.url, pool=pool, timeout="1h")
    (request,) = receiver.await_held(1)
    reply = api.post(f"/v1/runs/{request.headers['webhook-id']}/cancel")
    assert reply["state"] in ("running", "cancelled")
    assert outcomes(api.await_run("a", "cancelled")) == ["cancelled"]
    receiver.await_held(0)
    assert api.job("a")["state"] == "active"


@pytest.mark.parametrize("verb", ["cancel", "retry"])
def test_a_run_that_succeeded_is_final(api, verb):
    run = api.run_once(command="true")
    api.refused(409, "POST", f"/v1/runs/{run['id']}/{verb}")
    api.refused(404, "POST", f"/v1/runs/{run['id']}0/{verb}")


def test_retry_gives_fresh_attempts_under_the_same_id(api, listen):
    receiver = listen(500, 500, 500, Answer(body=b"mended"))
    failed = api.run_once(id="a", http=receiver.url, retry={"attempts": 2, "backoff": "10ms"})
    assert api.post(f"/v1/runs/{failed['id']}/retry")["id"] == failed["id"]
    run = api.get(f"/v1/runs/{failed['id']}", wait=WAIT)
    assert outcomes(run) == ["status"] * 3 + ["succeeded"]
    assert {request.headers["webhook-id"] for request in receiver.requests} == {run["id"]}
    assert (api.job("a")["state"], api.output(run)) == ("succeeded", "mended")


def test_retry_takes_the_current_action_under_a_new_webhook_id(api, listen, receiver):
    failed = api.run_once(id="a", http=listen(404).url)
    api.patch("/v1/jobs/a", {"http": receiver.url})
    api.post(f"/v1/runs/{failed['id']}/retry")
    assert api.await_run("a", "succeeded")["id"] == failed["id"]
    assert receiver.requests[0].headers["webhook-id"] != failed["id"]


def test_a_run_keeps_the_action_that_it_was_made_with(api):
    api.submit(id="a", every="1h", in_="0s", task="old")
    api.await_run("a", "queued")
    api.patch("/v1/jobs/a", {"task": "new"})
    assert api.await_lease()["task"] == "old"


def test_a_cancelled_run_can_be_retried_unless_its_job_is_cancelled(api):
    api.submit(id="a", every="1h", task=1)
    path = f"/v1/runs/{api.post('/v1/jobs/a/run')['id']}"
    api.refused(409, "POST", f"{path}/retry")
    api.post(f"{path}/cancel")
    assert api.post(f"{path}/retry")["state"] == "queued"
    api.delete("/v1/jobs/a")
    api.refused(409, "POST", f"{path}/retry")

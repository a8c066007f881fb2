"""Pause, resume, run now and ?wait=."""

import pytest

from harness import HOLD, WAIT, assert_whole_grid, eventually, iso, ms, now_ms, outcomes


def test_a_paused_one_shot_makes_its_run_on_resume(api, receiver):
    job = api.submit(id="a", in_="10ms", http=receiver.url, paused=True)
    assert job["state"] == "paused"
    api.fence()
    assert api.runs("a") == []
    api.post("/v1/jobs/a/resume")
    assert api.await_run("a", "succeeded")["due_at"] == job["at"]


def test_due_times_in_a_pause_are_skipped_on_the_record(api, receiver):
    job = api.submit(id="a", every="50ms", http=receiver.url)
    api.await_run("a", "succeeded")
    paused = api.post("/v1/jobs/a/pause")
    assert (paused["state"], paused["next_run_at"]) == ("paused", None)
    paused_ms = now_ms()
    api.fence(in_="300ms")
    resumed_ms = now_ms()
    assert api.post("/v1/jobs/a/resume")["state"] == "active"
    api.await_runs("a", 1, state="succeeded", since=iso(resumed_ms))

    records = api.runs("a")
    assert_whole_grid(records, ms(job["next_run_at"]), 50)
    (skip,) = [record for record in records if record["reason"] == "paused"]
    assert skip["count"] >= 5
    assert not [run for run in records
                if run["started_at"] and paused_ms < ms(run["started_at"]) < resumed_ms]


def test_a_pause_lets_an_attempt_end_and_holds_its_retry(server, listen):
    api, receiver = server.api, listen(HOLD, 200)
    api.submit(id="a", http=receiver.url, retry={"backoff": "10ms"})
    receiver.await_held(1)
    api.post("/v1/jobs/a/pause")
    receiver.release(500)
    eventually(lambda: outcomes(api.runs("a")[0]) == ["status"])
    server.restart()
    api.fence()
    assert len(api.runs("a")[0]["attempts"]) == 1
    api.post("/v1/jobs/a/resume")
    assert outcomes(api.await_run("a", "succeeded")) == ["status", "succeeded"]


def test_a_pause_holds_a_queued_run(api):
    api.submit(id="a", task=1)
    api.await_run("a", "queued")
    api.post("/v1/jobs/a/pause")
    assert api.lease() == []
    api.post("/v1/jobs/a/resume")
    assert api.await_lease()["job"] == "a"


def test_a_write_without_paused_leaves_it_as_it_is(api):
    api.put_job("a", every="1h", task=1, paused=True)
    assert api.put_job("a", every="2h", task=1)["state"] == "paused"
    assert api.patch("/v1/jobs/a", {"priority": 1})["state"] == "paused"
    assert api.patch("/v1/jobs/a", {"paused": False})["state"] == "active"


@pytest.mark.parametrize("verb, state", [("pause", "paused"), ("resume", "active")])
def test_pause_and_resume_may_be_repeated(api, verb, state):
    api.submit(id="a", every="1h", task=1)
    assert [api.post(f"/v1/jobs/a/{verb}")["state"] for _ in range(2)] == [state] * 2


@pytest.mark.parametrize("verb", ["pause", "resume", "run"])
def test_a_cancelled_or_unknown_job_refuses(api, verb):
    api.submit(id="a", every="1h", task=1)
    api.delete("/v1/jobs/a")
    api.refused(409, "POST", f"/v1/jobs/a/{verb}")
    api.refused(404, "POST", f"/v1/jobs/b/{verb}")


@pytest.mark.parametrize("schedule", [
    {"in": "1h"}, {"every": "1h"}, {"every": "1h", "paused": True},
], ids=str)
def test_run_now_is_an_extra_run(api, receiver, schedule):
    before = api.submit(id="a", http=receiver.url, **schedule)
    run = api.request("POST", "/v1/jobs/a/run", wait=WAIT).expect(201).json
    assert (run["job"], run["trigger"], run["state"]) == ("a", "manual", "succeeded")
    after = api.job("a")
    assert (after["state"], after["next_run_at"]) == (before["state"], before["next_run_at"])


def test_manual_runs_wait_their_turn(api, listen):
    receiver = listen(HOLD)
    api.submit(id="a", every="1h", http=receiver.url)
    ids = [api.post("/v1/jobs/a/run")["id"] for _ in range(3)]
    receiver.await_held(1)
    api.fence()
    assert [run["state"] for run in api.runs("a")] == ["running", "queued", "queued"]
    receiver.open()
    assert [request.headers["webhook-id"] for request in receiver.await_requests(3)] == ids


@pytest.mark.parametrize("given, text", [
    ('"two\\nlines"', "two\nlines"), ('{"price":19.90}', '{"price":19.90}'),
])
def test_input_takes_the_place_of_body_or_stdin(api, receiver, given, text):
    api.submit(id="hook", every="1h", http={"url": receiver.url, "body": "usual"})
    api.submit(id="command", every="1h", command="cat")
    api.submit(id="task", every="1h", task=1)
    body = '{"input":%s}' % given
    api.post("/v1/jobs/hook/run", body, wait=WAIT)
    assert receiver.requests[0].body.decode() == text
    assert api.output(api.post("/v1/jobs/command/run", body, wait=WAIT)) == text
    api.post("/v1/jobs/task/run", body)
    assert api.await_lease()["input"] == text


def test_run_now_refuses_unknown_fields(api):
    api.submit(id="a", every="1h", task=1)
    assert "input" in api.refused(422, "POST", "/v1/jobs/a/run", {"imput": "x"}).text
    assert api.runs() == []


def test_wait_holds_the_reply_through_retries(api, listen):
    job = {"in": "50ms", "http": listen(500, 200).url, "retry": {"backoff": "50ms"}}
    reply = api.request("POST", "/v1/jobs", job, wait=WAIT).expect(201).json
    assert reply["state"] == reply["last_run"]["state"] == "succeeded"


def test_a_wait_that_runs_out_gives_the_job_as_it_is(api):
    job = api.request("POST", "/v1/jobs", {"task": 1}, wait="200ms").expect(201).json
    assert now_ms() >= ms(job["created_at"]) + 199
    assert (job["state"], job["last_run"]["state"]) == ("active", "queued")


@pytest.mark.parametrize("query", [{}, {"purge": "true"}], ids=["cancel", "purge"])
def test_a_wait_ends_with_its_job(api, background, query):
    waiting = background(api.request, "POST", "/v1/jobs", {"id": "a", "in": "1h", "task": 1},
                         wait="5m")
    eventually(api.job_ids)
    api.delete("/v1/jobs/a", **query)
    assert waiting.result().expect(201).json["id"] == "a"


@pytest.mark.parametrize("wait", ["6m", "30", "soon"])
def test_a_bad_wait_makes_no_job(api, wait):
    assert "wait" in api.refused(422, "POST", "/v1/jobs", {"task": 1}, wait=wait).text
    assert api.job_ids() == []


@pytest.mark.threads
def test_waiting_requests_hold_up_nobody(api, listen, background):
    receiver = listen(HOLD)
    waiting = [background(api.run_once, http=receiver.url) for _ in range(30)]
    receiver.await_held(30)
    api.fence()
    assert not any(request.done() for request in waiting)
    receiver.open()
    assert {request.result()["state"] for request in waiting} == {"succeeded"}

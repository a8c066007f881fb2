"""Pipelines."""

import pytest

from harness import HOLD, WAIT, Answer, ending, size

pytestmark = pytest.mark.both_stores


def trail(run, field):
    return [attempt[field] for attempt in run["attempts"]]


def test_each_steps_output_is_the_next_ones_input(api, listen):
    first, last = listen(Answer(body=b"hello")), listen(Answer(body=b"thanks"))
    api.submit(id="a", steps=[
        {"name": "fetch", "http": first.url},
        {"command": "tr a-z A-Z; echo noise >&2"},
        {"task": "decorate"},
        {"http": last.url},
    ])
    lease = api.await_lease()
    assert (lease["task"], lease["input"]) == ("decorate", "HELLO")
    api.settle(lease, "complete", output="*HELLO*")
    run = api.await_run("a", "succeeded")

    assert (last.requests[0].method, last.requests[0].body) == ("POST", b"*HELLO*")
    assert trail(run, "step") == trail(run, "number") == [1, 2, 3, 4]
    assert trail(run, "pool") == ["http", "commands", "tasks", "http"]
    assert [receiver.requests[0].headers["webhook-id"] for receiver in (first, last)] == [
        f"{run['id']}_1", f"{run['id']}_4"]
    assert (api.output(run, attempt=1), api.output(run)) == ("hello", "thanks")


def test_a_step_that_brings_its_own_input_keeps_it(api, receiver):
    run = api.run_once(steps=[
        {"command": "echo ignored"},
        {"command": {"run": "cat", "stdin": "mine"}},
        {"http": {"url": receiver.url, "json": {"own": True}}},
    ])
    assert (api.output(run, attempt=2), receiver.requests[0].json) == ("mine", {"own": True})


def test_bytes_are_handed_over_unchanged(api, listen):
    every_byte = bytes(range(256))
    receiver = listen(Answer(body=every_byte))
    api.run_once(steps=[{"http": receiver.url}, {"command": "cat"}, {"http": receiver.url}])
    assert receiver.requests[1].body == every_byte


def test_a_manual_runs_input_goes_to_the_first_step(api):
    api.submit(id="a", every="1h", steps=[{"command": "tr a b"}, {"command": "tr b c"}])
    assert api.output(api.run_now("a", input="a-z")) == "c-z"


def test_a_steps_pool_moves_it_and_all_after_it(api, receiver):
    hook = {"http": receiver.url}
    run = api.run_once(pool="single", steps=[
        hook, {"command": "true"}, {**hook, "pool": "parallel"}, hook, {**hook, "pool": "http"},
        {"command": "true"}])
    assert trail(run, "pool") == ["single", "single", "parallel", "parallel", "http", "commands"]


@pytest.mark.threads
def test_chains_between_two_pools_of_one_worker_do_not_deadlock(api, receiver):
    count = size(40, 100)
    for name in ("left", "right"):
        api.make_pool(name, "fixed", size=1)
    routes = [("left", "right", "left"), ("right", "left", "right")] * (count // 2)
    ids = api.batch({"steps": [{"http": receiver.url, "pool": pool} for pool in route]}
                    for route in routes)["ids"]
    runs = {run["job"]: run for run in api.await_runs(None, count, state="succeeded")}
    assert [trail(runs[job_id], "worker") for job_id in ids] == [
        [f"{pool}-1" for pool in route] for route in routes]


def test_each_step_has_its_own_attempts_and_timeout(api, listen):
    run = api.run_once(retry={"attempts": 2, "backoff": "10ms"}, steps=[
        {"http": listen(500, 200).url},
        {"http": listen(HOLD).url, "timeout": "100ms", "retry": {"attempts": 3, "backoff": "10ms"}},
        {"command": "true"},
    ])
    assert (ending(run), trail(run, "step")) == (("failed", "timeout"), [1, 1, 2, 2, 2])


def test_a_manual_retry_goes_on_from_the_step_that_failed(api, listen):
    receiver = listen(400, 200)
    failed = api.run_once(steps=[{"command": "echo $$"}, {"http": receiver.url}])
    api.post(f"/v1/runs/{failed['id']}/retry")
    run = api.get(f"/v1/runs/{failed['id']}", wait=WAIT)
    assert (run["state"], trail(run, "step")) == ("succeeded", [1, 2, 2])
    assert [request.body.decode() for request in receiver.requests] == [
        api.output(run, attempt=1)] * 2


def test_a_manual_retry_of_changed_steps_starts_at_the_first(api):
    failed = api.run_once(id="a", steps=[{"command": "true"}, {"command": "false"}])
    api.patch("/v1/jobs/a", {"steps": [{"command": "true"}, {"command": "true"}]})
    api.post(f"/v1/runs/{failed['id']}/retry")
    assert trail(api.await_run("a", "succeeded"), "step") == [1, 2, 1, 2]


def test_a_restart_goes_on_from_the_step_that_was_cut_off(server, listen):
    first, second = listen(Answer(body=b"carried")), listen(HOLD, 200)
    server.api.submit(id="a", steps=[{"http": first.url}, {"http": second.url}])
    second.await_held(1)
    server.crash_and_restart()
    assert trail(server.api.await_run("a", "succeeded"), "step") == [1, 2, 2]
    assert [request.body for request in second.requests] == [b"carried"] * 2


def test_a_cancel_starts_no_further_step(api, listen, receiver):
    first = listen(HOLD)
    api.submit(id="a", steps=[{"http": first.url}, {"http": receiver.url}])
    first.await_held(1)
    api.delete("/v1/jobs/a")
    first.release()
    assert trail(api.await_run("a", "cancelled"), "step") == [1]


@pytest.mark.parametrize("action", ["http", "command"])
def test_output_that_was_cut_short_is_not_handed_over(api, listen, receiver, action):
    source = listen(Answer(body=b"x" * 70_000)).url if action == "http" else "seq 1000000"
    run = api.run_once(steps=[{action: source}, {"http": receiver.url}])
    assert (ending(run), receiver.requests) == (("failed", "too_large"), [])
    unused = api.run_once(steps=[{action: source}, {"http": {"url": receiver.url, "body": "own"}}])
    assert unused["state"] == "succeeded"


@pytest.mark.parametrize("steps, pointer", [
    ([], "/steps"),
    ({"task": 1}, "/steps"),
    ([{"task": 1}, {"name": "idle"}], "/steps/1"),
    ([{"task": 1, "command": "true"}], "/steps/0"),
    ([{"steps": [{"task": 1}]}], "/steps/0"),
    ([{"task": 1}, {"command": "true", "pool": "http"}], "/steps/1/pool"),
    ([{"task": 1}, {"task": 1, "pool": "nowhere"}], "/steps/1/pool"),
    ([{"task": 1, "timeout": 5}], "/steps/0/timeout"),
], ids=str)
def test_faulty_steps_are_pointed_at(shared_api, steps, pointer):
    reply = shared_api.refused(422, "POST", "/v1/jobs", {"steps": steps})
    assert reply.pointers[0].startswith(pointer)

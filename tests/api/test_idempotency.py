"""Idempotency-Key."""

import pytest

pytestmark = pytest.mark.both_stores

KEY = {"Idempotency-Key": "order-42"}
JOB = {"in": "1h", "task": {"order": 42}}


def test_a_repeat_gets_the_same_job_even_after_a_crash(server):
    api = server.api
    job = api.post("/v1/jobs", JOB, headers=KEY)
    assert api.post("/v1/jobs", JOB, headers=KEY) == job
    server.crash_and_restart()
    assert api.post("/v1/jobs", JOB, headers=KEY) == job
    assert api.job_ids() == [job["id"]]


def test_a_repeat_with_an_id_is_no_conflict(api):
    job = api.post("/v1/jobs", {**JOB, "id": "a"}, headers=KEY)
    assert api.post("/v1/jobs", {**JOB, "id": "a"}, headers=KEY) == job


def test_another_key_makes_another_job(api):
    api.post("/v1/jobs", JOB, headers=KEY)
    api.post("/v1/jobs", JOB, headers={"Idempotency-Key": "order-43"})
    assert len(api.job_ids()) == 2


def test_the_same_key_with_another_body_is_refused(api):
    job = api.post("/v1/jobs", JOB, headers=KEY)
    reply = api.refused(422, "POST", "/v1/jobs", {**JOB, "task": 43}, headers=KEY)
    assert "Idempotency-Key" in reply.text
    assert api.items("/v1/jobs") == [job]


def test_a_refused_request_does_not_use_up_its_key(api):
    api.submit(id="taken", **JOB)
    api.refused(409, "POST", "/v1/jobs", {**JOB, "id": "taken"}, headers=KEY)
    api.request("POST", "/v1/jobs", JOB, headers=KEY).expect(201)


@pytest.mark.threads
def test_repeats_at_once_make_one_job(api, background):
    repeats = [background(api.post, "/v1/jobs", JOB, headers=KEY) for _ in range(16)]
    assert list({repeat.result()["id"] for repeat in repeats}) == api.job_ids()


def test_a_repeated_trigger_gets_the_same_run(api):
    for name in ("a", "b"):
        api.submit(id=name, **JOB)
    run = api.post("/v1/jobs/a/run", {"input": "x"}, headers=KEY)
    assert api.post("/v1/jobs/a/run", {"input": "x"}, headers=KEY)["id"] == run["id"]
    api.refused(422, "POST", "/v1/jobs/a/run", {"input": "y"}, headers=KEY)
    api.refused(422, "POST", "/v1/jobs/b/run", {"input": "x"}, headers=KEY)
    assert len(api.runs()) == 1


def test_a_batch_with_a_key_needs_ids_to_be_repeated_by(api):
    refusal = api.refused(422, "POST", "/v1/batch", [{"id": "a", **JOB}, JOB], headers=KEY)
    assert refusal.pointers == ["/1/id"] and "Idempotency-Key" in refusal.json["detail"]
    for _ in range(2):
        api.post("/v1/batch", [{"id": "a", **JOB}], headers=KEY)
    assert api.job_ids() == ["a"]

"""Creating, reading, replacing, patching and cancelling one job."""

from urllib.parse import quote, urljoin

import pytest

from harness import DAY, HOLD, HOUR, ending, eventually, is_alive, iso, ms, now_ms, outcomes

AT = "2099-01-01T00:00:00.000Z"


def test_a_job_reads_back_as_sent_with_its_read_only_fields(api, receiver):
    sent = {"id": "report", "description": "Weekly", "labels": {"team": "ops"}, "every": "1w",
            "http": {"url": receiver.url, "headers": {"X-Team": "ops"}}, "timeout": "1.5m",
            "retry": {"attempts": 3}, "priority": 4}
    job = api.submit(**sent)
    assert sent.items() <= job.items()
    assert (job["state"], job["version"], job["last_run"]) == ("active", 1, None)
    assert job["created_at"] == job["updated_at"] == iso(ms(job["created_at"]))
    assert job["summary"] and job["effective"]["pool"] == "http"
    assert api.job("report") == job


@pytest.mark.parametrize("action, pool, timeout, attempts, on_interrupt", [
    ("http", "http", "30s", 16, "retry"),
    ("command", "commands", "1d", 1, "fail"),
    ("task", "tasks", "5m", 16, "retry"),
])
def test_defaults_follow_the_action(api, receiver, action, pool, timeout, attempts, on_interrupt):
    effective = api.submit(at=AT, **{action: receiver.url})["effective"]
    assert (effective["pool"], effective["on_interrupt"]) == (pool, on_interrupt)
    assert effective["timeout"].replace("24h", "1d") == timeout
    assert effective["retry"]["attempts"] == attempts


def test_location_is_relative_and_leads_to_the_job(api):
    reply = api.request("POST", "/v1/jobs", {"id": "trial:42", "at": AT, "task": 1}).expect(201)
    proxied = urljoin("http://proxy.test/scheduler/v1/jobs", reply.headers["Location"])
    assert api.get(proxied.removeprefix("http://proxy.test/scheduler")) == reply.json


def test_generated_ids_sort_by_time(api):
    ids = [api.submit(at=AT, task=1)["id"] for _ in range(20)]
    assert ids == sorted(set(ids))


@pytest.mark.parametrize("job_id", ["a", "Z9._:@+=-", "x" * 200], ids=lambda text: text[:10])
def test_an_id_works_in_a_path_plain_or_escaped(api, job_id):
    job = api.submit(id=job_id, at=AT, task=1)
    assert api.job(job_id) == api.job(quote(job_id, safe="")) == job


def test_post_does_not_replace(api):
    job = api.submit(id="taken", at=AT, task=1)
    assert "taken" in api.refused(409, "POST", "/v1/jobs", {"id": "taken", "task": 2}).text
    assert api.job("taken") == job


def test_put_creates_and_then_replaces_whole(api):
    path = "/v1/jobs/a"
    first = api.request("PUT", path, {"at": AT, "task": 1, "description": "old"}).expect(201).json
    second = api.request("PUT", path, {"at": AT, "task": 2}).expect(200).json
    assert (second["task"], second["version"], second.get("description")) == (2, 2, None)
    assert second["created_at"] == first["created_at"]


def test_put_refuses_another_id_in_the_body(api):
    assert api.refused(422, "PUT", "/v1/jobs/a", {"id": "b", "task": 1}).pointers == ["/id"]
    assert api.job_ids() == []


@pytest.mark.parametrize("schedule", [
    {"in": "1h"}, {"every": "1h"}, {"every": "1h", "in": "5m"}, {"cron": "0 0 1 1 *"},
], ids=str)
def test_a_get_can_be_edited_and_put_back(api, schedule):
    job = api.submit(task={"n": 1}, **schedule)
    edited = api.put(f"/v1/jobs/{job['id']}", {**job, "description": "new", "version": 99})
    assert (edited["description"], edited["version"]) == ("new", 2)
    assert edited["next_run_at"] == job["next_run_at"]


def test_put_of_a_one_shot_in_is_a_debounce(api):
    first = api.put_job("a", in_="1h", task=1)
    api.fence()
    second = api.put_job("a", in_="1h", task=1)
    assert ms(second["next_run_at"]) == ms(second["updated_at"]) + HOUR > ms(first["next_run_at"])


@pytest.mark.parametrize("schedule", [{"every": "1h"}, {"every": "1h", "in": "5m"}], ids=str)
def test_put_keeps_the_grid_of_a_series(api, schedule):
    first = api.put_job("a", task=1, **schedule)
    api.fence()
    assert api.put_job("a", task=2, **schedule)["next_run_at"] == first["next_run_at"]


def test_put_with_another_schedule_rearms(api):
    api.put_job("a", every="1h", task=1)
    job = api.put_job("a", every="1d", task=1)
    assert ms(job["next_run_at"]) == ms(job["updated_at"]) + DAY


def test_put_of_the_same_at_does_not_run_it_again(api, receiver):
    job = {"at": iso(now_ms()), "http": receiver.url}
    api.put_job("a", **job)
    api.await_job("a", "succeeded")
    assert api.put_job("a", **job)["state"] == "succeeded"
    api.fence()
    assert len(api.runs("a")) == 1


def test_put_rearms_a_finished_one_shot(api, receiver):
    api.run_once(id="a", http=receiver.url)
    api.put_job("a", in_="10ms", http=receiver.url)
    first, second = api.await_runs("a", 2, state="succeeded")
    assert first["due_at"] < second["due_at"]


def test_put_revives_a_cancelled_job(api):
    api.put_job("a", at=AT, task=1)
    api.delete("/v1/jobs/a")
    job = api.put_job("a", at=AT, task=1)
    assert (job["state"], job["next_run_at"]) == ("active", AT)


def test_rearming_a_one_shot_cancels_its_waiting_run(api):
    api.put_job("a", task=1)
    waiting = api.await_run("a", "queued")
    api.put_job("a", in_="1h", task=1)
    assert api.run(waiting["id"])["state"] == "cancelled"
    assert api.job("a")["state"] == "active"


def test_rearming_a_one_shot_lets_its_attempt_end_without_retry(api, listen):
    receiver = listen(HOLD)
    api.put_job("a", http=receiver.url, retry={"backoff": "10ms"})
    receiver.await_held(1)
    api.put_job("a", at=AT, http=receiver.url, retry={"backoff": "10ms"})
    receiver.release(500)
    (run,) = eventually(lambda: api.runs("a"), lambda runs: runs[0]["finished_at"])
    assert outcomes(run) == ["status"]
    assert (api.job("a")["state"], api.job("a")["next_run_at"]) == ("active", AT)


def test_patch_merges(api, receiver):
    job = api.submit(id="a", every="1h", description="old", labels={"keep": "1", "drop": "2"},
                     http={"url": receiver.url, "method": "PUT"})
    patched = api.patch("/v1/jobs/a", {"description": None, "labels": {"drop": None, "new": "3"},
                                       "http": {"method": "DELETE"}})
    assert patched.get("description") is None
    assert patched["labels"] == {"keep": "1", "new": "3"}
    assert patched["http"] == {"url": receiver.url, "method": "DELETE"}
    assert (patched["version"], patched["next_run_at"]) == (2, job["next_run_at"])


def test_patch_replaces_json_and_task_whole(api, receiver):
    api.submit(id="hook", at=AT, http={"url": receiver.url, "json": {"a": 1}})
    api.submit(id="task", at=AT, task={"a": 1})
    payload = {"b": None}
    assert api.patch("/v1/jobs/hook", {"http": {"json": payload}})["http"]["json"] == payload
    assert api.patch("/v1/jobs/task", {"task": payload})["task"] == payload


def test_patch_moves_a_one_shot_only_when_it_says_so(api):
    job = api.submit(id="a", in_="1h", task=1)
    api.fence()
    assert api.patch("/v1/jobs/a", {"priority": 1})["next_run_at"] == job["next_run_at"]
    moved = api.patch("/v1/jobs/a", {"in": "1d"})
    assert ms(moved["next_run_at"]) == ms(moved["updated_at"]) + DAY


def test_a_faulty_patch_changes_nothing(api):
    job = api.submit(id="a", at=AT, task=1)
    api.refused(422, "PATCH", "/v1/jobs/a", {"description": "new", "task": None})
    api.refused(404, "PATCH", "/v1/jobs/b", {"description": "new"})
    assert api.items("/v1/jobs") == [job]


@pytest.mark.threads
def test_patches_at_once_lose_no_edit(api, background):
    api.submit(id="a", at=AT, task=1)
    labels = {f"label{n}": "set" for n in range(16)}
    for edit in [background(api.patch, "/v1/jobs/a", {"labels": {name: "set"}}) for name in labels]:
        edit.result()
    assert (api.job("a")["labels"], api.job("a")["version"]) == (labels, 17)


@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_if_match_guards_against_a_lost_update(api, method):
    api.submit(id="a", at=AT, task=1)
    guard = {"If-Match": api.request("GET", "/v1/jobs/a").headers["ETag"]}
    api.request(method, "/v1/jobs/a", {"at": AT, "task": 2}, headers=guard).expect(200)
    api.refused(412, method, "/v1/jobs/a", {"at": AT, "task": 3}, headers=guard)
    reply = api.request("GET", "/v1/jobs/a")
    assert reply.json["task"] == 2 and reply.headers["ETag"] != guard["If-Match"]


def test_a_run_does_not_change_the_version(api):
    api.submit(id="a", every="1h", command="true")
    guard = {"If-Match": api.request("GET", "/v1/jobs/a").headers["ETag"]}
    api.run_now("a")
    assert api.patch("/v1/jobs/a", {"priority": 1}, headers=guard)["version"] == 2


def test_preconditions_on_existence(api):
    job = {"at": AT, "task": 1}
    api.refused(412, "PUT", "/v1/jobs/a", job, headers={"If-Match": "*"})
    api.request("PUT", "/v1/jobs/a", job, headers={"If-None-Match": "*"}).expect(201)
    api.refused(412, "PUT", "/v1/jobs/a", job, headers={"If-None-Match": "*"})
    api.request("PUT", "/v1/jobs/a", job, headers={"If-Match": "*"}).expect(200)


def test_cancel_may_be_repeated(api):
    api.submit(id="a", every="1h", task=1)
    job = api.request("DELETE", "/v1/jobs/a").expect(200).json
    assert (job["state"], job["next_run_at"]) == ("cancelled", None)
    assert api.delete("/v1/jobs/a") == api.job("a") == job


def test_a_job_that_has_ended_cannot_be_cancelled(api):
    api.run_once(id="a", command="true")
    api.refused(409, "DELETE", "/v1/jobs/a")
    assert api.job("a")["state"] == "succeeded"


def test_nothing_starts_after_a_cancel(api, receiver):
    api.submit(id="a", every="20ms", http=receiver.url)
    receiver.await_requests(2)
    last_run = api.delete("/v1/jobs/a")["last_run"]
    api.fence()
    assert api.runs("a")[-1]["id"] == last_run["id"]


def test_cancel_takes_the_waiting_runs_with_it(api, listen):
    api.submit(id="a", http=listen(500).url, retry={"backoff": "1h"})
    api.await_run("a", "retrying")
    api.post("/v1/jobs/a/run")
    api.delete("/v1/jobs/a")
    assert [run["state"] for run in api.runs("a")] == ["cancelled"] * 2


@pytest.mark.parametrize("status, outcome", [(200, "succeeded"), (500, "status")])
def test_cancel_lets_a_running_attempt_end_without_retry(api, listen, status, outcome):
    receiver = listen(HOLD)
    api.submit(id="a", http=receiver.url, retry={"backoff": "10ms"})
    receiver.await_held(1)
    assert api.delete("/v1/jobs/a")["last_run"]["state"] == "running"
    api.fence()
    receiver.release(status)
    (run,) = eventually(lambda: api.runs("a"), lambda runs: runs[0]["finished_at"])
    assert outcomes(run) == [outcome]
    assert api.job("a")["state"] == "cancelled"


def test_cancel_can_interrupt(api, gate):
    api.submit(id="a", command=gate.hold)
    (pid,) = gate.await_pids(1)
    api.delete("/v1/jobs/a", interrupt="true")
    run = api.await_run("a", "cancelled")
    assert (ending(run), outcomes(run)) == (("cancelled", None), ["cancelled"])
    assert not is_alive(pid)


def test_purge_erases_the_job_its_runs_and_their_output(api):
    run = api.run_once(id="a", command="echo private")
    api.delete("/v1/jobs/a", purge="true")
    for path in ("/v1/jobs/a", f"/v1/runs/{run['id']}", f"/v1/runs/{run['id']}/output"):
        api.refused(404, "GET", path)
    again = api.run_once(id="a", command="true")
    assert api.runs() == [again] and again["id"] != run["id"]


def test_purge_of_a_running_job_frees_its_worker(api, gate):
    api.submit(id="a", command=gate.hold, pool="single")
    gate.await_pids(1)
    api.delete("/v1/jobs/a", purge="true")
    gate.await_deaths()
    next_run = api.run_once(command="true", pool="single")
    assert api.runs() == [next_run]

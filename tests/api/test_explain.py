"""Why a job did or did not run at a time."""

import pytest

from harness import DAY, HOUR, MINUTE, eventually
from harness.clock import START, advance, at, come_back_at


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START).start()


def explain(api, time, verdict, *causes):
    answer = api.get("/v1/jobs/a/explain", at=time)
    assert answer["verdict"] == verdict, answer
    for cause in causes:
        assert cause in answer["detail"]
    return answer


@pytest.mark.parametrize("command, words", [("true", "succeeded"), ("false", "failed")])
def test_ran(api, command, words):
    api.submit(id="a", every="1h", command=command)
    advance(api, "2h")
    assert explain(api, at(HOUR), "ran", words)["run"]["id"] == api.runs("a")[0]["id"]


def test_downtime_explains_a_skip_and_a_late_run(server, receiver):
    server.api.submit(id="a", every="1h", http=receiver.url)
    advance(server.api, "10m")
    come_back_at(server, at(200 * MINUTE))
    downtime = f"down from {at(10 * MINUTE)} to {at(200 * MINUTE)}"
    assert explain(server.api, at(2 * HOUR), "skipped", downtime)["run"]["count"] == 2
    explain(server.api, at(3 * HOUR), "ran", "20m late", downtime)
    explain(server.api, at(90 * MINUTE), "not_due")


def test_an_overlap_names_the_run_in_the_way(api):
    api.submit(id="a", every="1h", task=1)
    advance(api, "3h")
    explain(api, at(3 * HOUR), "skipped", api.runs("a")[0]["id"])


@pytest.mark.parametrize("cause, words", [
    ({"paused": True}, "paused"), ({"except": ["2027-01-04"]}, "except")])
def test_a_wanted_skip_is_foretold_and_explained(api, cause, words):
    api.submit(id="a", every="1h", task=1, **cause)
    explain(api, at(HOUR), "upcoming", words)
    advance(api, "2h")
    explain(api, at(HOUR), "skipped", words)


@pytest.mark.parametrize("time, limit", [(at(-HOUR), {"expires": "1m"}), (at(-30 * DAY), {})])
def test_a_time_that_had_expired_when_the_job_came_is_not_blamed_on_the_server(api, time, limit):
    api.submit(id="a", at=time, task=1, **limit)
    advance(api, "1s")
    explain(api, time, "skipped", "expired", f"created later, at {at(0)}")


def test_a_one_shot_that_expired_in_a_pause_is_not_blamed_on_the_server(api):
    api.submit(id="a", in_="1h", expires="1m", paused=True, task=1)
    advance(api, "2h")
    api.post("/v1/jobs/a/resume")
    advance(api, "1s")
    explain(api, at(HOUR), "skipped", "expired", "a pause")


def test_waiting_names_the_pool_and_the_key(api, receiver):
    api.post("/v1/pools/http/pause")
    api.put("/v1/pools/http/keys/tenant-7", {"paused": True})
    api.submit(id="a", in_="1h", key="tenant-7", http=receiver.url)
    advance(api, "2h")
    explain(api, at(HOUR), "waiting", 'pool "http" is paused')
    api.post("/v1/pools/http/resume")
    explain(api, at(HOUR), "waiting", "tenant-7")


def test_waiting_names_the_next_attempt(api, listen):
    api.submit(id="a", http=listen(500).url, retry={"backoff": "1h"})
    explain(api, START, "waiting", api.await_run("a", "retrying")["next_attempt_at"])


def test_not_due_gives_the_nearest_due_times(api, receiver):
    api.submit(id="a", cron="0 * * * *", http=receiver.url)
    advance(api, "3h")
    answer = explain(api, at(90 * MINUTE), "not_due", at(HOUR), at(2 * HOUR))
    assert (answer["previous_due_at"], answer["next_due_at"]) == (at(HOUR), at(2 * HOUR))


def test_not_created(api):
    api.submit(id="a", cron="0 * * * *", task=1)
    explain(api, at(-HOUR), "not_created", START)


def test_cancelled(api):
    api.submit(id="a", every="1h", task=1)
    advance(api, "90m")
    api.delete("/v1/jobs/a")
    advance(api, "1h")
    explain(api, at(HOUR), "cancelled", "before it started")
    explain(api, at(2 * HOUR), "cancelled", at(90 * MINUTE))


def test_upcoming_ends_with_the_series(api):
    api.submit(id="a", every="1h", times=2, task=1)
    explain(api, at(2 * HOUR), "upcoming")
    explain(api, at(3 * HOUR), "not_due", "2 runs")


def test_forgotten_times_cannot_be_explained_or_backfilled(api, receiver):
    api.submit(id="a", every="1h", keep="1h", http=receiver.url)
    advance(api, "15h")
    eventually(lambda: len(api.runs("a")) == 10)
    explain(api, at(HOUR), "forgotten")
    refusal = api.refused(422, "POST", "/v1/jobs/a/backfill", {"from": START, "to": at(DAY)})
    assert "cleaned up" in refusal.json["detail"]


def test_a_time_without_an_offset_is_in_the_jobs_zone(api):
    api.submit(id="a", cron="30 2 * * *", timezone="Europe/Berlin", task=1)
    explain(api, "2027-01-04 02:30", "upcoming", at(90 * MINUTE))


def test_refusals(api):
    api.submit(id="a", every="1h", task=1)
    api.refused(404, "GET", "/v1/jobs/b/explain", at=START)
    for query in ({"at": "yesterday"}, {"at": "2027-01-04 02:30"}):
        assert api.refused(422, "GET", "/v1/jobs/a/explain", **query).json["detail"][:3] == "at:"


def minute(offset_ms):
    return at(offset_ms)[:16] + "Z"


@pytest.mark.parametrize("schedule", [{"every": "1h"}, {"in": "1h"}])
def test_a_time_without_seconds_stands_for_its_minute(api, schedule):
    advance(api, "20s")
    api.submit(id="a", task=1, paused=True, **schedule)
    advance(api, "3h")
    answer = api.get("/v1/jobs/a/explain", at=minute(HOUR))
    assert answer["verdict"] != "not_due" and "paused" in answer["detail"]
    explain(api, minute(90 * MINUTE), "not_due", "paused then")


def test_a_pause_is_named_after_it_has_ended(api, receiver):
    api.submit(id="a", at=at(HOUR), http=receiver.url, paused=True)
    advance(api, "3h")
    api.post("/v1/jobs/a/resume")
    api.await_run("a", "succeeded")
    advance(api, "1h")
    api.post("/v1/jobs/a/run")
    explain(api, minute(HOUR), "ran", "2h late", f"was paused until {at(3 * HOUR)}")


def test_a_run_names_the_pause_that_held_it_after_later_pauses(api):
    api.submit(id="a", every="1h", task=1)
    advance(api, "1h")
    api.await_run("a", "queued")
    for _ in range(2):
        api.post("/v1/jobs/a/pause")
        advance(api, "10m")
        api.post("/v1/jobs/a/resume")
        api.lease()
    explain(api, minute(HOUR), "ran", "10m late", f"was paused until {at(HOUR + 10 * MINUTE)}")
    explain(api, minute(HOUR + 15 * MINUTE), "not_due", "paused then")


def test_a_pause_is_not_blamed_for_what_it_did_not_hold(api):
    api.submit(id="a", at=at(5 * HOUR), task=1, paused=True)
    advance(api, "80m")
    api.post("/v1/jobs/a/resume")
    advance(api, "30m")
    api.patch("/v1/jobs/a", {"at": at(30 * MINUTE)})
    api.await_lease()
    assert "paused" not in explain(api, minute(30 * MINUTE), "ran")["detail"]


def test_a_time_between_two_pauses_is_not_called_paused(api):
    api.submit(id="a", every="1h", task=1, paused=True)
    for wait, verb in ("70m", "resume"), ("40m", "pause"), ("20m", "resume"):
        advance(api, wait)
        api.post(f"/v1/jobs/a/{verb}")
    assert "paused then" not in explain(api, minute(90 * MINUTE), "not_due")["detail"]


def test_a_pause_that_ends_while_the_server_is_down_ends_at_its_own_time(server, api):
    api.submit(id="a", at=at(HOUR), task=1)
    advance(api, "1h")
    api.await_run("a", "queued")
    api.post("/v1/jobs/a/pause", until=at(2 * HOUR))
    server.restart(test_clock=at(3 * HOUR))
    api.await_lease()
    explain(api, minute(HOUR), "ran", f"was paused until {at(2 * HOUR)}")


def test_an_edit_is_not_taken_for_a_pause(api):
    api.submit(id="a", every="1h", task=1)
    advance(api, "70m")
    api.patch("/v1/jobs/a", {"description": "edited"})
    api.lease()
    assert "pause" not in explain(api, minute(HOUR), "ran", "10m late")["detail"]

"""When runs are made: at, in, every and cron, with the default overlap and missed."""

import pytest

from harness import (DAY, HOLD, HOUR, MINUTE, SECOND, Answer, assert_whole_grid, ending, eventually,
                     iso, ms, now_ms)


def test_a_job_without_a_schedule_runs_once_now(api, receiver):
    run = api.run_once(id="a", http=receiver.url)
    job = api.job("a")
    assert (job["state"], job["next_run_at"]) == ("succeeded", None)
    assert (run["due_at"], run["trigger"]) == (job["created_at"], "schedule")
    assert job["last_run"] == {name: run[name] for name in run if name != "attempts"}


def test_in_reads_back_as_at_and_is_never_early(api, receiver):
    job = api.submit(in_="300ms", http=receiver.url)
    assert "in" not in job and job["at"] == job["next_run_at"]
    run = api.await_run(job["id"], "succeeded")
    assert receiver.requests[0].arrived_ms >= ms(run["started_at"]) >= ms(job["at"])
    assert run["late_ms"] == ms(run["started_at"]) - ms(job["at"])


def test_jobs_start_in_due_order_and_none_early(api, receiver):
    first_ms = now_ms() + 500
    due = {f"job-{n}": first_ms + n * 37 % 50 * 7 for n in range(50)}
    api.batch({"id": name, "at": iso(at_ms), "http": receiver.url} for name, at_ms in due.items())
    for request in receiver.await_requests(50):
        assert request.arrived_ms >= due[request.job] == ms(request.headers["duewheel-due"])
    started = [api.await_run(name, "succeeded")["started_at"] for name in sorted(due, key=due.get)]
    assert started == sorted(started)


def test_a_past_at_runs_now(api, receiver):
    at = iso(now_ms() - HOUR)
    run = api.run_once(at=at, http=receiver.url)
    assert (run["state"], run["due_at"]) == ("succeeded", at)
    assert run["late_ms"] >= HOUR


def test_an_at_older_than_the_history_has_expired(api, receiver):
    api.submit(id="a", at=iso(now_ms() - 8 * DAY), http=receiver.url)
    assert ending(api.await_job("a", "failed")["last_run"]) == ("skipped", "expired")
    assert receiver.requests == []


def test_the_first_run_of_a_series_is_one_interval_away(api):
    job = api.submit(every="1h", task=1)
    assert ms(job["next_run_at"]) == ms(job["created_at"]) + HOUR


def test_in_sets_the_first_run_of_a_series(api, receiver):
    run = api.run_once(id="a", every="1h", in_="0s", http=receiver.url)
    job = api.job("a")
    assert run["due_at"] == job["created_at"]
    assert (job["state"], ms(job["next_run_at"])) == ("active", ms(run["due_at"]) + HOUR)


def test_a_past_at_anchors_the_grid_and_makes_no_past_runs(api):
    anchor_ms = now_ms() - 150 * MINUTE
    job = api.submit(every="1h", at=iso(anchor_ms), task=1)
    api.fence()
    assert ms(job["next_run_at"]) == anchor_ms + 3 * HOUR
    assert api.runs() == []


def test_fixed_rate_keeps_its_grid(api, listen):
    job = api.submit(every="70ms", http=listen(Answer(delay=0.02)).url)
    api.await_runs(job["id"], 8, state="succeeded")
    assert_whole_grid(api.runs(job["id"]), ms(job["next_run_at"]), 70)


@pytest.mark.parametrize("status, state", [(200, "succeeded"), (400, "failed")])
def test_fixed_delay_counts_from_the_end_however_it_ended(api, listen, status, state):
    api.submit(id="a", every="100ms", mode="fixed_delay",
               http=listen(Answer(status, delay=0.15)).url)
    runs = api.await_runs("a", 3, state=state)
    for earlier, later in zip(runs, runs[1:]):
        assert ms(later["due_at"]) == ms(earlier["finished_at"]) + 100
    assert api.runs("a", state="skipped") == []


def test_fixed_delay_has_no_next_time_while_it_runs_and_goes_on_after_a_crash(server, gate):
    api = server.api
    api.submit(id="a", every="50ms", mode="fixed_delay", command=gate.hold)
    gate.await_pids(1)
    assert api.job("a")["next_run_at"] is None
    server.crash_and_restart()
    gate.open()
    api.await_run("a", "succeeded")


def test_six_field_cron_fires_on_whole_seconds(api, receiver):
    job = api.submit(cron="* * * * * *", http=receiver.url)
    api.await_runs(job["id"], 2, state="succeeded")
    assert ms(job["next_run_at"]) % SECOND == 0
    assert_whole_grid(api.runs(job["id"]), ms(job["next_run_at"]), SECOND)


@pytest.mark.parametrize("cron, zone, not_before, first", [
    ("0 9 * * *", "UTC", "2099-01-01T09:00:00Z", "2099-01-01T09:00:00Z"),
    ("0 9 * * *", "Asia/Kolkata", "2099-01-01T00:00:00Z", "2099-01-01T03:30:00Z"),
    ("0 9 * * *", "Europe/Berlin", "2099-01-01T00:00:00Z", "2099-01-01T08:00:00Z"),
    ("0 9 * * *", "Europe/Berlin", "2099-07-01T00:00:00Z", "2099-07-01T07:00:00Z"),
    (" 00\t09  * JAN mon\r\n", "UTC", "2099-01-01T00:00:00Z", "2099-01-05T09:00:00Z"),
    ("15 0 9 * * *", "UTC", "2099-01-01T00:00:00Z", "2099-01-01T09:00:15Z"),
    ("@monthly", "UTC", "2099-01-02T00:00:00Z", "2099-02-01T00:00:00Z"),
    ("CRON_TZ=Asia/Tokyo 0 9 * * *", None, "2099-01-01T01:00:00Z", "2099-01-02T00:00:00Z"),
    # New York skips 02:00 to 03:00 on 8 March 2099, and has 01:00 to 02:00 twice on 1 November.
    ("30 2 * * *", "America/New_York", "2099-03-08T00:00:00Z", "2099-03-08T07:00:00Z"),
    ("30 * * * *", "America/New_York", "2099-03-08T06:45:00Z", "2099-03-08T07:30:00Z"),
    ("30 1 * * *", "America/New_York", "2099-11-01T00:00:00Z", "2099-11-01T05:30:00Z"),
    ("30 1 * * *", "America/New_York", "2099-11-01T05:45:00Z", "2099-11-02T06:30:00Z"),
    ("30 * * * *", "America/New_York", "2099-11-01T05:45:00Z", "2099-11-01T06:30:00Z"),
])
def test_cron_in_a_zone(shared_api, cron, zone, not_before, first):
    job = shared_api.submit(cron=cron, timezone=zone, at=not_before, task=1)
    assert ms(job["next_run_at"]) == ms(first)


@pytest.mark.parametrize("setting", [
    {"timezone": "Asia/Tokyo"}, {"env": {"TZ": "Asia/Tokyo"}},
], ids=["flag", "TZ"])
def test_the_servers_zone_is_stored_with_a_cron_job(new_server, setting):
    server = new_server(**setting).start()
    job = server.api.submit(cron="0 9 * * *", at="2099-01-01T01:00:00Z", task=1)
    assert job["next_run_at"] == "2099-01-02T00:00:00.000Z"
    server.restart(timezone="Europe/Paris")
    assert server.api.job(job["id"]) == job
    assert job["effective"]["timezone"] == "Asia/Tokyo"


def test_due_times_during_a_run_share_one_skip_record(api, listen):
    receiver = listen(HOLD)
    job = api.submit(id="a", every="50ms", http=receiver.url)
    receiver.await_held(1)
    eventually(lambda: api.runs("a")[-1],
               lambda last: last["reason"] == "overlap" and last["count"] >= 3)
    assert len(receiver.requests) == 1
    assert api.job("a")["last_run"]["state"] == "skipped"
    receiver.open()
    api.await_runs("a", 2, state="succeeded")
    records = api.runs("a")
    assert_whole_grid(records, ms(job["next_run_at"]), 50)
    for earlier, later in zip(records, records[1:]):
        assert not (earlier["reason"] and earlier["reason"] == later["reason"])


def test_a_new_due_time_supersedes_a_run_that_only_waits_to_retry(api, listen):
    api.submit(id="a", every="200ms", http=listen(500, 200).url, retry={"backoff": "1h"})
    api.await_run("a", "succeeded")
    (old,) = api.runs("a", state="failed")
    assert (old["reason"], len(old["attempts"])) == ("superseded", 1)


def test_after_downtime_the_latest_runs_and_the_rest_are_recorded_as_missed(server, receiver):
    api = server.api
    job = api.submit(id="a", every="100ms", http=receiver.url)
    api.await_run("a", "succeeded")
    server.stop()
    stopped_ms = now_ms()
    eventually(lambda: now_ms() > stopped_ms + 600)
    server.start()
    api.await_runs("a", 1, state="succeeded", since=iso(stopped_ms))

    records = api.runs("a")
    assert_whole_grid(records, ms(job["next_run_at"]), 100)
    gap, latest = next(pair for pair in zip(records, records[1:])
                       if pair[0]["reason"] == "missed" and ms(pair[0]["through"]) > stopped_ms)
    assert gap["count"] >= 5 and gap["attempts"] == []
    assert latest["state"] == "succeeded"

"""Runs for past due times."""

import pytest

from harness import DAY, HOUR, MINUTE, Answer, outcomes
from harness.clock import START, advance, at


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START).start()


def backfill(api, start, end):
    reply = api.post("/v1/jobs/a/backfill", {"from": start, "to": end})
    advance(api, "0s")
    return reply["created"], reply["retried"], reply["unchanged"]


def due_times(receiver):
    return [request.headers["duewheel-due"] for request in receiver.requests]


@pytest.mark.parametrize("schedule", [{"every": "1h"}, {"cron": "0 * * * *"}])
def test_times_before_the_job_run_in_order_and_only_once(api, listen, schedule):
    receiver = listen(Answer(delay=0.01))
    advance(api, "1m" if "cron" in schedule else "0s")
    api.submit(id="a", overlap="allow", http=receiver.url, **schedule)
    assert backfill(api, at(-3 * HOUR), at(DAY)) == (4, 0, 0)
    assert backfill(api, at(-3 * HOUR), at(DAY)) == (0, 0, 4)
    assert due_times(receiver) == [at(hour * HOUR) for hour in (-3, -2, -1, 0)]
    assert receiver.peak == 1
    assert {run["trigger"] for run in api.runs("a")} == {"backfill"}


def test_skipped_times_run_and_keep_their_record(api, receiver):
    api.submit(id="a", every="1h", paused=True, http=receiver.url)
    advance(api, "3h30m")
    api.post("/v1/jobs/a/resume")
    assert backfill(api, at(2 * HOUR), at(3 * HOUR)) == (2, 0, 0)
    assert due_times(receiver) == [at(2 * HOUR), at(3 * HOUR)]
    assert [run["count"] for run in api.runs("a", state="skipped")] == [3]
    assert "backfill" in api.get("/v1/jobs/a/explain", at=at(2 * HOUR))["detail"]


def test_a_failed_run_is_retried_in_place(api, listen):
    api.submit(id="a", every="1h", http=listen(200, 400, 200).url)
    advance(api, "3h")
    assert backfill(api, at(HOUR), at(3 * HOUR)) == (0, 1, 2)
    assert [outcomes(run) for run in api.runs("a")] == [
        ["succeeded"], ["status", "succeeded"], ["succeeded"]]


def test_times_are_in_the_jobs_zone_and_exceptions_hold(api, receiver):
    api.submit(id="a", cron="0 1 * * *", timezone="Europe/Berlin", except_=["2027-01-02"],
               http=receiver.url)
    assert backfill(api, "2027-01-01 01:00", "2027-01-03 01:00") == (2, 0, 0)
    assert due_times(receiver) == [at(-3 * DAY), at(-DAY)]


def test_ten_thousand_due_times_are_the_limit(api):
    api.submit(id="a", every="1m", task=1)
    too_many = {"from": at(-10_000 * MINUTE), "to": START}
    assert "10001" in api.refused(422, "POST", "/v1/jobs/a/backfill", too_many).json["detail"]
    assert api.runs("a") == []
    assert backfill(api, at(-9_999 * MINUTE), START) == (10_000, 0, 0)
    assert [lease["due_at"] for lease in api.lease(max=10)] == [at(-9_999 * MINUTE)]


def test_refusals(api):
    api.batch([{"id": "a", "every": "1h", "task": 1}, {"id": "once", "in": "1h", "task": 1}])
    day = {"from": at(-DAY), "to": START}
    api.refused(404, "POST", "/v1/jobs/b/backfill", day)
    api.refused(422, "POST", "/v1/jobs/once/backfill", day)
    for body in ({"from": START}, {"from": START, "to": at(-DAY)}):
        assert api.refused(422, "POST", "/v1/jobs/a/backfill", body).pointers == ["/to"]
    api.delete("/v1/jobs/a")
    api.refused(409, "POST", "/v1/jobs/a/backfill", day)

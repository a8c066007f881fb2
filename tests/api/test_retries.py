"""Attempts, backoff, expires and pause_after_failures."""

import pytest

from harness import HOUR, MINUTE, ending, eventually, iso, ms, now_ms, outcomes
from harness.clock import START, advance


def pauses(run):
    attempts = run["attempts"]
    return [ms(later["started_at"]) - ms(earlier["finished_at"])
            for earlier, later in zip(attempts, attempts[1:])]


def test_attempts_share_a_webhook_id_and_count_up(api, listen):
    receiver = listen(500, 503, 200)
    run = api.run_once(http=receiver.url, retry={"backoff": "10ms"})
    assert (ending(run), outcomes(run)) == (("succeeded", None), ["status", "status", "succeeded"])
    assert [attempt["number"] for attempt in run["attempts"]] == [1, 2, 3]
    assert [(request.headers["webhook-id"], request.headers["duewheel-attempt"])
            for request in receiver.requests] == [(run["id"], number) for number in "123"]


def test_a_webhook_gets_16_attempts_by_default(api, listen):
    run = api.run_once(id="a", http=listen(500).url, retry={"backoff": "1ms", "factor": 1})
    assert outcomes(run) == ["status"] * 16
    assert (api.job("a")["state"], run["next_attempt_at"]) == ("failed", None)


def test_a_command_is_retried_when_asked(api):
    run = api.run_once(command='[ "$DUEWHEEL_ATTEMPT" = 3 ]',
                       retry={"attempts": 5, "backoff": "10ms"})
    assert outcomes(run) == ["exit_code", "exit_code", "succeeded"]


def test_the_wait_grows_by_the_factor(api, listen):
    run = api.run_once(http=listen(500).url, retry={"attempts": 4, "backoff": "40ms"})
    assert [pause >= least for pause, least in zip(pauses(run), [40, 120, 360])] == [True] * 3


def test_max_backoff_caps_the_wait(api, listen):
    retry = {"attempts": 8, "backoff": "20ms", "factor": 10, "max_backoff": "50ms"}
    run = api.run_once(http=listen(500).url, retry=retry)
    assert len(run["attempts"]) == 8 and min(pauses(run)[1:]) >= 50


def test_waits_are_spread_over_up_to_a_fifth_more(api, listen):
    api.batch([{"http": listen(500).url, "retry": {"backoff": "1h"}}] * 30)
    waits = [ms(run["next_attempt_at"]) - ms(run["attempts"][0]["finished_at"])
             for run in api.await_runs(None, 30, state="retrying")]
    assert HOUR <= min(waits) < max(waits) - MINUTE and max(waits) <= 1.2 * HOUR + MINUTE


def test_a_run_that_waits_to_retry_holds_no_worker(api, listen):
    api.make_pool("one", "fixed", size=1)
    api.submit(id="a", http=listen(500).url, pool="one", retry={"backoff": "1h"})
    api.await_run("a", "retrying")
    assert api.run_once(command="true", pool="one")["state"] == "succeeded"


@pytest.mark.parametrize("status, attempts", [(404, 3), (500, 3), (400, 1)])
def test_statuses_adds_to_what_is_retried(api, listen, status, attempts):
    retry = {"attempts": 3, "backoff": "10ms", "statuses": [404, 409]}
    assert len(api.run_once(http=listen(status).url, retry=retry)["attempts"]) == attempts


def test_a_run_that_is_too_late_already_expires(api, receiver):
    api.submit(id="a", at=iso(now_ms() - HOUR), expires="5m", http=receiver.url)
    assert ending(api.await_job("a", "failed")["last_run"]) == ("skipped", "expired")
    assert receiver.requests == []


def test_a_run_expires_in_the_queue(api):
    api.submit(id="a", expires="200ms", task=1)
    run = api.await_run("a", "skipped")
    assert (run["reason"], run["attempts"]) == ("expired", [])
    assert now_ms() >= ms(run["due_at"]) + 200
    assert api.lease() == []


def test_no_retry_starts_after_expires(api, listen):
    run = api.run_once(http=listen(500).url, expires="30m", retry={"backoff": "1h"})
    assert (ending(run), outcomes(run)) == (("failed", "expired"), ["status"])


def test_expires_does_not_cut_off_an_attempt(api, gate):
    job = api.submit(id="a", expires="3s", command=gate.hold)
    gate.await_pids(1)
    api.fence(at=iso(ms(job["created_at"]) + 3100))
    gate.open()
    api.await_job("a", "succeeded")


def test_a_failure_never_ends_a_series(api, listen):
    api.submit(id="a", every="20ms", http=listen(400).url)
    api.await_runs("a", 5, state="failed")
    assert api.job("a")["state"] == "active"


def test_failures_in_a_row_pause_the_job_and_a_resume_starts_the_count_again(api, listen):
    receiver = listen(400, 400, 200, 400)
    api.submit(id="a", every="20ms", http=receiver.url, pause_after_failures=3)
    api.await_job("a", "paused")
    api.fence()
    assert len(receiver.requests) == 6
    api.post("/v1/jobs/a/resume")
    api.await_job("a", "paused")
    assert len(receiver.requests) == 9


def test_superseded_runs_give_their_last_error_and_pause_the_job(new_server, listen, receiver):
    api = new_server(test_clock=START).start().api
    api.put("/v1/alerts/a", {"http": receiver.url})
    api.submit(id="a", every="5m", http=listen(500).url, pause_after_failures=3)
    advance(api, "1h")
    assert api.job("a")["state"] == "paused"
    *failed, skipped = api.runs("a")
    assert [run["reason"] for run in (*failed, skipped)] == ["superseded"] * 3 + ["paused"]
    for told in (failed[0]["error"], receiver.requests[0].json["text"],
                 api.get("/v1/jobs/a/explain", at=failed[0]["due_at"])["detail"]):
        assert "the receiver answered 500" in told


def test_a_series_goes_on_after_an_expired_run(api):
    api.submit(id="a", every="100ms", expires="30ms", task=1)
    eventually(lambda: sum(run["count"] for run in api.runs("a", state="skipped")) >= 3)
    assert api.job("a")["state"] == "active"


def test_retry_now_ends_the_wait_of_a_retrying_run(api):
    job = api.submit(task=1, retry={"backoff": "1h"})["id"]
    api.settle(api.await_lease(), "fail")
    run = api.await_run(job, "retrying")["id"]
    api.post(f"/v1/runs/{run}/retry", now="true")
    assert api.await_lease()["attempt"] == 2
    api.refused(409, "POST", f"/v1/runs/{run}/retry", now="true")

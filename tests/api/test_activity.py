"""GET /v1/activity."""

import pytest

from harness import HOUR, MINUTE, SECOND, eventually, iso, ms, now_ms, size

COUNTS = ("started", "succeeded", "failed", "cancelled", "skipped")


def totals(api, span="1h"):
    items = api.get("/v1/activity", span=span)["items"]
    return {name: sum(item[name] for item in items) for name in COUNTS}


def end_runs_in_each_way(api):
    for verb, body in [("complete", {}), ("complete", {}), ("fail", {"retry": False})]:
        api.submit(task=1)
        api.settle(api.await_lease(), verb, **body)
    waiting = api.submit(task=1)["id"]
    api.await_run(waiting, "queued")
    api.delete(f"/v1/jobs/{waiting}")
    api.await_job(api.submit(task=1, at=iso(now_ms() - HOUR), expires="1s")["id"], "failed")
    return {"started": 3, "succeeded": 2, "failed": 1, "cancelled": 1, "skipped": 1}


@pytest.mark.parametrize("span, length", [("15m", 15 * MINUTE), ("1h", HOUR), ("24h", 24 * HOUR)])
def test_buckets_cover_the_span_up_to_now(shared_api, span, length):
    before = now_ms()
    activity = shared_api.get("/v1/activity", span=span)
    width, items = activity["bucket_ms"], activity["items"]
    last = ms(items[-1]["at"])
    assert 60 <= len(items) <= 100 and before - width < last <= now_ms()
    assert items == [{"at": iso(at), **dict.fromkeys(COUNTS, 0), "late_p50_ms": None,
                      "late_p99_ms": None, "late_max_ms": None}
                     for at in range(last - length + width, last + 1, width)]


def test_another_span_is_refused(shared_api):
    assert "span" in shared_api.refused(422, "GET", "/v1/activity", span="2h").json["detail"]


def test_each_ending_is_counted_once_in_every_span(api):
    expected = end_runs_in_each_way(api)
    assert [totals(api, span) for span in ("15m", "1h", "24h")] == [expected] * 3


def test_a_run_starts_once_however_many_attempts_it_makes(api):
    api.submit(task=1, retry={"backoff": "1ms"})
    api.settle(api.await_lease(), "fail")
    api.settle(api.await_lease(), "complete")
    assert totals(api) == {**dict.fromkeys(COUNTS, 0), "started": 1, "succeeded": 1}


def test_skips_count_by_due_time(api):
    api.submit(id="a", every="20ms", task=1)
    eventually(lambda: totals(api)["skipped"] >= 5)
    api.delete("/v1/jobs/a")
    assert totals(api)["skipped"] == sum(run["count"] for run in api.runs("a", state="skipped"))


def test_lateness_is_that_of_the_runs_that_started_in_the_bucket(api):
    api.submit(id="a", task=1, at=iso(now_ms() - 90 * SECOND))
    run = api.run(api.await_lease()["run"])
    (item,) = [item for item in api.get("/v1/activity", span="15m")["items"] if item["started"]]
    assert 0 <= ms(run["started_at"]) - ms(item["at"]) < 10 * SECOND
    assert item["late_p50_ms"] == item["late_p99_ms"] == item["late_max_ms"] == run["late_ms"]


def test_a_restart_neither_blanks_nor_doubles_the_counts(server, api):
    expected = end_runs_in_each_way(api)
    api.submit(task=1)
    lease = api.await_lease()
    server.restart()
    api.settle(lease, "complete")
    assert totals(api) == totals(api, "24h") == {**expected, "started": 4, "succeeded": 3}


def fail_and_mend(api):
    job = api.submit(task=1)["id"]
    lease = api.await_lease()
    api.settle(lease, "fail", retry=False)
    api.post(f"/v1/runs/{lease['run']}/retry")
    api.settle(api.await_lease(), "complete")
    api.delete(f"/v1/jobs/{job}", purge="true")


def test_failures_that_the_store_has_forgotten_outlast_restarts(server, api):
    fail_and_mend(api)
    since, before = api.get("/v1/activity")["counted_since"], totals(api)
    assert before["failed"] == 1
    for _ in range(2):
        server.restart()
        assert totals(api) == before
    # On PostgreSQL, other nodes may have worked meanwhile.
    assert (api.get("/v1/activity")["counted_since"] == since) == (not server.flags["store"])


def test_after_a_crash_the_stored_runs_add_what_was_not_saved(server, api):
    fail_and_mend(api)
    saved = totals(api)
    server.restart()
    added = end_runs_in_each_way(api)
    server.kill()
    killed_at = now_ms()
    server.start()
    assert totals(api) == {name: saved[name] + added[name] for name in COUNTS}
    assert ms(api.get("/v1/activity")["counted_since"]) >= killed_at


@pytest.mark.skipif(size(True, False), reason="takes a minute; set DUEWHEEL_TEST_FULL")
def test_the_counts_are_saved_while_the_server_runs(server, api):
    fail_and_mend(api)
    file = server.data / "activity"
    eventually(lambda: file.exists() and b"tasks" in file.read_bytes())
    server.kill()
    server.start()
    assert totals(api)["failed"] == 1


@pytest.mark.parametrize("kept", [0, 20, -1])
def test_a_file_of_counts_that_is_cut_short_is_ignored(server, api, kept):
    expected = end_runs_in_each_way(api)
    assert totals(api) == expected
    server.stop()
    file = server.data / "activity"
    file.write_bytes(file.read_bytes()[:kept])
    server.start()
    assert totals(api) == expected


def test_counts_that_nobody_has_asked_for_are_saved_too(server, api):
    fail_and_mend(api)
    server.restart()
    added = end_runs_in_each_way(api)
    server.kill()
    server.start()
    server.restart()
    assert totals(api)["failed"] == 1 + added["failed"]


def test_a_crash_counts_no_skip_twice(server, api):
    api.submit(id="a", every="20ms", paused=True, task=1)
    saved = eventually(lambda: totals(api)["skipped"], lambda count: count >= 50)
    server.restart()
    restarted_at = iso(now_ms())
    eventually(lambda: api.runs("a")[-1]["finished_at"] > restarted_at)
    api.delete("/v1/jobs/a")
    server.kill()
    server.start()
    stored = sum(run["count"] for run in api.runs("a", state="skipped"))
    assert saved < totals(api)["skipped"] <= stored

"""kill -9: what was acknowledged is kept, and attempts that were cut off follow on_interrupt."""

from harness import HOLD, HOUR, RESET, ending, eventually, ms, now_ms, outcomes


def test_every_kind_of_write_survives(server):
    api = server.api
    for name in ("patched", "paused", "cancelled", "purged"):
        api.submit(id=name, every="1h", command="true", labels={"team": "billing"})
    api.patch("/v1/jobs/patched", {"description": "edited"})
    api.post("/v1/jobs/paused/pause")
    api.delete("/v1/jobs/cancelled")
    api.delete("/v1/jobs/purged", purge="true")
    run = api.run_once(command="echo remembered")
    before = api.items("/v1/jobs")
    server.crash_and_restart()
    assert api.items("/v1/jobs") == before
    assert api.run(run["id"]) == run
    assert api.output(run) == "remembered\n"


def test_a_job_that_fell_due_meanwhile_runs_at_the_start(server, receiver):
    job = server.api.submit(in_="1s", http=receiver.url)
    server.kill()
    eventually(lambda: now_ms() > ms(job["at"]))
    assert server.start().api.await_run(job["id"], "succeeded")["due_at"] == job["at"]


def test_a_retry_keeps_its_time(server, listen):
    api = server.api
    job = api.submit(http=listen(500).url, retry={"backoff": "1h"})
    run = api.await_run(job["id"], "retrying")
    server.crash_and_restart()
    api.fence()
    assert api.run(run["id"]) == run
    assert ms(run["next_attempt_at"]) >= ms(run["started_at"]) + HOUR


def test_an_interrupted_webhook_is_sent_again_and_spends_no_attempt(server, listen):
    receiver = listen(HOLD, 200)
    job = server.api.submit(http=receiver.url, retry={"attempts": 1})
    receiver.await_held(1)
    server.crash_and_restart()
    run = server.api.await_run(job["id"], "succeeded")
    assert outcomes(run) == ["interrupted", "succeeded"]
    assert [request.headers["webhook-id"] for request in receiver.requests] == [run["id"]] * 2


def test_only_ten_interruptions_are_free(server, listen):
    receiver = listen(HOLD)
    job = server.api.submit(http=receiver.url, retry={"attempts": 1})
    for count in range(1, 12):
        receiver.await_requests(count)
        server.crash_and_restart()
    assert outcomes(server.api.await_run(job["id"], "failed")) == ["interrupted"] * 11


def test_at_most_once_is_not_sent_again_after_a_crash(server, listen):
    receiver = listen(HOLD, 200)
    job = server.api.submit(http=receiver.url, on_interrupt="fail", retry={"attempts": 1})
    receiver.await_held(1)
    server.crash_and_restart()
    assert ending(server.api.await_run(job["id"], "failed")) == ("failed", "interrupted")
    server.api.fence()
    assert len(receiver.requests) == 1


def test_at_most_once_is_not_sent_again_when_a_kept_connection_dies(api, listen):
    receiver = listen(200, RESET, 200)
    api.run_once(http=receiver.url)
    run = api.run_once(http=receiver.url, on_interrupt="fail", retry={"attempts": 1})
    assert ending(run) == ("failed", "network")
    assert len(receiver.requests) == 2


def test_commands_that_die_with_the_server_fail_by_default(new_server, gate):
    server = new_server(stop_commands=True).start()
    script = f"trap '' TERM; echo up; ({gate.wait}) & {gate.note('$!')}; {gate.hold}"
    job = server.api.submit(command=script)
    gate.await_pids(2)
    eventually(lambda: server.api.output(server.api.runs(job["id"])[0]))
    server.kill()
    gate.await_deaths()
    run = server.start().api.await_run(job["id"], "failed")
    assert (run["reason"], outcomes(run)) == ("interrupted", ["interrupted"])


def test_a_command_may_ask_to_be_run_again(new_server, gate):
    server = new_server(stop_commands=True).start()
    job = server.api.submit(command=gate.hold, on_interrupt="retry")
    gate.await_pids(1)
    server.crash_and_restart()
    gate.await_pids(2)
    gate.open()
    assert outcomes(server.api.await_run(job["id"], "succeeded")) == ["interrupted", "succeeded"]


def test_a_cancelled_job_is_not_resumed_after_a_crash(server, listen):
    receiver = listen(HOLD, 200)
    job = server.api.submit(http=receiver.url)
    receiver.await_held(1)
    server.api.delete(f"/v1/jobs/{job['id']}")
    server.crash_and_restart()
    server.api.fence()
    (run,) = server.api.runs(job["id"])
    assert run["finished_at"] and len(run["attempts"]) == len(receiver.requests) == 1

"""SIGTERM, and what a restart makes of attempts that were cut off, as in a container."""

import signal

import pytest

from harness import HOLD, WAIT, ending, eventually, outcomes

pytestmark = pytest.mark.threads


@pytest.fixture
def server(new_server):
    return new_server(stop_commands=True).start()


@pytest.fixture
def patient(new_server):
    return new_server(shutdown_grace="1h", stop_commands=True).start()


def begin_stopping(server):
    server.signal()
    eventually(lambda: server.api.request("GET", "/readyz").status == 503)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_an_idle_server_does_not_wait_for_its_grace(patient, number):
    job = patient.api.submit(in_="1h", command="true")
    patient.signal(number)
    patient.await_exit()
    assert patient.start().api.job(job["id"]) == job


def test_a_stop_lets_attempts_finish_and_starts_nothing(patient, listen):
    api, receiver = patient.api, listen(HOLD)
    api.batch({"id": name, "http": receiver.url, "pool": "single"} for name in ("first", "second"))
    receiver.await_held(1)
    begin_stopping(patient)
    receiver.open()
    patient.await_exit()
    assert receiver.jobs == ["first"]

    patient.start()
    api.await_job("second", "succeeded")
    assert outcomes(api.await_run("first", "succeeded")) == ["succeeded"]
    assert receiver.jobs == ["first", "second"]


def test_a_stopping_server_takes_only_reads_cancels_and_lease_results(patient, gate):
    api = patient.api
    api.submit(command=gate.hold)
    api.submit(id="unwanted", in_="1h", command="true")
    api.submit(id="leased", task={})
    lease = api.await_lease()
    gate.await_pids(1)
    begin_stopping(patient)

    refusal = api.refused(503, "POST", "/v1/jobs", {"id": "late", "command": "true"})
    assert int(refusal.headers["Retry-After"]) >= 1
    api.refused(503, "POST", "/v1/jobs/unwanted/pause")
    api.request("GET", "/healthz").expect(200)
    assert api.delete("/v1/jobs/unwanted")["state"] == "cancelled"
    api.settle(lease, "complete")
    assert api.job("leased")["state"] == "succeeded"

    gate.open()
    patient.await_exit()
    patient.start()
    assert api.job("unwanted")["state"] == "cancelled"
    api.refused(404, "GET", "/v1/jobs/late")


def test_a_stop_ends_a_stream_that_is_open(server, gate):
    api = server.api
    api.submit(id="talker", command=f"echo hello; {gate.hold}")
    gate.await_pids(1)
    stream = api.open("GET", "/v1/jobs/talker/runs/last/output", connection=api.connect(),
                      follow="true")
    assert stream.readline() == b"hello\n"
    server.stop()
    gate.await_deaths()


def test_a_stop_answers_a_request_that_waits(patient, background):
    api = patient.api
    waiting = background(api.post, "/v1/jobs", {"id": "later", "in": "1h", "command": "true"},
                         wait=WAIT)
    eventually(api.job_ids)
    patient.signal()
    assert waiting.result()["id"] == "later"
    patient.await_exit()


def test_what_outlasts_the_grace_is_interrupted(server, gate):
    server.api.submit(id="stubborn", command=f"trap '' TERM; {gate.hold}")
    gate.await_pids(1)
    server.restart()
    gate.await_deaths()
    assert ending(server.api.await_run("stubborn", "failed")) == ("failed", "interrupted")


def test_a_second_signal_interrupts_at_once(patient, gate, listen):
    api, receiver = patient.api, listen(HOLD, 200)
    api.submit(id="command", command=f"trap '' TERM; {gate.hold}")
    api.submit(id="webhook", http=receiver.url)
    gate.await_pids(1)
    receiver.await_held(1)
    begin_stopping(patient)
    patient.stop()
    gate.await_deaths()

    patient.start()
    assert outcomes(api.await_run("command", "failed")) == ["interrupted"]
    assert outcomes(api.await_run("webhook", "succeeded")) == ["interrupted", "succeeded"]


def test_a_stuck_worker_does_not_outlast_the_grace(shimmed, system, receiver):
    api = shimmed.start(shutdown_grace="500ms").api
    system.stalls_connects = True
    api.submit(id="stuck", http=receiver.url, timeout="1h")
    eventually(lambda: system.stalled_calls)
    shimmed.stop()
    assert "the grace is over" in shimmed.stderr
    system.stalls_connects = False
    shimmed.start()
    assert outcomes(api.await_run("stuck", "succeeded")) == ["interrupted", "succeeded"]


@pytest.mark.sqlite_only
def test_a_stuck_store_does_not_outlast_a_second_signal(shimmed, system, gate):
    api = shimmed.start(shutdown_grace="1h", stop_commands=True).api
    api.submit(id="command", command=gate.hold)
    gate.await_pids(1)
    system.stalls_syncs = True
    shimmed.signal()
    eventually(lambda: system.stalled_calls and "shutting down" in shimmed.stderr)
    shimmed.stop()
    gate.await_deaths()
    system.stalls_syncs = False
    shimmed.start()
    assert outcomes(api.await_run("command", "failed")) == ["interrupted"]

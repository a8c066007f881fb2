"""What the server writes to stderr."""

import fcntl
import json
import os
import re
import socket
import subprocess
from functools import partial

import pytest

from harness import eventually
from harness.clock import START, advance
from harness.timing import PATIENCE


def lines_about(server, job, count):
    def about():
        return [line for line in map(json.loads, server.stderr.splitlines())
                if line.get("job") == job]
    return eventually(about, lambda lines: len(lines) >= count)


@pytest.mark.threads
def test_json_lines_tell_each_failed_attempt_and_the_end_of_the_run(new_server, listen):
    server = new_server(log_format="json", test_clock=START).start()
    server.api.submit(id="a", http=listen(500, 502).url, retry={"attempts": 2})
    advance(server.api, "1h")
    run, = server.api.runs("a")
    first, second, end = lines_about(server, "a", 3)
    assert {line["run"] for line in (first, second, end)} == {run["id"]}
    assert [line["level"] for line in (first, second, end)] == ["warning", "warning", "error"]
    assert "500; the next is at " + run["attempts"][1]["started_at"] in first["message"]
    assert second["message"].endswith("502") and end["message"].endswith("failed: status")


def test_a_text_line_carries_the_ids(server):
    run = server.api.post("/v1/jobs?wait=1m", {"id": "a", "command": "exit 3"})["last_run"]
    eventually(lambda: re.search(
        rf"Z warning job=a run={run['id']} attempt 1 failed after .*code 3\n", server.stderr))


def test_skips_are_logged_and_successes_only_for_debugging(new_server, receiver):
    server = new_server(log_format="JSON", test_clock=START).start()
    server.api.submit(id="a", every="1h", except_=["0 2 * * *"], http=receiver.url)
    advance(server.api, "2h")
    skip, = lines_about(server, "a", 1)
    assert skip["message"].startswith("skipped 1 due time") and "excepted" in skip["message"]
    server.restart(log_level="debug", test_clock="2027-01-04T03:00:00Z")
    assert "attempt 1 succeeded" in lines_about(server, "a", 2)[1]["message"]


def test_a_workers_text_stays_within_its_line(new_server):
    server = new_server(log_format="json").start()
    server.api.submit(id="a", task=1)
    lease, = server.api.post("/v1/pools/tasks/lease", {"worker": "w", "wait": "1m"})["items"]
    error = 'é"}\n{"level":"error","job":"b"}'
    server.api.post(f"/v1/leases/{lease['lease']}/fail", {"error": error})
    assert error in lines_about(server, "a", 1)[0]["message"]


def test_a_start_that_fails_says_so_in_json(new_server):
    said = new_server(log_format="json", jobs="gone.json").failed_start()
    assert "gone.json" in json.loads(said)["message"]


class StalledLog:
    """Makes the stderr of the server's next start a pipe that is full until read() is called."""

    def __init__(self, server, with_stdout=False):
        pipe = server.home / "pipe"
        os.mkfifo(pipe)
        self.fd = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
        with open(pipe, "wb") as filler:
            filler.write(b"\n" * fcntl.fcntl(self.fd, fcntl.F_GETPIPE_SZ))
        self.files = [server.home / name for name in ["stderr"] + ["stdout"] * with_stdout]
        for file in self.files:
            file.unlink(missing_ok=True)
            file.symlink_to(pipe)
        server.launch = partial(self._launch, server.launch)

    def _launch(self, launch):
        launch()
        for file in self.files:
            file.unlink()
            file.touch()

    def read(self):
        """All lines, once the server has exited."""
        os.set_blocking(self.fd, True)
        with open(self.fd) as pipe:
            text = subprocess.check_output(["cat"], stdin=pipe, text=True, timeout=PATIENCE)
        return [line for line in text.splitlines() if line]


def stop_and_read(server, log):
    server.signal()
    lines = log.read()
    server.await_exit()
    return lines


def test_a_log_that_nobody_reads_holds_up_nothing_and_loses_nothing(new_server, closed_address):
    server = new_server(shutdown_grace="1h")
    log = StalledLog(server)
    api = server.start().api
    failing = {"http": f"http://{closed_address}", "retry": {"attempts": 1}}
    api.batch([{**failing, "every": "100ms", "pause_after_failures": 1}] * 100)
    eventually(lambda: api.get("/v1/status")["jobs"]["paused"] == 100)
    lines = stop_and_read(server, log)
    assert sum("attempt 1 failed" in line for line in lines) >= 100
    assert "the time zone is" in lines[0] and any("shutting down" in line for line in lines)


def test_a_full_backlog_drops_lines_about_jobs_and_counts_them(new_server):
    server, count = new_server(shutdown_grace="1h"), 15_000
    log = StalledLog(server)
    api = server.start().api
    api.put("/v1/secrets/word", {"value": "no URL"})
    api.batch({"id": f"{i:0100}", "http": {"secret": "word"}} for i in range(count))
    eventually(lambda: api.get("/v1/status")["runs"]["failed"] == count)
    # The line about the stop has to meet the full backlog.
    server.signal()
    eventually(lambda: not accepts_connections(server))
    text = "\n".join(log.read())
    server.await_exit()
    dropped = sum(map(int, re.findall(r"dropped (\d+) line", text)))
    assert dropped > 0 and dropped + text.count(" job=") == 2 * count
    assert "shutting down" in text


def accepts_connections(server):
    host, _, port = server.address.rpartition(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


def test_a_log_that_nobody_reads_does_not_keep_the_server_from_stopping(new_server):
    server = new_server()
    log = StalledLog(server)
    server.start().stop()
    assert log.read() == []


def test_a_full_pipe_for_both_stdout_and_stderr_does_not_keep_it_from_serving(new_server):
    server = new_server().start()
    server.stop()
    server.flags.update(listen=server.address, shutdown_grace="1h")
    log = StalledLog(server, with_stdout=True)
    server.launch()
    eventually(lambda: accepts_connections(server))
    server.api.get("/readyz")
    assert any(server.url in line for line in stop_and_read(server, log))


def test_a_start_that_fails_first_writes_the_lines_that_wait(new_server):
    server = new_server(pass_env="ABSENT", jobs="gone.json")
    log = StalledLog(server)
    server.launch()
    eventually(lambda: (server.data / "token").exists())
    warning, *_, failure = log.read()
    server.await_exit(1)
    assert "ABSENT" in warning and failure.startswith("duewheel: ") and "gone.json" in failure


def test_an_attempt_that_ends_in_the_step_that_made_its_run_is_logged(new_server):
    server = new_server(log_format="json").start()
    server.api.put("/v1/secrets/word", {"value": "no URL"})
    server.api.submit(id="a", http={"secret": "word"})
    attempt = lines_about(server, "a", 1)[0]["message"]
    assert attempt.startswith("attempt 1 failed") and "not an http or https URL" in attempt

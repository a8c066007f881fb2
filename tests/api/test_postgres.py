"""What is special about one server on PostgreSQL: starting, losing it, and round trips."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import eventually, outcomes, postgres, run_program
from harness.postgres import PASSWORD, Postgres
from harness.relay import Relay

pytestmark = pytest.mark.postgres

LATER = {"in": "1h", "task": 1}


@pytest.fixture
def store():
    return postgres.new_store()


@pytest.fixture
def relay(store):
    with Relay(store) as made:
        yield made


def await_write(api):
    eventually(lambda: api.request("POST", "/v1/jobs", LATER).status == 201)


def test_it_keeps_no_file_and_leaves_backups_to_pg_dump(new_server, store):
    server = new_server(store=store).start()
    assert "pg_dump" in server.api.refused(409, "GET", "/v1/backup").json["detail"]
    assert not (server.data / "duewheel.db").exists()


@pytest.mark.parametrize("mistake, words", [
    (lambda url: url.replace(PASSWORD, PASSWORD + "x"), "password authentication failed"),
    (lambda url: url.replace("/postgres?", "/absent?"), '"absent" does not exist'),
    (lambda url: url + "x", "CREATE SCHEMA"),
    (lambda url: url + "&colour=red", "parameters"),
    (lambda url: url.replace(PASSWORD, f"a@{PASSWORD}"), "%40"),
    (lambda url: url.replace(PASSWORD, f"a/{PASSWORD}"), "%2F"),
    (lambda url: url.replace(PASSWORD, f"%zz{PASSWORD}"), "%25"),
    (lambda url: url.replace("postgresql:", "mysql:"), "postgresql://"),
    (lambda url: f"host=127.0.0.1 password={PASSWORD}", "postgresql://"),
])
def test_a_faulty_url_is_explained_without_its_password(new_server, store, mistake, words):
    complaint = new_server(store=mistake(store)).failed_start()
    assert words in complaint and PASSWORD not in complaint


@pytest.mark.parametrize("before", [[], ["serve"], ["serve", "--data"], ["check", "--data"]])
def test_a_misplaced_url_is_not_repeated(tmp_path, store, before):
    done = run_program(tmp_path, *before, store)
    assert done.returncode == 2 and "--store" in done.stderr and PASSWORD not in done.stderr


def test_another_programs_tables_are_left_alone(new_server, store):
    postgres.sql(store, "CREATE TABLE job (title text)")
    assert "another program's tables" in new_server(store=store).failed_start()
    assert postgres.sql(store, "SELECT to_regclass('run')") == ""


def test_a_store_from_a_newer_version_is_refused(new_server, store):
    server = new_server(store=store).start()
    server.stop()
    postgres.sql(store, "UPDATE duewheel SET version = 9999")
    assert "newer duewheel" in server.failed_start()


def test_it_outlives_a_crash_of_postgresql_and_loses_nothing(new_server, gate):
    # It has to ask for durable commits itself.
    with Postgres(synchronous_commit="off", wal_writer_delay="10s") as database:
        server = new_server(store=database.start().url, log_level="debug").start()
        api = server.api
        api.submit(id="busy", command=gate.hold)
        api.await_run("busy", "running")
        api.submit(id="last", **LATER)
        database.crash()

        assert api.refused(503, "POST", "/v1/jobs", LATER).headers["Retry-After"]
        api.refused(503, "GET", "/v1/jobs")
        api.refused(503, "GET", "/readyz")
        database.start()
        await_write(api)
        assert api.job("last")["state"] == "active"
        gate.open()
        api.await_job("busy", "succeeded")
        server.stop()
    assert PASSWORD not in server.stderr + server.stdout


def test_a_commit_whose_answer_is_lost_is_not_made_twice(new_server, relay, store):
    api = new_server(store=relay.url).start().api
    request = {"body": {"id": "doubtful", **LATER}, "headers": {"Idempotency-Key": "k"}}
    relay.hang_up_after("INSERT INTO receipt")
    api.refused(503, "POST", "/v1/jobs", **request)
    eventually(lambda: api.request("POST", "/v1/jobs", **request).status == 201)
    assert api.job_ids() == ["doubtful"] and api.get("/v1/status")["jobs"]["active"] == 1
    eventually(lambda: "the store can write again" in api.server.stderr)


def test_a_silent_network_ends_in_503_and_not_in_a_hang(new_server, relay):
    api = new_server(store=relay.url).start().api
    relay.silence()
    assert "PostgreSQL" in api.refused(503, "POST", "/v1/jobs", LATER).json["detail"]
    api.request("GET", "/healthz").expect(200)
    relay.mend()
    await_write(api)


def test_a_silent_network_does_not_outlast_a_second_signal(new_server, relay, gate):
    server = new_server(store=relay.url, stop_commands=True)
    api = server.start(shutdown_grace="1h").api
    api.submit(id="command", command=gate.hold)
    gate.await_pids(1)
    relay.silence()
    server.signal()
    eventually(lambda: "shutting down" in server.stderr)
    server.stop()
    gate.await_deaths()
    relay.mend()
    server.start()
    assert outcomes(api.await_run("command", "failed")) == ["interrupted"]


def test_round_trips_go_by_the_step_and_not_by_the_row(new_server, relay):
    count = 3000
    api = new_server(store=relay.url).start().api

    @contextmanager
    def few_round_trips():
        before = relay.round_trips
        yield
        assert relay.round_trips - before < count / 10

    jobs = [{"id": f"job-{n}", "task": n, "key": f"key-{n % 7}"} for n in range(count)]
    with few_round_trips():
        assert api.batch(jobs)["created"] == count
        api.await_stats("tasks", queued=count)
    with few_round_trips():
        assert api.batch(jobs)["unchanged"] == count
    with few_round_trips():
        leases = [lease for _ in range(10) for lease in api.lease(max=100)]
    assert {(lease["job"], lease["task"]) for lease in leases} == {
        (job["id"], job["task"]) for job in jobs[:1000]}
    for verb in "pause", "cancel", "purge":
        with few_round_trips():
            assert api.post(f"/v1/bulk/{verb}", all="true")["matched"] == count
    assert api.runs() == []


def test_rows_that_are_read_ahead_are_whole_and_fresh(new_server, store):
    api = new_server(store=store).start().api
    for edition in "ab":
        # Some are too long to be fetched on a guess.
        tasks = {f"job-{n}": edition * n * 500 for n in range(1, 40)}
        api.batch({"id": name, "task": task, "in": "0s"} for name, task in tasks.items())
        api.await_stats("tasks", queued=len(tasks))
        api.server.restart()
        leases = api.lease(max=100)
        assert {lease["job"]: lease["task"] for lease in leases} == tasks
        api.post("/v1/bulk/purge", all="true")


def test_the_manuals_step_after_a_restore_keeps_at_most_once_runs_from_starting(new_server):
    manual = (Path(__file__).parents[2] / "docs/cluster.md").read_text()
    url = postgres.new_store()
    server = new_server(store=url).start()
    server.api.post("/v1/pools/commands/pause")
    server.api.put_job("j", command="true")
    server.api.await_run("j", "queued")
    server.kill()
    postgres.sql(url, re.search(r"UPDATE head .*", manual)[0])
    assert server.start().api.runs("j")[0]["reason"] == "interrupted"

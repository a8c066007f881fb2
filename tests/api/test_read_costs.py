"""Lists and clean-up read few rows, and hold up nothing else. These count bytes and rows."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import Server, eventually
from harness.clock import START, advance
from harness.postgres import new_store, sql
from harness.store_files import run_sql
from postgres_server import program

JOBS = 300_000


def multiply(store, table, **values):
    """Copies row 1 to the ids from 2 to JOBS. `values` are SQL, in which the id is `i`."""
    columns = [values.get(row[1], row[1]) for row in run_sql(store, f"PRAGMA table_info({table})")]
    run_sql(store, f"WITH n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {JOBS})"
                   f" INSERT INTO {table} SELECT {', '.join(columns)} FROM n CROSS JOIN {table}"
                   " WHERE id = 1")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Jobs that are due in a scrambled order. The first 1,000 have all the runs, and a label."""
    home = tmp_path_factory.mktemp("large")
    with Server(home, store=None) as server:
        api = server.start().api
        api.put_job("job-1", every="300d", task=1)
        api.post("/v1/jobs/job-1/run")
        api.settle(api.await_lease(), "complete")
        server.stop()
        multiply(server.store, "job", id="i", name="'job-' || i", jitter_ms="i % 7 * 500",
                 next_due_ms="next_due_ms + i * 7919 % 100000", state="i % 50 = 0")
        multiply(server.store, "run", id="i", job_id="1 + i % 1000")
        for statement in (
                "INSERT INTO label SELECT 'team=a', id FROM job WHERE id <= 1000",
                "INSERT INTO label SELECT 'half=' || (id % 2), id FROM job",
                "DELETE FROM tally",
                "INSERT INTO tally SELECT pool, 0, state, count(*) FROM job GROUP BY 1, 3",
                "INSERT INTO tally SELECT pool, 1, state, count(*) FROM run GROUP BY 1, 3",
                f"UPDATE head SET next_job_id = {JOBS + 1}, next_run_id = {JOBS + 1}"):
            run_sql(server.store, statement)
        yield server.start()
    shutil.rmtree(home)


def bytes_read(server):
    """By the threads that answer requests."""
    return sum(int(re.search(r"rchar: (\d+)", (thread / "io").read_text())[1])
               for thread in Path(f"/proc/{server.process.pid}/task").iterdir()
               if (thread / "comm").read_text().startswith("api-"))


def cost(server, path, api=None):
    before = bytes_read(server)
    (api or server.api).get(path)
    return bytes_read(server) - before


def send_without_reading(api, path, count):
    connections = [api.connect() for _ in range(count)]
    for connection in connections:
        connection.request("GET", path, headers={"X-Api-Key": api.server.token})
    return connections


@pytest.mark.sqlite_only
@pytest.mark.parametrize("path, scans", [
    ("/v1/jobs?pool=commands", 0.1),
    ("/v1/jobs?state=failed&sort=id", 0.1),
    ("/v1/runs?state=skipped", 0.1),
    ("/v1/runs?pool=http", 0.1),
    ("/v1/runs?label=team=a", 0.2),
    ("/v1/runs?label=team=a&key=none", 1.5),
])
def test_a_filter_reads_no_more_than_it_needs(large, path, scans):
    assert cost(large, path) < scans * cost(large, path[:8] + "?key=none")


@pytest.mark.sqlite_only
@pytest.mark.parametrize("path", ["/v1/jobs", "/v1/jobs?sort=id", "/v1/runs"])
def test_a_token_with_few_jobs_does_not_scan_the_others(large, path):
    tenant = large.api.with_token("read", prefix="job-2999")
    assert cost(large, path, tenant) < 0.1 * cost(large, path[:8] + "?key=none")
    assert len(tenant.get(path)["items"]) == (100 if "jobs" in path else 0)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("filters, condition", [
    ({}, "state = 0"), ({"label": "half=1"}, "state = 0 AND id % 2 = 1")])
def test_pages_by_next_run_leave_out_no_job_of_a_large_store(large, filters, condition):
    pages = large.api.pages("/v1/jobs", sort="next_run_at", limit=50, **filters)
    listed = [(job["id"],) for _ in range(3) for job in next(pages)]
    assert listed == run_sql(large.store, f"SELECT name FROM job WHERE {condition}"
                                          " ORDER BY next_due_ms + jitter_ms, id LIMIT 150")


@pytest.mark.sqlite_only
@pytest.mark.threads
def test_a_scan_ends_when_its_client_has_left(large):
    path = "/v1/runs?key=none"
    whole, before = cost(large, path), bytes_read(large)
    for _ in range(40):
        send_without_reading(large.api, path, 1)[0].close()
    large.api.get("/v1/status", connection=large.api.connect())
    large.api.get(path)
    assert bytes_read(large) - before < 20 * whole


@contextmanager
def locked(store, table):
    with subprocess.Popen([program("psql"), "-XAtq", "-d", store], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as session:
        print(f"BEGIN; LOCK TABLE {table}; SELECT 'locked';", file=session.stdin, flush=True)
        assert session.stdout.readline() == "locked\n"
        yield


@pytest.mark.postgres
def test_slow_lists_hold_up_no_look_up_and_end_in_postgres_with_their_clients(new_server):
    store = new_store()
    api = new_server(store=store).start().api
    api.put_job("j", in_="1h", task=1)

    def lists_under_way():
        return int(sql(store, "SELECT count(*) FROM pg_locks"
                              " WHERE relation = 'label'::regclass AND NOT granted"))

    with locked(store, "label"):
        clients = send_without_reading(api, "/v1/jobs?label=a=b", 12)
        eventually(lambda: lists_under_way() >= 3)
        assert api.job("j")["state"] == "active"
        for client in clients:
            client.close()
        assert api.job_ids() == ["j"]
        eventually(lambda: lists_under_way() == 0)


def debounce(api, numbers, **job):
    """Each payload but the last is replaced before it runs."""
    for number in numbers:
        for payload in "replaced", number:
            api.put_job("j", in_="1s", task=payload, **job)
        advance(api, "2s")
        api.settle(api.await_lease(), "fail", retry=False)


@pytest.mark.postgres
def test_a_debounced_job_costs_the_same_for_each_run(new_server):
    """PostgreSQL counts the rows that are read, and tells when a connection has ended."""
    store, runs = new_store(), 300
    server = new_server(store=store, test_clock=START, log_level="error").start()
    debounce(server.api, range(runs))
    server.api.put_job("j", in_="300d", task="last")
    advance(server.api, "30d")
    eventually(lambda: sql(store, "SELECT count(*) FROM run") == "10")
    assert sql(store, "SELECT count(*) FROM spec") == "11"
    server.stop()
    counts = "SELECT {} FROM pg_stat_user_tables WHERE relid = 'run'::regclass"
    eventually(lambda: int(sql(store, counts.format("n_tup_del"))) == runs - 10)
    assert int(sql(store, counts.format("seq_tup_read + idx_tup_fetch"))) < 100 * runs


@pytest.mark.both_stores
def test_runs_of_a_job_that_is_edited_often_keep_their_payloads(new_server):
    """A list fails if the store has lost the spec of one of its runs."""
    api = new_server(test_clock=START).start().api
    debounce(api, range(10))
    api.put_job("j", in_="1h", task="only a retry has this")
    api.post(f"/v1/runs/{api.runs('j')[-1]['id']}/retry")
    api.settle(api.await_lease(), "complete")
    api.put_job("j", in_="1h", task="newer")
    assert len(api.runs("j")) == 10

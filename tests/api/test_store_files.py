"""`duewheel check`, and stores that a server must refuse and leave as they are."""

import os
import shutil

import pytest

from harness import Server, run_program
from harness.store_files import MIB, PAGE, overwrite, run_sql, spoil_table, store_files

pytestmark = pytest.mark.sqlite_only


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    """A data folder with a job that has run and one that waits."""
    with Server(tmp_path_factory.mktemp("stopped")) as server:
        server.start().api.run_once(id="done", command="echo hello")
        server.api.submit(id="waiting", in_="1h", task=1, labels={"user": "42"})
    return server.data


@pytest.fixture
def copy(new_server, stopped):
    server = new_server()
    shutil.copytree(stopped, server.data)
    return server


def assert_refused_untouched(server, *words):
    before = store_files(server)
    checked = server.check()
    assert checked.returncode == 1 and words[0] in checked.stdout + checked.stderr
    message = server.failed_start()
    assert all(word in message for word in words), message
    assert store_files(server) == before


def make_foreign(path):
    path.unlink()
    run_sql(path, "CREATE TABLE invoice (total)")


@pytest.mark.parametrize("spoil, cause, advice", [
    (lambda path: run_sql(path, "PRAGMA user_version = 9999"), "newer", "upgrade"),
    (make_foreign, "another program's", "--data"),
    (lambda path: path.write_text('{"status":401}\n'), "not a database", "backup"),
    (lambda path: overwrite(path, 0, bytes(100)), "damaged", "backup"),
    (lambda path: os.truncate(path, 0), "empty", "backup"),
    (lambda path: os.truncate(path, path.stat().st_size - PAGE), "damaged", "backup"),
    (lambda path: spoil_table(path, "job"), "damaged", "backup"),
    (lambda path: spoil_table(path, "attempt"), "damaged", "backup"),
    (lambda path: spoil_table(path, "job_by_name"), "damaged", "backup"),
], ids="newer foreign text header empty short jobs history index".split())
def test_an_unfit_store_is_refused_untouched(copy, spoil, cause, advice):
    spoil(copy.store)
    assert_refused_untouched(copy, cause, advice, str(copy.store))


@pytest.mark.parametrize("spoil, words", [
    (lambda path: os.truncate(path, 0), ["empty", "duewheel.db-wal"]),
    (lambda path: path.unlink(), ["duewheel.db", "missing", "duewheel.db-wal"]),
    (lambda path: overwrite(path, PAGE, bytes(path.stat().st_size - PAGE)), ["damaged", "backup"]),
], ids=["empty", "missing", "damaged"])
def test_the_log_that_a_crash_left_is_kept_too(copy, spoil, words):
    copy.start().api.submit(task=2)
    copy.kill()
    spoil(copy.store)
    assert_refused_untouched(copy, *words)


def test_a_large_store_is_refused_for_damage_to_its_jobs_and_checked_for_the_rest(copy):
    run_sql(copy.store, f"INSERT INTO long_output VALUES (1, 9, zeroblob({33 * MIB}))")
    spoil_table(copy.store, "attempt")
    assert "damaged" in copy.check().stdout + copy.check().stderr
    api = copy.start().api
    assert "damaged" in api.refused(503, "GET", "/v1/jobs/done/runs/last").text
    copy.stop()
    spoil_table(copy.store, "job")
    assert_refused_untouched(copy, "damaged", "backup")


def test_check_reads_the_log_that_a_crash_left_and_changes_nothing(copy):
    assert copy.check().stdout == f"{copy.store} is sound (jobs: 2, runs: 1)\n"
    copy.start().api.run_once(command="true")
    copy.kill()
    before = store_files(copy)
    assert "(jobs: 3, runs: 2)" in copy.check().stdout
    assert store_files(copy) == before


@pytest.mark.parametrize("statement, fault", [
    ("DELETE FROM head", "rows of counters: 1"),
    ("UPDATE head SET next_run_id = 1", "id would be given out again: 1"),
    ("UPDATE job SET state = 77", "unknown state: 2"),
    ("DELETE FROM spec", "runs whose action is missing: 1"),
    ("DELETE FROM job WHERE name = 'done'", "runs whose job is missing: 1"),
    ("DELETE FROM job WHERE name = 'waiting'", "labels whose job is missing: 1"),
    ("DELETE FROM run", "attempts whose run is missing: 1"),
    ("UPDATE job SET record_count = 5", "lost or gained runs: 2"),
    ("DELETE FROM tally", "counts by pool and state"),
    ("UPDATE spec SET text = '{'", 'job "waiting" cannot run'),
])
def test_check_names_rows_that_do_not_fit_together(copy, statement, fault):
    run_sql(copy.store, statement)
    checked = copy.check()
    assert checked.returncode == 1 and fault in checked.stdout


def test_check_needs_a_store_that_is_not_in_use(server, tmp_path):
    assert "a server is using it" in server.check().stderr
    checked = run_program(tmp_path, "check", "--data", "nowhere")
    assert checked.returncode == 1 and "--data" in checked.stderr
    assert not (tmp_path / "nowhere").exists()

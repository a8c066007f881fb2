"""`duewheel restore`."""

import itertools
import os
import re
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from harness import run_program
from harness.clock import START, advance, at
from harness.every_kind import LATER
from harness.store_files import overwrite, run_sql, spoil_table, store_files

pytestmark = pytest.mark.sqlite_only

AT_MOST_ONCE = {"on_interrupt": "fail", "retry": {"attempts": 1}}


def take_backup(server):
    path = server.home / "backup.db"
    path.write_bytes(server.api.request("GET", "/v1/backup").expect(200).body)
    return path


def try_restore(server, backup, *flags):
    return run_program(server.home, "restore", backup, "--data", server.data, *flags)


def restore(server, backup, *flags):
    done = try_restore(server, backup, *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_restore(server, operand, **options):
    command = [os.environ["DUEWHEEL_BINARY"], "restore", operand, "--data", server.data]
    return subprocess.run(command, capture_output=True, **options)


def set_aside(server):
    return sorted(server.data.glob("replaced-*"))


def names_in(store):
    return [name for name, in run_sql(store, "SELECT name FROM job ORDER BY name")]


@pytest.fixture
def crashed(shimmed):
    """Its backup has the job `early`. It was killed with `late` in its log."""
    shimmed.start().api.submit(id="early", in_="1h", task="x" * 20_000)
    shimmed.backup = take_backup(shimmed)
    shimmed.api.submit(id="late", in_="1h", task=1)
    shimmed.kill()
    return shimmed


def test_the_chart_forgets_the_runs_of_the_store_that_is_replaced(server, api):
    backup = take_backup(server)
    api.run_once(command="true")
    server.stop()
    restore(server, backup)
    assert not any(item["started"] for item in server.start().api.get("/v1/activity")["items"])


def test_each_restore_keeps_the_store_that_it_replaces(crashed):
    said = restore(crashed, crashed.backup)
    assert str(set_aside(crashed)[0]) in said and "purged data" in said and "Warning" not in said
    assert crashed.store.stat().st_mode & 0o077 == 0
    crashed.start().api.submit(id="later", in_="1h", task=1)
    crashed.stop()
    restore(crashed, crashed.backup)
    first, second = (folder / "duewheel.db" for folder in set_aside(crashed))
    assert names_in(second) == ["early", "later"] and names_in(crashed.store) == ["early"]

    restore(crashed, first)
    assert crashed.start().api.job_ids() == ["late", "early"]


def test_it_refuses_while_a_server_runs(server):
    done = try_restore(server, take_backup(server))
    assert done.returncode == 1 and "another duewheel is using it" in done.stderr
    assert not set_aside(server)


@pytest.mark.parametrize("spoil, cause", [
    (lambda path: path.unlink(), "No such file"),
    (lambda path: os.truncate(path, 0), "empty"),
    (lambda path: os.truncate(path, path.stat().st_size // 2), "damaged"),
    (lambda path: os.truncate(path, path.stat().st_size - 1), "damaged"),
    (lambda path: path.write_text('{"status":401}\n'), "not a database"),
    (lambda path: spoil_table(path, "job_by_name"), "damaged"),
    (lambda path: run_sql(path, "DELETE FROM tally"), "counts by pool"),
    (lambda path: run_sql(path, "PRAGMA user_version = 9999"), "newer"),
], ids="missing empty half byte text index rows newer".split())
def test_an_unfit_backup_changes_nothing(crashed, spoil, cause):
    spoil(crashed.backup)
    before = store_files(crashed)
    done = try_restore(crashed, crashed.backup)
    assert done.returncode == 1 and cause in done.stdout + done.stderr
    assert store_files(crashed) == before and not set_aside(crashed)


@pytest.mark.parametrize("operand", ["-", "/dev/stdin"])
def test_it_reads_a_pipe_into_a_new_folder(crashed, new_server, operand):
    other = new_server()
    done = run_restore(other, operand, input=crashed.backup.read_bytes())
    assert done.returncode == 0 and b"old store" not in done.stdout
    assert set(store_files(other)) == {"duewheel.db"}
    assert other.start().api.job_ids() == ["early"]


def test_it_takes_a_backup_of_the_first_format_and_warns_of_a_wrong_key(new_server, tmp_path):
    backup, key = tmp_path / "backup.db", tmp_path / "key"
    with closing(sqlite3.connect(backup)) as store:
        store.executescript((Path(__file__).parents[1] / "anchors/1/store.sql").read_text())
    before, server = backup.read_bytes(), new_server(secret_key_file=key)
    assert "secret.key is missing" in restore(server, backup)
    assert not (server.data / "secret.key").exists()
    key.write_text("00" * 32)
    assert "does not open them" in restore(server, backup, "--secret-key-file", key)
    key.write_text("5a" * 32)
    assert "secret key" not in restore(server, backup, "--secret-key-file", key)
    assert backup.read_bytes() == before
    assert "cron" in server.start(test_clock=LATER).api.job_ids()


def test_it_names_the_tokens_that_are_valid_again(server):
    def make(name):
        server.api.post("/v1/tokens", {"name": name, "role": "read"})

    def named(said):
        return re.findall(r"^  (\S+)$", said, re.MULTILINE)
    for name in "kept", "replaced", "revoked":
        make(name)
    backup = take_backup(server)
    for name in "replaced", "revoked":
        server.api.delete(f"/v1/tokens/{name}")
    make("replaced")
    server.stop()
    assert named(restore(server, backup)) == ["replaced", "revoked"]
    overwrite(server.store, 0, bytes(100))
    assert named(restore(server, backup)) == ["kept", "replaced", "revoked"]


def test_a_kill_at_any_moment_leaves_a_whole_store_and_loses_neither(system, crashed, tmp_path):
    files, seen = store_files(crashed), set()
    for call in itertools.count(1):
        for folder in set_aside(crashed):
            folder.rename(tmp_path / f"earlier-{call}")
        for name in store_files(crashed):
            (crashed.data / name).unlink()
        for name, content in files.items():
            (crashed.data / name).write_bytes(content)
        system.dies_at_call = call
        done = run_restore(crashed, crashed.backup, env=crashed.env)
        system.dies_at_call = 0
        if done.returncode == 0:
            break
        assert done.returncode == -signal.SIGKILL
        # Most calls only write a page of the draft.
        if call % 10 and (crashed.data / "duewheel.db-new").exists():
            continue
        jobs = sorted(crashed.start().api.job_ids())
        crashed.kill()
        old = [names_in(folder / "duewheel.db") for folder in set_aside(crashed)]
        assert (jobs, old) in [(["early", "late"], []), (["early"], [["early", "late"]])]
        assert set(store_files(crashed)) == set(files)
        seen.add(len(jobs))
    assert seen == {1, 2}


def test_at_most_once_work_that_came_due_since_the_backup_is_not_sent_again(new_server, receiver):
    server = new_server(test_clock=START).start()
    api = server.api
    api.submit(id="once", in_="1h", http=receiver.url, **AT_MOST_ONCE)
    api.submit(id="again", in_="1h", http=receiver.url)
    api.submit(id="future", in_="3h", http=receiver.url, **AT_MOST_ONCE)
    backup = take_backup(server)
    advance(api, "1h")
    api.await_stats("http", succeeded=2)
    server.stop()

    restore(server, backup)
    server.start(test_clock=at(3_600_000))
    assert api.await_run("once", "failed")["reason"] == "interrupted"
    api.await_job("again", "succeeded")
    advance(api, "2h")
    api.await_job("future", "succeeded")
    assert sorted(receiver.jobs) == ["again", "again", "future", "once"]


def test_nor_is_what_waited_in_the_backup(server, receiver):
    api = server.api
    api.post("/v1/pools/http/pause")
    api.submit(id="once", http=receiver.url, **AT_MOST_ONCE)
    api.await_run("once", "queued")
    backup = take_backup(server)
    api.post("/v1/pools/http/resume")
    api.await_job("once", "succeeded")
    server.stop()

    restore(server, backup)
    server.start().api.post("/v1/pools/http/resume")
    assert api.await_run("once", "failed")["reason"] == "interrupted"
    assert api.run_now("once")["state"] == "succeeded" and receiver.jobs == ["once", "once"]

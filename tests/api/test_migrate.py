"""`duewheel migrate`, between a data folder and PostgreSQL."""

import re
import sqlite3
from contextlib import closing

import pytest

from harness import Answer, postgres, run_program, size
from harness.every_kind import LATER, ONCE, SECRET, START, TOKENS, everything, fill
from harness.relay import Relay

pytestmark = pytest.mark.postgres


def migrate(home, source, target):
    done = run_program(home, "migrate", "--from", source, "--to", target)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(home, source, target):
    done = run_program(home, "migrate", "--from", source, "--to", target)
    assert done.returncode != 0 and "is copied" not in done.stdout
    assert postgres.PASSWORD not in done.stderr
    return done.stderr


def files(folder):
    return {file.name: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_every_kind_of_thing_goes_there_and_back_and_reads_the_same(new_server, listen, tmp_path):
    receiver = listen(Answer(body=b"hello"))
    server = new_server(store=None, test_clock=START, secret_key_file=tmp_path / "key",
                        env={"DUEWHEEL_TOKEN": SECRET}).start()
    server.token, api = SECRET, server.api
    handed_out = fill(api, receiver.url)
    api.batch({"in": "60d", "task": n, "labels": {"n": str(n)}} for n in range(size(1100, 100_000)))
    api.run_once(command="seq 100000")

    def serve(**flags):
        server.start(test_clock=LATER, **flags).token = SECRET

    # What pools count only since the start would differ after any restart.
    server.stop()
    serve()
    before = everything(api)
    assert {run["state"] for run in before["runs"]} == {
        "queued", "running", "retrying", "succeeded", "failed", "cancelled", "skipped", "waiting"}
    server.stop()

    store, first_files = postgres.new_store(), files(server.data)
    report = migrate(tmp_path, server.data, store)
    assert files(server.data) == first_files
    jobs = postgres.sql(store, "SELECT count(*) FROM job")
    assert re.search(rf"^job +{jobs} of +{jobs} rows, verified$", report, re.M)
    assert not re.search(r" 0 of +0 rows", report), "a table that this test leaves empty"
    serve(store=store, data=tmp_path / "node")
    assert everything(api) == before
    server.stop()

    newest_write = "SELECT xmin FROM head UNION ALL SELECT xmin FROM duewheel"
    written = postgres.sql(store, newest_write)
    migrate(tmp_path, store, tmp_path / "back")
    assert postgres.sql(store, newest_write) == written
    assert run_program(tmp_path, "check", "--data", tmp_path / "back").returncode == 0
    serve(store=None, data=tmp_path / "back")
    assert everything(api) == before

    assert api.post("/v1/jobs", **ONCE)["id"] == handed_out["made_once"]
    api.settle(handed_out, "complete")
    assert api.await_lease("my-external")["input"] == "handed\n"
    assert api.run_now("secretive")["state"] == "succeeded"
    assert [request.headers["x-word"] for request in receiver.requests] == [SECRET] * 2
    for token, made in zip(handed_out["tokens"], TOKENS):
        reply = api.request("GET", "/v1/jobs", headers={"Authorization": f"Bearer {token}"})
        assert reply.status == (403 if made["role"] == "worker" else 200)


@pytest.fixture
def source(new_server):
    """A stopped server on SQLite that holds the job `kept`."""
    server = new_server(store=None).start()
    server.api.submit(id="kept", manual=True, command="true")
    server.stop()
    return server


def test_what_a_crash_left_in_the_log_is_copied_too(source, new_server):
    source.start().api.submit(id="late", manual=True, command="true")
    source.kill()
    store, before = postgres.new_store(), files(source.data)
    migrate(source.home, source.data, store)
    assert files(source.data) == before
    assert new_server(store=store).start().api.job_ids() == ["late", "kept"]


def test_a_source_in_use_and_a_target_that_was_used_are_refused(source, new_server):
    home, store = source.home, postgres.new_store()
    source.start()
    assert "a server is using it" in refusal(home, source.data, store)
    source.stop()

    other = new_server(store=store).start()
    other.api.submit(id="other", manual=True, command="true")
    assert "stop every node" in refusal(home, store, home / "new")
    other.stop()
    assert "has been used" in refusal(home, source.data, store)
    assert "has been used" in refusal(home, store, source.data)
    assert other.start().api.job_ids() == ["other"]
    assert source.start().api.job_ids() == ["kept"]


def test_a_mistyped_store_is_named_and_nothing_is_made(tmp_path):
    store, new = postgres.new_store(), tmp_path / "new"
    assert "No such file" in refusal(tmp_path, tmp_path / "nowhere", store)
    assert "holds no store" in refusal(tmp_path, store, new)
    assert "two stores" in refusal(tmp_path, store, store)
    assert "postgresql://" in refusal(tmp_path, store.replace("postgresql:", "pg:"), new)
    assert "two stores" in run_program(tmp_path, "migrate", "--to", new).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_copy_that_breaks_off_leaves_nothing_and_can_be_repeated(source):
    store = postgres.new_store()
    with Relay(store) as relay:
        relay.hang_up_after("INSERT INTO tally")
        assert "was not copied" in refusal(source.home, source.data, relay.url)
    assert postgres.sql(store, "SELECT count(*) FROM job") == "0"
    migrate(source.home, source.data, store)
    assert postgres.sql(store, "SELECT name FROM job") == "kept"


@pytest.mark.parametrize("meddling, words", [
    ("RETURN NULL", "1 rows in the source, but 0"),
    ("NEW.name = 'other'; RETURN NEW", "table job differs"),
])
def test_a_copy_that_reads_back_differently_is_not_kept(source, meddling, words):
    store = postgres.new_store()
    with Relay(store) as relay:
        relay.hang_up_after("INSERT INTO tally")
        refusal(source.home, source.data, relay.url)
    postgres.sql(store, f"""
        CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {meddling}; END $$;
        CREATE TRIGGER meddle BEFORE INSERT ON job FOR EACH ROW EXECUTE FUNCTION meddle()""")
    assert words in refusal(source.home, source.data, store)
    assert postgres.sql(store, "SELECT count(*) FROM spec") == "0"


def test_a_source_from_a_newer_version_is_refused(source):
    with closing(sqlite3.connect(source.data / "duewheel.db")) as file:
        file.execute("PRAGMA user_version = 9999")
    assert "newer duewheel" in refusal(source.home, source.data, postgres.new_store())

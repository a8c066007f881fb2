"""`duewheel migrate`, between a data folder and PostgreSQL."""

import re
import sqlite3
from contextlib import closing

import pytest

from harness import Answer, postgres, run_program, size
from harness.relay import Relay

pytestmark = pytest.mark.postgres

START = "2027-01-04T09:00:00Z"
SECRET = "correct-horse-battery-staple"
ODD_TEXT = "naïve 🕰 '\"; DROP TABLE job; --\\ \t?1 $1"
TOKENS = [{"name": "boss", "role": "admin"}, {"name": "app", "role": "write", "expires": "30d"},
          {"name": "eye", "role": "read"}, {"name": "hand", "role": "worker", "pools": ["tasks"]}]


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
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def add_settings(api, receiver):
    for kind in "fixed", "parallel", "cached", "single", "work_stealing", "immediate", "external":
        api.make_pool(f"my-{kind}", kind, **({"size": 2} if kind == "fixed" else {}))
    api.patch("/v1/pools/my-cached", {"rate": "5/s", "per_key": {"concurrency": 2}})
    api.put("/v1/pools/my-cached/keys/tenant", {"paused": True})
    api.post("/v1/pools/my-single/pause")
    api.put("/v1/secrets/word", {"value": SECRET, "origins": [receiver.url]})
    api.put("/v1/alerts/tell", {"on": ["failed"], "command": "true"})
    api.put("/v1/sets/mine", {"jobs": [{"id": "member", "cron": "@yearly", "command": "true"}]})


def add_jobs(api, receiver):
    api.batch([
        {"id": "cron", "cron": "* * * * *", "timezone": "Asia/Tokyo", "command": "echo tick",
         "description": ODD_TEXT, "labels": {"odd": ODD_TEXT, "team": "a"}},
        {"id": "delay", "every": "1m", "mode": "fixed_delay", "command": "true", "jitter": "5s"},
        {"id": "excepted", "every": "1m", "except": ["2027-01-04"], "command": "true"},
        {"id": "paused", "every": "1m", "paused": True, "command": "true"},
        {"id": "at-start", "on_start": True, "paused": True, "command": "true"},
        {"id": "later", "in": "30d", "task": {"price": 19.99}, "priority": 7, "key": "tenant"},
        {"id": "cancelled", "task": 1, "pool": "my-external"},
        {"id": "leased", "task": 2},
        {"id": "queued", "command": "true", "pool": "my-single"},
        {"id": "failed", "command": "printf '\\0\\377'; exit 3"},
        {"id": "retrying", "command": "false", "retry": {"attempts": 2, "backoff": "5h"}},
        {"id": "talkative", "command": "seq 100000"},
        {"id": "chain", "steps": [{"command": "echo handed"}, {"task": 3, "pool": "my-external"}]},
        {"id": "secretive",
         "http": {"url": receiver.url, "headers": {"X-Word": {"secret": "word"}}}},
    ])
    api.batch({"in": "60d", "task": n, "labels": {"n": str(n)}} for n in range(size(1100, 100_000)))
    api.post("/v1/clock", {"advance": "3m"})
    api.delete("/v1/jobs/cancelled")


def everything(api):
    """All that is stored, as the API shows it."""
    lists = "jobs", "runs", "sets", "secrets", "alerts", "tokens", "audit"
    seen = {name: api.items(f"/v1/{name}") for name in lists}
    seen["pools"] = [{name: value for name, value in pool.items() if name != "advice"}
                     for pool in api.items("/v1/pools")]
    seen["labelled"] = api.job_ids(label=f"odd={ODD_TEXT}")
    seen["counts"] = [api.get("/v1/status")[name] for name in ("jobs", "runs")]
    for run in seen["runs"]:
        output = api.request("GET", f"/v1/runs/{run['id']}/output")
        seen[run["id"]] = api.run(run["id"]), output.status, output.body
    return seen


def test_every_kind_of_thing_goes_there_and_back_and_reads_the_same(new_server, listen, tmp_path):
    receiver = listen(Answer(body=b"hello"))
    server = new_server(store=None, test_clock=START, secret_key_file=tmp_path / "key",
                        env={"DUEWHEEL_TOKEN": SECRET}).start()
    server.token, api = SECRET, server.api
    add_settings(api, receiver)
    tokens = [api.post("/v1/tokens", token)["token"] for token in TOKENS]
    add_jobs(api, receiver)
    lease = api.await_lease()
    once = {"body": {"in": "1d", "task": 4}, "headers": {"Idempotency-Key": "once"}}
    made_once = api.post("/v1/jobs", **once)

    def serve(**flags):
        server.start(test_clock="2027-01-04T09:03:00Z", **flags).token = SECRET

    # What pools count only since the start would differ after any restart.
    server.stop()
    serve()
    before = everything(api)
    assert {run["state"] for run in before["runs"]} == {
        "queued", "running", "retrying", "succeeded", "failed", "cancelled", "skipped"}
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

    assert api.post("/v1/jobs", **once)["id"] == made_once["id"]
    api.settle(lease, "complete")
    assert api.await_lease("my-external")["input"] == "handed\n"
    assert api.run_now("secretive")["state"] == "succeeded"
    assert [request.headers["x-word"] for request in receiver.requests] == [SECRET] * 2
    for token, made in zip(tokens, TOKENS):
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

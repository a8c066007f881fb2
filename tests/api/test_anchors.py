"""Each released format version opens whole.

tests/anchors/N holds a dump of a SQLite store of version N, and what the API said of it at that
release. From version 2 on, its folder postgres/ holds the same for PostgreSQL. None of it is ever
edited. To add the current version's, run this file with DUEWHEEL_MAKE_ANCHOR=1.
"""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness import Answer, postgres, run_program
from harness.every_kind import LATER, ONCE, SECRET, START, everything, fill

ANCHORS = Path(__file__).parents[1] / "anchors"
VERSIONS = sorted(folder.name for folder in ANCHORS.iterdir())
POSTGRES_VERSIONS = [version for version in VERSIONS if (ANCHORS / version / "postgres").is_dir()]
CURRENT = str(len(list((ANCHORS.parents[1] / "db/migrations").glob("*.sql"))))
# These follow the machine, or start afresh with the server.
UNSTORED = {"workers", "steals", "rejected"}


@pytest.fixture
def server(new_server, tmp_path):
    """Not yet started."""
    (tmp_path / "key").write_text("5a" * 32)
    return new_server(store=None, node="anchor", secret_key_file=tmp_path / "key")


def stored_state(api):
    state = everything(api)
    for pool in state["pools"]:
        by_cpus = {"core", "max"} if pool["kind"] in ("parallel", "work_stealing") else set()
        for name in UNSTORED | by_cpus:
            pool.pop(name, None)
            pool["stats"].pop(name, None)
    return state


def narrowed(value, like):
    """Without the fields that later versions have added."""
    if isinstance(value, dict) and isinstance(like, dict):
        return {name: narrowed(value[name], like[name]) for name in like if name in value}
    if isinstance(value, list) and isinstance(like, list) and len(value) == len(like):
        return list(map(narrowed, value, like))
    return value


def dump_sqlite(path):
    with closing(sqlite3.connect(path)) as store:
        pragmas = [f"PRAGMA {name} = {store.execute(f'PRAGMA {name}').fetchone()[0]};"
                   for name in ("application_id", "user_version")]
        return "\n".join([*pragmas, *store.iterdump(), ""])


@pytest.mark.skipif(not os.environ.get("DUEWHEEL_MAKE_ANCHOR"), reason="only to add an anchor")
@pytest.mark.parametrize("place", ["", pytest.param("postgres", marks=pytest.mark.postgres)])
def test_make_the_current_anchor(server, listen, place):
    url = postgres.new_database() if place else None
    api = server.start(store=url, test_clock=START).api
    handed_out = fill(api, listen(Answer(body=b"hello")).url)
    server.restart(test_clock=LATER)
    said = {"handed_out": handed_out, "state": stored_state(api)}
    server.stop()
    folder = ANCHORS / CURRENT / place
    folder.mkdir()
    (folder / "store.sql").write_text(postgres.dump(url) if url else dump_sqlite(server.store))
    (folder / "api.json").write_text(json.dumps(said, indent=1) + "\n")


def test_the_current_format_has_an_anchor():
    assert CURRENT in VERSIONS and CURRENT in POSTGRES_VERSIONS


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("moved", [False, pytest.param(True, marks=pytest.mark.postgres)])
def test_opens_whole(server, tmp_path, version, moved):
    said = json.loads((ANCHORS / version / "api.json").read_text())
    server.data.mkdir()
    with closing(sqlite3.connect(server.store)) as store:
        store.executescript((ANCHORS / version / "store.sql").read_text())
    server.start(test_clock=LATER).stop()
    assert run_program(tmp_path, "check", "--data", server.data).returncode == 0
    if moved:
        url = postgres.new_store()
        assert run_program(tmp_path, "migrate", "--from", server.data, "--to", url).returncode == 0
        server.data = tmp_path / "node"
        server.flags.update(store=url, data=server.data)
    assert_whole(server.start().api, said)


@pytest.mark.postgres
@pytest.mark.parametrize("version", POSTGRES_VERSIONS)
def test_opens_whole_in_postgres(server, version):
    folder, url = ANCHORS / version / "postgres", postgres.new_database()
    postgres.sql(url, (folder / "store.sql").read_text())
    api = server.start(store=url, test_clock=LATER).api
    assert_whole(api, json.loads((folder / "api.json").read_text()))


def assert_whole(api, said):
    assert narrowed(stored_state(api), said["state"]) == said["state"]

    handed_out = said["handed_out"]
    assert api.post("/v1/jobs", **ONCE)["id"] == handed_out["made_once"]
    assert api.settle(handed_out, "complete")["state"] == "succeeded"
    assert api.await_lease("my-external")["input"] == "handed\n"
    assert api.get("/v1/status", headers={"Authorization": f"Bearer {handed_out['tokens'][0]}"})
    check = {"run": f'test "$WORD" = {SECRET}', "env": {"WORD": {"secret": "word"}}}
    assert api.run_once(command=check)["state"] == "succeeded"
    ticks = len(api.runs("cron"))
    api.post("/v1/clock", {"advance": "1m"})
    assert len(api.runs("cron")) == ticks + 1

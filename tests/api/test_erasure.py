"""What is purged, cleaned up or deleted leaves the data folder, and its space goes back."""

import itertools
import random
import re
import signal
import sqlite3
from contextlib import closing

import pytest

from harness import eventually, size
from harness.power_cut import FragileDisk
from harness.store_files import MIB, as_first_release_left_it, run_sql, store_bytes, traces

pytestmark = pytest.mark.sqlite_only

PRIVATE = {"in": "1h", "task": "PRIVATE " * 2000}


def await_erasure(server, pattern=rb"PRIVATE"):
    eventually(lambda: traces(server, pattern), lambda found: not found)


def mixed_job(dice, word):
    """Its id and label land anywhere in their indexes, so that rows keep moving between pages."""
    def text():
        return f"{dice.getrandbits(32):x}-{word}" + "x" * dice.randrange(60)
    return {"id": text(), "in": "1h", "key": text(), "labels": {"who": text(), "kind": word},
            "task": f"{word} " * dice.choice([1, 5, 20, 100, 600, 1500])}


def test_no_byte_of_purged_jobs_stays_among_those_that_are_kept(server):
    api, dice, kept = server.api, random.Random(1), 0
    for _ in range(size(4, 40)):
        words = dice.choices(["PRIVATE", "ordinary", "early"], k=1500)
        api.batch(mixed_job(dice, word) for word in words)
        api.post("/v1/bulk/purge", label="kind=early")
        kept += words.count("ordinary")
    api.post("/v1/bulk/purge", label="kind=PRIVATE")
    # The audit log keeps the filter of the request.
    private = rb"(?<!kind=)(?<!kind%3D)PRIVATE"
    await_erasure(server, private)
    api.batch(mixed_job(dice, "ordinary") for _ in range(500))
    assert not traces(server, private)
    assert len(api.job_ids()) == kept + 500
    server.stop()
    server.assert_sound()


def test_clean_up_erases_output_while_the_server_is_busy(new_server):
    server = new_server(keep="1s").start()
    server.api.run_once(command="yes PRIVATE | head -c 300000")
    assert traces(server)

    def work_and_look():
        server.api.submit(in_="1h", task=1)
        server.api.job_ids()
        return traces(server)
    eventually(work_and_look, lambda found: not found)


def test_a_secret_that_is_changed_or_deleted_is_erased(server):
    for name in "changed", "deleted":
        server.api.put(f"/v1/secrets/{name}", {"value": "sesame" * 500})
    sealed = run_sql(server.store, "SELECT body FROM setting WHERE kind = 'secret'")
    pattern = b"|".join(re.escape(body[100:140].encode()) for body, in sealed)
    assert traces(server, pattern)
    server.api.put("/v1/secrets/changed", {"value": "new"})
    server.api.delete("/v1/secrets/deleted")
    await_erasure(server, pattern)


def test_a_kill_just_after_a_purge_only_puts_the_erasure_off(server):
    server.api.submit(id="private", **PRIVATE)
    server.api.delete("/v1/jobs/private", purge="true")
    server.kill()
    for leftover in "backup", "new", "incoming":
        (server.data / f"duewheel.db-{leftover}").write_text("PRIVATE")
    await_erasure(server.start())


def test_power_cuts_amid_the_erasure_lose_nothing_else(shimmed, system):
    disk, dice = FragileDisk(shimmed, system), random.Random(1)
    api, log = shimmed.start().api, shimmed.data / "duewheel.db-wal"
    for life in range(size(3, 40)):
        api.submit(id="private", in_="1h", task="PRIVATE " * 20_000)
        api.submit(id=f"kept-{life}", in_="1h", task="x" * 100_000)
        api.delete("/v1/jobs/private", purge="true")
        system.dies_at_call = dice.randrange(1, 120)
        system.monotonic_lead_s += 3
        eventually(lambda: shimmed.process.poll() or log.stat().st_size == 0)
        system.dies_at_call = 0
        shimmed.process.kill()
        shimmed.await_exit(-signal.SIGKILL)
        disk.cut_power(lambda: dice.random() < life % 3 / 2)
        shimmed.assert_sound()
        assert len(shimmed.start().api.job_ids()) == life + 1
    await_erasure(shimmed)


def test_another_programs_reader_holds_up_the_erasure_but_no_write(server):
    server.api.submit(id="private", **PRIVATE)
    with closing(sqlite3.connect(f"file:{server.store}?mode=ro", uri=True)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM job").fetchall()
        server.api.delete("/v1/jobs/private", purge="true")
        eventually(lambda: "deleted rows stay on the disk" in server.stderr)
        server.api.fence()
    await_erasure(server)


def test_the_files_shrink_after_a_purge(server):
    api = server.api
    for number in range(20):
        api.submit(in_="1h", task="x" * (MIB // 2), labels={"size": "large"})
        api.submit(id=f"small-{number}", in_="1h", task=f"{number} " * 3000)
    api.post("/v1/bulk/purge", label="size=large")
    eventually(lambda: store_bytes(server), lambda taken: taken < MIB)
    assert all(api.job(f"small-{number}")["task"] == f"{number} " * 3000 for number in range(20))


@pytest.mark.parametrize("is_quota", [False, True], ids=["disk", "quota"])
def test_a_purge_of_more_than_the_disk_has_free_works_and_erases(shimmed, system, is_quota):
    api = shimmed.start().api
    api.submit(id="large", manual=True, command="yes PRIVATE | head -c 1000000")
    for _ in range(20):
        api.run_now("large")
    shimmed.restart()
    system.hides_capacity = is_quota
    system.capacity_bytes = store_bytes(shimmed) + 5 * MIB
    if is_quota:
        api.refused(503, "DELETE", "/v1/jobs/large", purge="true")
    eventually(lambda: api.request("GET", "/readyz").status == (200 if is_quota else 503))
    api.delete("/v1/jobs/large", purge="true")
    await_erasure(shimmed)


@pytest.fixture
def old_store(shimmed):
    """It has one job, and 4 MiB of deleted rows in its free pages."""
    shimmed.start().api.submit(id="kept", in_="1h", task="x" * (2 * MIB // 3))
    shimmed.stop()
    as_first_release_left_it(shimmed.store, deleted=b"PRIVATE " * (MIB // 2))
    assert traces(shimmed)
    return shimmed


def test_an_old_store_loses_what_was_deleted_and_learns_to_shrink(system, old_store):
    api = old_store.start().api
    await_erasure(old_store)
    assert api.job_ids() == ["kept"]
    api.delete("/v1/jobs/kept", purge="true")
    eventually(lambda: store_bytes(old_store), lambda taken: taken < MIB // 2)


def test_an_old_store_on_a_full_disk_starts_and_is_rewritten_later(system, old_store):
    system.capacity_bytes = store_bytes(old_store) + MIB
    assert old_store.start().api.job_ids() == ["kept"]
    assert "until a later start can rewrite it" in old_store.stderr
    system.capacity_bytes = 0
    old_store.restart()
    await_erasure(old_store)


def test_a_kill_amid_the_rewrite_loses_nothing(system, old_store):
    for call in itertools.count(1, size(37, 1)):
        system.dies_at_call = call
        old_store.launch()
        eventually(lambda: old_store.process.poll() or old_store.stdout)
        system.dies_at_call = 0
        old_store.process.kill()
        old_store.await_exit(-signal.SIGKILL)
        assert "(jobs: 1," in old_store.check().stdout
        if old_store.stdout:
            break
    assert call > 100
    await_erasure(old_store.start())


def test_an_old_store_behind_a_link_keeps_its_place_and_its_log(system, old_store, tmp_path):
    real = old_store.store.rename(tmp_path / "elsewhere.db")
    old_store.store.symlink_to(real)
    with closing(sqlite3.connect(real, isolation_level=None)) as writer:
        writer.execute("UPDATE job SET name = 'renamed'")
        crashed = {path: path.read_bytes() for path in tmp_path.glob("elsewhere.db*")}
    for path, content in crashed.items():
        path.write_bytes(content)
    assert old_store.start().api.job_ids() == ["renamed"]
    assert old_store.store.is_symlink() and b"PRIVATE" not in real.read_bytes()

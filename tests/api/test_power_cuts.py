"""kill -9 and power cuts, at random moments under load."""

import itertools
import random
import signal
import time

import pytest

from harness import eventually, size
from harness.ledger import Ledger
from harness.power_cut import FragileDisk
from harness.shim import plug_in

pytestmark = pytest.mark.sqlite_only


def die_under_load(server, system, ledger, life):
    """Lives end in turn at any moment, amid a commit, and now and then amid a checkpoint."""
    dice = random.Random(life)
    with ledger.load():
        ledger.await_more(dice.randrange(10, 40))
        if life % 2:
            system.spares_the_log = life % 10 == 9
            system.dies_at_call = dice.randrange(1, 60)
        else:
            time.sleep(dice.uniform(0, 0.05))
            server.signal(signal.SIGKILL)
        eventually(server.process.poll)
    server.await_exit(-signal.SIGKILL)


def assert_all_is_kept(server, ledger, lives):
    runs = ledger.audit()
    cut_off = sum(run["reason"] == "interrupted" for run in runs)
    repeats = len(ledger.receiver.jobs) - len(set(ledger.receiver.jobs))
    print(f"{lives} deaths, {len(ledger.due_times)} jobs acknowledged, {len(ledger.cancelled)} "
          f"cancelled, {cut_off} at-most-once cut off, {repeats} others sent again")
    assert ledger.cancelled and cut_off + repeats > 0
    server.stop()
    server.assert_sound()


@pytest.mark.threads
def test_kills_lose_nothing_and_start_nothing_early_or_twice(shimmed, system, listen):
    ledger, lives = Ledger(shimmed.start().api, listen), size(6, 200)
    for life in range(lives):
        die_under_load(shimmed, system, ledger, life)
        shimmed.start()
    assert_all_is_kept(shimmed, ledger, lives)


def suffer_power_cuts(server, system, disk, ledger, lives):
    """Some cuts keep nothing unsynced, and some a random part of it."""
    dice = random.Random(1)
    for life in range(lives):
        die_under_load(server, system, ledger, life)
        luck = (0, 0.5, 0.9)[life % 3]
        disk.cut_power(lambda: dice.random() < luck)
        server.assert_sound()
        server.start()


def test_power_cuts_lose_nothing_and_start_nothing_early_or_twice(shimmed, system, listen):
    disk, lives = FragileDisk(shimmed, system), size(5, 50)
    ledger = Ledger(shimmed.start().api, listen)
    suffer_power_cuts(shimmed, system, disk, ledger, lives)
    assert_all_is_kept(shimmed, ledger, lives)


def test_the_power_cut_test_fails_if_syncing_does_nothing(shimmed, system, listen):
    disk = FragileDisk(shimmed, system)
    ledger = Ledger(shimmed.start().api, listen)
    system.skips_syncs = True
    suffer_power_cuts(shimmed, system, disk, ledger, lives=1)
    with pytest.raises(AssertionError, match="acknowledged, and lost"):
        ledger.audit()


def test_a_power_cut_in_the_first_start_leaves_a_folder_that_starts(new_server, shim):
    for call in itertools.count(1, size(5, 1)):
        server = new_server()
        system = plug_in(shim, server)
        disk = FragileDisk(server, system)
        system.dies_at_call = call
        server.launch()
        eventually(lambda: server.process.poll() or server.stdout)
        if server.stdout:
            system.dies_at_call = 0
            assert call > 10
            return
        server.await_exit(-signal.SIGKILL)
        disk.cut_power(lambda dice=random.Random(call): dice.random() < call % 3 / 2)
        server.start().api.submit(task=1)
        server.kill()

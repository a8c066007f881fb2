"""The measurements. Each is given a running, empty system, checks its work, and returns figures."""

import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from system import BenchError, Job, System
from tools import Delivery, Tools

Figures = dict[str, float]

DAY_MS = 86_400_000
SUBMISSIONS = "durable submissions/s"


@dataclass(frozen=True)
class Trial:
    tools: Tools
    folder: Path
    count: int


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def distant_jobs(count: int) -> Iterator[Job]:
    """Random ids and due times, as callers' are. None comes due while it is measured."""
    dice = random.Random(1)
    tomorrow_ms = now_ms() + DAY_MS
    for _ in range(count):
        yield Job(f"trial:{dice.getrandbits(64):016x}", tomorrow_ms + dice.randrange(14 * DAY_MS),
                  "http://127.0.0.1/hook")


def expect_waiting(system: System, count: int) -> None:
    if (waiting := system.count_waiting()) != count:
        raise BenchError(f"{count} jobs were acknowledged, but {waiting} are waiting")


def deliver(system: System, trial: Trial, spacing_ms: int) -> list[Delivery]:
    """Stores the jobs ahead of their time, then lets them come due `spacing_ms` apart."""
    with trial.tools.receiver(trial.count) as receiver:
        first_ms = now_ms() + 1000 + trial.count // 10
        system.load(Job(f"job-{i}", first_ms + i * spacing_ms, receiver.url)
                    for i in range(trial.count))
        if now_ms() > first_ms:
            print("Jobs came due while others were loading, which slows them.", file=sys.stderr)
        receiver.wait_for_all()
        # The receiver outlives the system, so that it sees a repeat that is still under way.
        system.stop()
        return receiver.verified_deliveries()


def submit(system: System, trial: Trial) -> Figures:
    seconds = system.submit(distant_jobs(trial.count))
    expect_waiting(system, trial.count)
    return {SUBMISSIONS: trial.count / seconds}


def commit_singly(trial: Trial) -> Figures:
    count = trial.count // 10
    return {SUBMISSIONS: count / trial.tools.commit_rows(trial.folder / "floor.db", count)}


def batch(system: System, trial: Trial) -> Figures:
    seconds = system.load(distant_jobs(trial.count))
    expect_waiting(system, trial.count)
    return {"jobs loaded/s": trial.count / seconds}


def waiting(system: System, trial: Trial) -> Figures:
    system.load(distant_jobs(trial.count))
    loaded_bytes = system.resident_bytes()
    system.stop()
    started = time.perf_counter()
    system.start()
    restart_seconds = time.perf_counter() - started
    expect_waiting(system, trial.count)
    return {
        "resident MB, after loading": loaded_bytes / 1e6,
        "resident MB, after a restart": system.resident_bytes() / 1e6,
        "seconds from start to serving": restart_seconds,
    }


def lateness(system: System, trial: Trial) -> Figures:
    late_ms = [(each.arrived_us - each.due_us) / 1000 for each in deliver(system, trial, 1)]
    percentiles = statistics.quantiles(late_ms, n=100, method="inclusive")
    return {"median lateness, ms": percentiles[49], "p99 lateness, ms": percentiles[98]}


def burst(system: System, trial: Trial) -> Figures:
    last_us = max(each.arrived_us - each.due_us for each in deliver(system, trial, 0))
    return {"deliveries/s": trial.count / (last_us / 1e6)}


@dataclass(frozen=True)
class Row:
    title: str
    count: int
    measure: Callable[[System, Trial], Figures]
    # The same figures from the plainest program that could do the work, to compare with.
    floor: Callable[[Trial], Figures] | None = None


ROWS = {
    "submit": Row("jobs sent singly by 64 clients; the floor commits one SQLite row at a time",
                  50_000, submit, floor=commit_singly),
    "batch": Row("jobs with callers' ids, sent in batches", 200_000, batch),
    "waiting": Row("jobs that wait, sent in batches", 1_000_000, waiting),
    "lateness": Row("webhooks due at 1,000 a second", 10_000, lateness),
    "burst": Row("webhooks due at one instant", 30_000, burst),
}

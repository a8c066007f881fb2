"""What a large store costs, and what it does to the speed of writes."""

import random
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from rows.intake import SUBMISSIONS
from rows.reading import JOB_CALLS, time_calls
from rows.row import Contender, Figures, Rounds, Trial
from systems.duewheel import Duewheel, instant
from systems.system import System
from work import DAY_MS, BenchError, Job, distant_jobs, expect

LOADED_MB = "resident MB, after loading"
RESTARTED_MB = "resident MB, after a restart"
RESTART = "seconds from start to serving"
RESCHEDULES = "reschedules/s"
CANCELS = "cancels/s"


def stock(count: int) -> Iterator[Job]:
    """One job in fifty has labels, for the lists to find."""
    for i, job in enumerate(distant_jobs(count)):
        yield job if i % 50 else job._replace(fields=f'"labels":{{"user":"{i}","plan":"pro"}},')


def count_writes(trial: Trial) -> int:
    return max(trial.count // 50, 20)


def write_singly(system: Duewheel, stored: list[Job]) -> Figures:
    """It submits as many jobs as it cancels, so that as many wait afterwards."""
    count, waiting = len(stored), system.count_waiting()
    seconds = {SUBMISSIONS: system.submit(distant_jobs(count))}
    seconds[RESCHEDULES] = system.send_singly(
        f'PATCH /v1/jobs/{job.id} {{"at":"{instant(job.due_ms + DAY_MS)}"}}' for job in stored)
    expect("the version of a job", system.get(f"/v1/jobs/{stored[0].id}")["version"], 2)
    random.Random(1).shuffle(stored)
    seconds[CANCELS] = system.send_singly(f"DELETE /v1/jobs/{job.id} " for job in stored)
    expect("waiting jobs", system.count_waiting(), waiting)
    return {figure: count / taken for figure, taken in seconds.items()}


def write_to_empty(system: Duewheel, trial: Trial) -> Figures:
    """The store holds only the jobs that are to be rescheduled and cancelled."""
    stored = list(stock(count_writes(trial)))
    system.load(stored)
    random.Random(0).shuffle(stored)
    return write_singly(system, stored)


def rest(trial: Trial) -> float:
    seconds = min(trial.count / 1e5, 2)
    time.sleep(seconds)
    return seconds


def idle_cpu(system: System, trial: Trial) -> Figures:
    """The first seconds hold clean-up's first scan, so they are reported apart."""
    figures = {}
    for name in "idle CPU just after a start, % of a core", "idle CPU after that, % of a core":
        before, seconds = system.cpu_seconds(), rest(trial)
        figures[name] = (system.cpu_seconds() - before) / seconds * 100
    return figures


def restarts(system: System, trial: Trial, work: Callable[[], Figures] = dict) -> Rounds:
    """Fills the store once, and starts on it for each round."""
    with system.running():
        system.fill(stock(trial.count))
        rest(trial)
        figures = {LOADED_MB: system.resident_bytes() / 1e6,
                   "resident MB, at the peak": system.resident_bytes(at_peak=True) / 1e6}
    figures["bytes on disk for each job"] = system.disk_bytes() / trial.count
    while True:
        system.warm_files()
        started = time.perf_counter()
        with system.running():
            figures[RESTART] = time.perf_counter() - started
            expect("waiting jobs", system.count_waiting(), trial.count)
            figures[RESTARTED_MB] = system.resident_bytes() / 1e6
            figures |= idle_cpu(system, trial) | work()
        yield figures
        figures = {}


def holding(kind: type[System], share: float = 1) -> Contender:
    return lambda trial: restarts(kind(trial.tools, trial.folder),
                                  replace(trial, count=int(trial.count * share)))


def holding_and_working(trial: Trial) -> Rounds:
    """Each round reschedules and cancels other jobs, picked at random from the whole store."""
    system = Duewheel(trial.tools, trial.folder)
    untouched = list(stock(trial.count))
    random.Random(0).shuffle(untouched)

    def work() -> Figures:
        if len(untouched) < count_writes(trial):
            raise BenchError("no jobs are left to cancel; ask for fewer rounds")
        picked = [untouched.pop() for _ in range(count_writes(trial))]
        return write_singly(system, picked) | time_calls(system, JOB_CALLS)

    return restarts(system, trial, work)

"""How fast jobs go in."""

from collections.abc import Callable, Iterable

from rows.row import Figures, Trial
from systems.duewheel import submissions
from systems.system import System
from tools import read_line
from work import PAYLOAD, Job, distant_jobs, expect

SUBMISSIONS = "submissions/s"
LOADED = "jobs loaded/s"
CPU = "CPU µs for each"


def take_in(system: System, send: Callable[[Iterable[Job]], float], count: int,
            rate: str) -> Figures:
    waiting, cpu_seconds = system.count_waiting(), system.cpu_seconds()
    seconds = send(distant_jobs(count))
    cpu_seconds = system.cpu_seconds() - cpu_seconds
    expect("waiting jobs", system.count_waiting(), waiting + count)
    return {rate: count / seconds, CPU: cpu_seconds / count * 1e6}


def submit(system: System, trial: Trial) -> Figures:
    return take_in(system, system.submit, trial.count, SUBMISSIONS)


def batch(system: System, trial: Trial) -> Figures:
    return take_in(system, system.load, trial.count, LOADED)


def answer_only(trial: Trial) -> Figures:
    with trial.tools.serve("noop") as server:
        seconds = trial.tools.send_requests([int(read_line(server))], "none",
                                            submissions(distant_jobs(trial.count)))
    return {SUBMISSIONS: trial.count / seconds}


def commit_singly(trial: Trial) -> Figures:
    count = trial.count // 10
    [seconds] = trial.tools.run("commit", trial.folder / "rows.db", count, PAYLOAD)
    return {SUBMISSIONS: count / seconds}

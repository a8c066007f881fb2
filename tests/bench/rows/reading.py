"""How long the lists and the other reads take."""

import statistics
import time

from rows.row import Figures
from systems.duewheel import Duewheel

# A filter that matches few jobs or none is the slow case: its scan cannot stop early.
JOB_CALLS = [
    "/v1/status",
    "/metrics",
    "/v1/pools",
    "/v1/activity",
    "/v1/sets",
    "/v1/jobs",
    "/v1/jobs?sort=id",
    "/v1/jobs?sort=next_run_at",
    "/v1/jobs?state=active",
    "/v1/jobs?state=paused",
    "/v1/jobs?state=paused&sort=id",
    "/v1/jobs?pool=commands",
    "/v1/jobs?key=none",
    "/v1/jobs?set=none",
    "/v1/jobs?kind=repeating",
    "/v1/jobs?prefix=trial-0",
    "/v1/jobs?prefix=trial-000",
    "/v1/jobs?label=plan=pro",
    "/v1/jobs?label=user=0",
]
RUN_CALLS = [
    "/v1/runs",
    "/v1/runs?job=job-0",
    "/v1/runs?state=failed",
    "/v1/runs?state=queued",
    "/v1/runs?state=skipped",
    "/v1/runs?pool=commands",
    "/v1/runs?key=none",
    "/v1/runs?label=user=0",
    "/v1/runs?since=2999-01-01T00:00Z",
    "/v1/runs?until=2001-01-01T00:00Z",
]


def time_call(system: Duewheel, path: str) -> float:
    started = time.perf_counter()
    system.request("GET", path)
    return (time.perf_counter() - started) * 1000


def time_calls(system: Duewheel, paths: list[str]) -> Figures:
    return {f"`GET {path}`, ms": statistics.median(time_call(system, path) for _ in range(3))
            for path in paths}

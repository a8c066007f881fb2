"""The requests that limits.py sends. Bodies are made on demand, since some take 64 MiB."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

MIB = 2**20
BATCH_JOBS = 100_000
BATCH_BYTES = 64 * MIB
CRONTAB = "PUT /v1/sets/mine?format=crontab"


class Request(NamedTuple):
    line: str
    body: Any = None
    is_chunked: bool = False


def job(**fields: Any) -> Request:
    return Request("POST /v1/jobs", {"in": "1d", "task": 1, **fields})


def raw_task(text: str) -> Request:
    return Request("POST /v1/jobs", f'{{"in":"1d","task":{text}}}'.encode())


def lines(jobs: Iterable[Any]) -> bytes:
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in jobs).encode()


def batch(jobs: Iterable[Any]) -> Request:
    return Request("POST /v1/batch", lines(jobs))


def set_of(jobs: Iterable[Any]) -> Request:
    return Request("PUT /v1/sets/mine", b'{"jobs":[%b]}' % lines(jobs)[:-1].replace(b"\n", b","))


def crontab(text: str) -> Request:
    return Request(CRONTAB, text.encode())


def webhooks(count: int, padding: int = 0) -> list[Any]:
    """Never sent, since they are due in a day. With a padding of 560, 100,000 fill a batch."""
    action = {"url": "http://127.0.0.1:9/hook", "json": {"note": "x" * padding}}
    return [{"id": f"job-{number}", "in": "1d", "http": action} for number in range(count)]


def names(count: int) -> dict[str, str]:
    return {f"n{number}": "v" for number in range(count)}


def cron_lines(count: int) -> str:
    return "".join(f"0 0 1 1 * echo {number}\n" for number in range(count))


# For each, the request, its status, and words by which the reply names the limit.
REFUSALS: dict[str, tuple[Callable[[], Request], int, str]] = {
    "a job past 1 MiB": (lambda: job(task="x" * MIB), 413, "1 MiB"),
    "a job of 64 MiB, in chunks":
        (lambda: job(task="x" * BATCH_BYTES)._replace(is_chunked=True), 413, "1 MiB"),
    "a job of 63 MiB in a batch": (lambda: batch([{"task": [0] * 63 * 2**19}]), 413, "1 MiB"),
    "a batch past 64 MiB": (lambda: batch(webhooks(BATCH_JOBS, 600)), 413, "64 MiB"),
    "a batch past 64 MiB, in chunks":
        (lambda: batch(webhooks(BATCH_JOBS, 600))._replace(is_chunked=True), 413, "64 MiB"),
    "a batch of 100,001 jobs": (lambda: batch(webhooks(BATCH_JOBS + 1, 560)), 413, "100000"),
    "a batch of 22 million empty jobs":
        (lambda: Request("POST /v1/batch", b"{}\n" * (BATCH_BYTES // 3)), 413, "100000"),
    "a set past 64 MiB": (lambda: set_of(webhooks(BATCH_JOBS, 600)), 413, "64 MiB"),
    "a set of 100,001 jobs": (lambda: set_of(webhooks(BATCH_JOBS + 1, 560)), 413, "100000"),
    "a crontab of 100,001 jobs": (lambda: crontab(cron_lines(BATCH_JOBS + 1)), 422, "100000"),
    "a crontab of 64 million lines": (lambda: crontab("\n" * BATCH_BYTES), 422, "lines"),
    "a crontab that expands past 64 MiB":
        (lambda: crontab(f"A={'x' * 50_000}\n" + cron_lines(BATCH_JOBS)), 413, "64 MiB"),
    "nesting of 65": (lambda: raw_task("[" * 65 + "]" * 65), 400, "64"),
    "nesting of 500,000": (lambda: raw_task("[" * 500_000 + "]" * 500_000), 400, "64"),
    "nesting of 67 million in a batch":
        (lambda: Request("POST /v1/batch", b"[" * BATCH_BYTES), 400, "64"),
    "33 labels": (lambda: job(labels=names(33)), 422, "32"),
    "60,000 labels": (lambda: job(labels=names(60_000)), 413, "41000"),
    "33 steps": (lambda: job(task=None, steps=[{"task": 1}] * 33), 422, "32"),
    "6,000 steps": (lambda: job(task=None, steps=[{"task": 1}] * 6000), 422, "32"),
    "every 9 ms": (lambda: job(every="9ms"), 422, "10ms"),
    "a timeout past 30 days": (lambda: job(timeout="30d1ms"), 422, "30d"),
    "1,001 attempts": (lambda: job(retry={"attempts": 1001}), 422, "1000"),
    "a time in the year 3000":
        (lambda: Request("POST /v1/jobs", {"at": "3000-01-01T00:00:00Z", "task": 1}), 422, "3000"),
    "an id of 201 characters": (lambda: job(id="x" * 201), 422, "200"),
    "a page of 1,001": (lambda: Request("GET /v1/jobs?limit=1001"), 422, "1000"),
    "a wait past 5 minutes": (lambda: job()._replace(line="POST /v1/jobs?wait=301s"), 422, "5m"),
    "19,000 unknown fields": (lambda: job(**names(19_000)), 422, "unknown"),
    "33 labels on the last job of a full batch":
        (lambda: batch([*webhooks(BATCH_JOBS - 1, 560), {"task": 1, "labels": names(33)}]),
         422, "32"),
}

# Each is sent by two clients at once, which is as many as may.
LARGEST: dict[str, Callable[[], Request]] = {
    "a batch of 100,000 jobs in 64 MiB": lambda: batch(webhooks(BATCH_JOBS, 560)),
    "a batch of 64 jobs of 1 MiB": lambda: batch([{"in": "1d", "task": [0] * (2**19 - 20)}] * 64),
    "a batch of jobs with 19,000 arguments":
        lambda: batch([{"in": "1d", "command": ["x"] * 19_000}] * 880),
    "a set of 100,000 jobs in 64 MiB": lambda: set_of(webhooks(BATCH_JOBS, 560)),
    "a crontab of 100,000 jobs in 64 MiB":
        lambda: crontab(cron_lines(BATCH_JOBS).replace("\n", f" {'x' * 450}\n#{'-' * 190}\n\n")),
}

# For each, the larger size, and requests of a given size. The last of them is timed.
SCALING: dict[str, tuple[int, Callable[[int], list[Request]]]] = {
    "jobs in a batch": (100_000, lambda n: [batch(webhooks(n))]),
    "writes to one id in a batch":
        (100_000, lambda n: [batch({"id": "one", "in": "1d", "task": each} for each in range(n))]),
    "jobs in a batch that are due at once": (50_000, lambda n: [batch([{"task": 1}] * n)]),
    "jobs in a set": (50_000, lambda n: [set_of(webhooks(n))]),
    "changed jobs in a set": (30_000, lambda n: [set_of(webhooks(n)), set_of(webhooks(n, 1))]),
    "lines in a crontab": (30_000, lambda n: [crontab(cron_lines(n))]),
    "equal lines in a crontab": (30_000, lambda n: [crontab(cron_lines(1) * n)]),
    "jobs in a bulk cancel":
        (50_000, lambda n: [batch(webhooks(n)), Request("POST /v1/bulk/cancel?all=true")]),
    "jobs in a bulk purge":
        (50_000, lambda n: [batch(webhooks(n)), Request("POST /v1/bulk/purge?all=true")]),
    "jobs in a backup": (50_000, lambda n: [batch(webhooks(n, 560)), Request("GET /v1/backup")]),
    "values in each of 20 tasks": (500_000, lambda n: [batch([{"task": [0] * n}] * 20)]),
    "variables in each of 20 commands":
        (19_000, lambda n: [batch([{"in": "1d", "command": {"run": "x", "env": names(n)}}] * 20)]),
    "headers in each of 20 webhooks":
        (19_000, lambda n: [batch([{"in": "1d", "http": {"url": "http://127.0.0.1:9/",
                                                         "headers": names(n)}}] * 20)]),
}

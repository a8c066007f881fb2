"""Measures input at and past each limit: the time to refuse it, memory, and how the cost grows."""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from limit_cases import LARGEST, REFUSALS, SCALING, Request
from served import Served, encode, serve
from work import BenchError

# Of the server's CPU, which a busy machine does not stretch. The clock's time is shown beside it.
REFUSAL_SECONDS = 1
RESIDENT_MB = 512
# For ten times the input. Indexes add a logarithm, and a quadratic cost would give 100.
GROWTH = 20


class Outcome(NamedTuple):
    status: int
    reply: bytes
    seconds: float
    cpu_seconds: float


def send(server: Served, request: Request) -> Outcome:
    """The time runs from the request's first byte to the reply's last."""
    content = encode(request.body)
    body = iter([content]) if request.is_chunked else content
    method, path = request.line.split()
    with closing(server.connect()) as link:
        began, cpu_before = time.monotonic(), server.cpu_seconds()
        reply = server.send(link, method, path, body)
        text = reply.read()
    return Outcome(reply.status, text, time.monotonic() - began, server.cpu_seconds() - cpu_before)


def succeed(server: Served, request: Request) -> Outcome:
    outcome = send(server, request)
    if outcome.status >= 300:
        raise BenchError(f"{request.line} got {outcome.status}: {outcome.reply[:500]!r}")
    return outcome


def peak_mb(server: Served) -> float:
    return server.peak_resident_bytes() / 1e6


def show(name: str, figures: str, fault: str | None) -> bool:
    print(f"  {name:<50}{figures}  {fault or ''}".rstrip(), flush=True)
    return not fault


def judge_refusals(build: Path) -> Iterator[bool]:
    print(f"{'Past a limit':<52}status  seconds  CPU seconds  peak MB")
    for name, (make, status, words) in REFUSALS.items():
        with serve(build) as server:
            got, peak = send(server, make()), peak_mb(server)
        fault = (f"WRONG REPLY: {got.reply[:300]!r}"
                 if got.status != status or words.encode() not in got.reply else
                 "SLOW" if got.cpu_seconds >= REFUSAL_SECONDS else
                 "LARGE" if peak >= RESIDENT_MB else None)
        yield show(name, f"{got.status:6}{got.seconds:9.3f}{got.cpu_seconds:13.3f}{peak:9.0f}",
                   fault)


def judge_largest(build: Path) -> Iterator[bool]:
    print(f"{'The largest that is legal, twice at once':<52}   MiB  seconds  CPU seconds  peak MB")
    for name, make in LARGEST.items():
        request = make()
        with serve(build) as server, ThreadPoolExecutor() as clients:
            seconds = max(got.seconds for got in clients.map(succeed, [server] * 2, [request] * 2))
            cpu_seconds, peak = server.cpu_seconds(), peak_mb(server)
        figures = f"{len(request.body) / 2**20:6.1f}{seconds:9.1f}{cpu_seconds:13.1f}{peak:9.0f}"
        yield show(name, figures, "LARGE" if peak >= RESIDENT_MB else None)


def cost(build: Path, requests: list[Request]) -> float:
    with serve(build) as server:
        return [succeed(server, request) for request in requests][-1].cpu_seconds


def judge_scaling(build: Path) -> Iterator[bool]:
    print(f"{'CPU seconds for':<52}{'n':>7}  n / 10       n   ratio")
    for name, (size, make) in SCALING.items():
        small, large = cost(build, make(size // 10)), cost(build, make(size))
        yield show(name, f"{size:7}{small:8.3f}{large:8.3f}{large / small:8.1f}",
                   "STEEP" if large / small > GROWTH else None)


PARTS = {"refusals": judge_refusals, "largest": judge_largest, "scaling": judge_scaling}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of a release build")
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    print(f"Each on a new server. Load before: {os.getloadavg()[0]:.1f}")
    verdicts = [verdict for name, judge in PARTS.items() if options.only in (None, name)
                for verdict in judge(options.build)]
    if not all(verdicts):
        sys.exit(f"{verdicts.count(False)} of {len(verdicts)} are out of bounds.")


if __name__ == "__main__":
    main()

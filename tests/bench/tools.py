"""Drives the benchmark's C programs, and the processes around them."""

import os
import select
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from system import CLIENTS, PATIENCE_SECONDS, PAYLOAD, BenchError


def read_line(process: subprocess.Popen[bytes]) -> str:
    """The next line of an unbuffered stdout; empty if the process ends or stays silent."""
    assert process.stdout
    ready, _, _ = select.select([process.stdout], [], [], PATIENCE_SECONDS)
    return process.stdout.readline().decode().strip() if ready else ""


def resident_bytes(pid: int) -> int:
    """Of a process and its descendants."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(resident_bytes(int(each)) for each in children)


class Delivery(NamedTuple):
    due_us: int
    arrived_us: int


class Receiver:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        self.url = f"http://127.0.0.1:{int(read_line(process))}/hook"

    def wait_for_all(self) -> None:
        """Returns early if they do not come; verified_deliveries() then says how many did."""
        read_line(self.process)

    def verified_deliveries(self) -> list[Delivery]:
        output, _ = self.process.communicate()
        if self.process.returncode != 0:
            raise BenchError("the receiver did not get each job once and on time")
        return [Delivery(*map(int, line.split())) for line in output.splitlines()]


@dataclass(frozen=True)
class Tools:
    build: Path

    def program(self, name: str) -> Path:
        return self.build / "tests" / "bench" / f"bench_{name}"

    def send_requests(self, port: int, token: str, requests: Iterable[str]) -> float:
        """Each request is `METHOD PATH BODY`. Returns the seconds that all took."""
        return float(subprocess.check_output(
            [self.program("load"), str(port), str(CLIENTS)],
            input="\n".join(requests).encode(), env={"DUEWHEEL_TOKEN": token}))

    def commit_rows(self, file: Path, count: int) -> float:
        """Returns the seconds that all took."""
        return float(subprocess.check_output([self.program("floor"), file, str(count), PAYLOAD]))

    @contextmanager
    def receiver(self, count: int) -> Iterator[Receiver]:
        with subprocess.Popen([self.program("receiver"), str(count)], bufsize=0,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            yield Receiver(process)

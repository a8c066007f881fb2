"""Redis with every write synced: under BullMQ, and bare, as one sorted set."""

import socket
import subprocess
import time
from collections.abc import Iterable

from systems.node import NodePeer
from systems.system import System
from tools import read_line
from work import CLIENTS, PAYLOAD, BenchError, Job

# Redis ends a blocking wait only on one of its `hz` ticks, so BullMQ is late with fewer.
SETTINGS = ["--appendonly", "yes", "--appendfsync", "always", "--save", "", "--hz", "500"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Redis(System):
    loads_per_second = 8_000
    sorted_set: str

    def start(self) -> None:
        self.port = free_port()
        server = self.spawn(["redis-server", "--bind", "127.0.0.1", "--port", self.port,
                             "--dir", self.data, *SETTINGS])
        while "Ready to accept connections" not in (line := read_line(server)):
            if not line:
                raise BenchError("Redis did not start")

    def ask(self, *words: str, commands: bytes = b"") -> str:
        return subprocess.check_output(["redis-cli", "-p", str(self.port), *words],
                                       input=commands).decode()

    def count_waiting(self) -> int:
        return int(self.ask("ZCARD", self.sorted_set))


class BullMQ(Redis, NodePeer):
    script = "bullmq.js"
    sorted_set = "bull:jobs:delayed"

    def load(self, jobs: Iterable[Job]) -> float:
        return self.produce("load", jobs)


class RawRedis(Redis):
    """It runs no job: this is the least that storing one in Redis costs."""

    sorted_set = "jobs"

    def submit(self, jobs: Iterable[Job]) -> float:
        count = sum(1 for _ in jobs)
        table = subprocess.check_output(
            ["redis-benchmark", "-p", str(self.port), "-c", str(CLIENTS), "-n", str(count),
             "-r", "2000000000", "--csv",
             "ZADD", self.sorted_set, "__rand_int__", f"__rand_int____rand_int__{PAYLOAD}"])
        rate = table.splitlines()[-1].rsplit(b",", 7)[1]
        return count / float(rate.strip(b'"'))

    def load(self, jobs: Iterable[Job]) -> float:
        commands = "".join(f"ZADD {self.sorted_set} {job.due_ms} '{job.id}{PAYLOAD}'\r\n"
                           for job in jobs).encode()
        started = time.perf_counter()
        self.ask("--pipe", commands=commands)
        return time.perf_counter() - started

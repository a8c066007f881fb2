"""beanstalkd with every write synced. It has no batches, no callers' ids and no due times."""

import re
import socket
from collections.abc import Iterable
from contextlib import suppress

from systems.node import NodePeer
from tools import read_line
from work import PATIENCE_SECONDS, BenchError, Job


class Beanstalkd(NodePeer):
    loads_per_second = 3_000
    script = "beanstalkd.js"

    def start(self, sync: str = "-f0") -> None:
        server = self.spawn(["beanstalkd", "-V", "-l", "127.0.0.1", "-p", 0, "-b", self.data, sync])
        while not (line := read_line(server)).startswith("bind "):
            if not line:
                raise BenchError(f"beanstalkd did not start:\n{self.log.read_text()}")
        self.port = int(line.rpartition(":")[2])
        # It names its port before it listens, and listens before it has read its log.
        while server.poll() is None:
            with suppress(ConnectionRefusedError):
                self.count_waiting()
                return
        raise BenchError(f"beanstalkd ended:\n{self.log.read_text()}")

    def load(self, jobs: Iterable[Job]) -> float:
        return self.submit(jobs)

    def arm(self, jobs: Iterable[Job]) -> None:
        self.produce("arm", jobs)

    def fill(self, jobs: Iterable[Job]) -> None:
        self.stop()
        self.start(sync="-F")
        self.load(jobs)

    def count_waiting(self) -> int:
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE_SECONDS) as link:
            link.sendall(b"stats\r\nquit\r\n")
            stats = link.makefile().read()
        return int(re.findall(r"current-jobs-delayed: (\d+)", stats)[0])

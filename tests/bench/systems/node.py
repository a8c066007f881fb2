"""A peer whose clients and workers are a script in peers/."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from systems.system import System
from tools import read_line
from work import CLIENTS, PAYLOAD, BenchError, Job

PEERS = Path(__file__).parent.parent / "peers"


class NodePeer(System):
    script: str

    def environment(self) -> dict[str, str]:
        return os.environ | {"BENCH_PORT": str(self.port), "BENCH_CLIENTS": str(CLIENTS),
                             "BENCH_PAYLOAD": PAYLOAD, "NODE_ENV": "production"}

    def produce(self, mode: str, jobs: Iterable[Job]) -> float:
        """The seconds that the script took to send them, without its own start."""
        lines = "\n".join(f"{job.id} {job.due_ms} {job.url}" for job in jobs)
        return float(subprocess.check_output(["node", str(PEERS / self.script), mode],
                                             input=lines.encode(), env=self.environment()))

    def submit(self, jobs: Iterable[Job]) -> float:
        return self.produce("submit", jobs)

    def start_workers(self) -> None:
        worker = self.spawn(["node", PEERS / self.script, "work"], self.environment())
        if read_line(worker) != "ready":
            raise BenchError(f"{self.script} did not start:\n{self.log.read_text()}")

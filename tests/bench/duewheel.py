"""duewheel as a System: the real program on its default settings, through the public API."""

import http.client
import json
import secrets
import subprocess
import time
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime, timedelta, timezone
from itertools import islice
from pathlib import Path
from typing import Any

from system import PATIENCE_SECONDS, PAYLOAD, BenchError, Job
from tools import Tools, read_line, resident_bytes

BATCH_SIZE = 100_000
EPOCH = datetime.fromtimestamp(0, timezone.utc)


def fields_of(job: Job) -> str:
    due = (EPOCH + timedelta(milliseconds=job.due_ms)).isoformat(timespec="milliseconds")
    return f'"at":"{due}","http":{{"url":"{job.url}","json":{PAYLOAD}}}'


class Duewheel:
    def __init__(self, tools: Tools, folder: Path) -> None:
        self.tools = tools
        self.data = folder / "data"
        self.log = folder / "log"
        self.token = secrets.token_hex(32)
        self.port = 0
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [self.tools.build / "duewheel", "serve", "--listen", "127.0.0.1:0",
                 "--data", self.data],
                env={"DUEWHEEL_TOKEN": self.token}, bufsize=0, stdout=subprocess.PIPE, stderr=log)
        greeting = read_line(self.process)
        if not greeting.startswith("duewheel listening on "):
            raise BenchError(f"duewheel did not start:\n{self.log.read_text()}")
        self.port = int(greeting.rpartition(":")[2])
        self.request("GET", "/readyz")

    def stop(self) -> None:
        process, self.process = self.process, None
        if not process:
            return
        process.terminate()
        try:
            process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
        if process.returncode != 0:
            raise BenchError(f"duewheel exited with {process.returncode}:\n{self.log.read_text()}")

    def request(self, method: str, path: str, body: bytes | None = None) -> bytes:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE_SECONDS)) as link:
            link.request(method, path, body, {"Authorization": f"Bearer {self.token}"})
            reply = link.getresponse()
            content = reply.read()
        if reply.status != 200:
            raise BenchError(f"{method} {path} got {reply.status}: {content[:500]!r}")
        return content

    def submit(self, jobs: Iterable[Job]) -> float:
        requests = (f"POST /v1/jobs {{{fields_of(job)}}}" for job in jobs)
        return self.tools.send_requests(self.port, self.token, requests)

    def load(self, jobs: Iterable[Job]) -> float:
        lines = (f'{{"id":"{job.id}",{fields_of(job)}}}\n' for job in jobs)
        seconds = 0.0
        while batch := "".join(islice(lines, BATCH_SIZE)).encode():
            started = time.perf_counter()
            self.request("POST", "/v1/batch", batch)
            seconds += time.perf_counter() - started
        return seconds

    def count_waiting(self) -> int:
        status: Any = json.loads(self.request("GET", "/v1/status"))
        return int(status["jobs"]["active"])

    def resident_bytes(self) -> int:
        assert self.process
        return resident_bytes(self.process.pid)

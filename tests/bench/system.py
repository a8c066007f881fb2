"""What a scheduler must offer to be measured, and the job that every row gives it."""

import json
from collections.abc import Iterable
from typing import NamedTuple, Protocol

CLIENTS = 64
# How long to wait for anything before calling it broken.
PATIENCE_SECONDS = 300
PAYLOAD = json.dumps({"event": "trial.ends", "user": 42, "note": "x" * 154}, separators=(",", ":"))


class BenchError(Exception):
    """The work was not done right, so its time means nothing."""


class Job(NamedTuple):
    """A POST of PAYLOAD to the URL, with the headers Duewheel-Job and Duewheel-Due."""

    id: str
    due_ms: int
    url: str


class System(Protocol):
    """A scheduler with a data folder of its own, which syncs each write before it replies."""

    def start(self) -> None:
        """Returns once it serves."""

    def stop(self) -> None:
        """Returns once it has exited; does nothing if it is not running."""

    def submit(self, jobs: Iterable[Job]) -> float:
        """Sends the jobs singly from CLIENTS clients, without their ids; returns the seconds."""

    def load(self, jobs: Iterable[Job]) -> float:
        """Sends the jobs in batches, with their ids; returns the seconds."""

    def count_waiting(self) -> int:
        """The jobs that it holds and has not yet run."""

    def resident_bytes(self) -> int:
        """The memory of all its processes."""

"""The job that every row gives to every scheduler."""

import json
import random
import time
from collections.abc import Iterator
from typing import NamedTuple

CLIENTS = 64
# How long to wait for anything before calling it broken.
PATIENCE_SECONDS = 600
PAYLOAD = json.dumps({"event": "trial.ends", "user": 42, "note": "x" * 154}, separators=(",", ":"))
DAY_MS = 86_400_000


class BenchError(Exception):
    """The work was not done right, so its time means nothing."""


class Job(NamedTuple):
    """A POST of PAYLOAD to the URL, with the headers Duewheel-Job and Duewheel-Due."""

    id: str
    due_ms: int
    url: str
    # Further fields for duewheel, each followed by a comma.
    fields: str = ""


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def distant_jobs(count: int, seed: int = 0, fields: str = "") -> Iterator[Job]:
    """Random ids and due times, as callers' are. None comes due while it is measured."""
    dice = random.Random(seed)
    tomorrow_ms = now_ms() + DAY_MS
    for _ in range(count):
        yield Job(f"trial-{dice.getrandbits(64):016x}", tomorrow_ms + dice.randrange(14 * DAY_MS),
                  "http://127.0.0.1/hook", fields)


def expect(what: str, found: int, expected: int) -> None:
    if found != expected:
        raise BenchError(f"{what}: {found}, where {expected} were expected")

"""Deadlines, sizes and times. Instants and durations are whole milliseconds, as in the server."""

import os
import time
from datetime import datetime, timedelta, timezone

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime.fromtimestamp(0, timezone.utc)
_MILLISECOND = timedelta(milliseconds=1)


def size(quick, full):
    return full if os.environ.get("DUEWHEEL_TEST_FULL") else quick


# Seconds after which a wait fails. No passing test comes near it.
PATIENCE = size(60, 240)


def eventually(probe, accept=bool):
    """Calls `probe` until `accept` takes its result, and returns that result."""
    deadline = time.monotonic() + PATIENCE
    pause = 0.005
    while not accept(value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting; last saw {value!r:.3000}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def now_ms():
    return time.time_ns() // 1_000_000


def ms(text):
    return (datetime.fromisoformat(text) - _EPOCH) // _MILLISECOND


def iso(instant_ms):
    moment = _EPOCH + instant_ms * _MILLISECOND
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

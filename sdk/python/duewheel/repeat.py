"""When a request is tried again."""

import random
import time
from typing import Callable, TypeVar

from .errors import DuewheelError

T = TypeVar("T")


def repeat(call: Callable[[], T], *, safe: bool, patience: float) -> T:
    """Calls until it succeeds, for up to `patience`. `safe` says that it may take effect twice."""
    deadline = time.monotonic() + patience
    backoff = 0.1
    while True:
        try:
            return call()
        except DuewheelError as error:
            # At random, so that clients do not all come back at once after a restart.
            pause = error.retry_after + backoff * random.uniform(0.5, 1)
            may_repeat = error.is_temporary and (safe or error.changed_nothing)
            if not may_repeat or time.monotonic() + pause > deadline:
                raise
        time.sleep(pause)
        backoff = min(2 * backoff, 2)

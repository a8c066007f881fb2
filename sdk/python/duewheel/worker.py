"""Takes tasks from an external pool, and hands each to a thread."""

import os
import signal
import socket
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Callable, Iterator

from .client import Client, Json
from .errors import DuewheelError
from .task import Handler, carry_out, logger

# A stop waits for the poll under way, since hanging up could lose a task that is on its way.
_POLL_WAIT = 1


class Worker:
    """What `handler` returns is the task's output. What it raises fails the attempt.

    A lease lasts `ttl`, and is extended every third of that until its result is stored.
    """

    def __init__(self, client: Client, pool: str, handler: Handler, *, concurrency: int = 1,
                 ttl: float = 60, name: str | None = None) -> None:
        if concurrency < 1:
            raise ValueError(f"concurrency must be at least 1, got {concurrency}")
        # Polls, heartbeats and results each have their own rule for trying again.
        self._client = Client(client.url, client.token, timeout=client.timeout, patience=0)
        self._pool, self._handler, self._concurrency, self._ttl = pool, handler, concurrency, ttl
        self._name = name or f"{socket.gethostname()}-{os.getpid()}"
        self._is_stopping = self._is_cut_off = False

    def run(self) -> None:
        """Works until stop(), or on the main thread until SIGTERM or SIGINT.

        It outlasts any outage, but raises a refusal, as of a wrong token or pool.
        """
        busy: set[Future[None]] = set()
        with _on_signals(self.stop), ThreadPoolExecutor(self._concurrency, "duewheel") as threads:
            while not self._is_stopping:
                busy = {future for future in busy if not future.done()}
                if len(busy) == self._concurrency:
                    wait(busy, return_when=FIRST_COMPLETED)
                    continue
                leases = self._poll(self._concurrency - len(busy))
                busy.update(threads.submit(self._take, lease) for lease in leases)

    def stop(self) -> None:
        """Takes no more tasks. run() returns once those under way have their results stored."""
        self._is_stopping = True

    def _poll(self, count: int) -> list[Json]:
        try:
            leases = self._client.lease(self._pool, worker=self._name, max=min(count, 1000),
                                        wait=_POLL_WAIT, ttl=self._ttl)
        except DuewheelError as error:
            if not error.is_temporary:
                raise
            if not self._is_cut_off:
                logger.warning("waiting for the server: %s", error)
            time.sleep(error.retry_after or (1 if self._is_cut_off else 0.1))
            self._is_cut_off = True
            return []
        self._is_cut_off = False
        return leases

    def _take(self, lease: Json) -> None:
        if self._is_stopping:
            with suppress(DuewheelError):  # Then the lease expires by itself.
                self._client.release(lease["lease"])
        else:
            carry_out(self._client, lease, self._handler, self._ttl)


@contextmanager
def _on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """The first signal calls stop(), and a second ends the process."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGTERM, signal.SIGINT] if is_main else []

    def handle(*_: object) -> None:
        stop()
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)

    earlier = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)

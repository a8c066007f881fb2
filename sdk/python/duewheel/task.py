"""One leased task: what a handler sees of it, and its way to a stored result."""

import logging
import math
import threading
from typing import Any, Callable

from .client import Client, Json
from .errors import DuewheelError, Failure
from .repeat import repeat
from .transport import BODY_BYTES_MAX, encode

logger = logging.getLogger("duewheel")


class Task:
    """`payload` is the job's `task`. `input` is the run's input, or the previous step's output.

    `lost` is set once the lease has ended, as by a cancel or a timeout. No result counts then.
    """

    def __init__(self, client: Client, lease: Json) -> None:
        self.payload: Any = lease["task"]
        self.input: str | None = lease["input"]
        self.job: str = lease["job"]
        self.run: str = lease["run"]
        self.attempt: int = lease["attempt"]
        self.due_at: str = lease["due_at"]
        self.lease: str = lease["lease"]
        self.lost = threading.Event()
        self._client = client

    def log(self, output: Any) -> None:
        """Appends to the attempt's live output. While the server is away, that is dropped."""
        _extend(self._client, self, output)


Handler = Callable[[Task], Any]


def carry_out(client: Client, lease: Json, handler: Handler, ttl: float) -> None:
    """Returns once the handler's result is stored, or the lease has ended."""
    task, done = Task(client, lease), threading.Event()
    threading.Thread(target=_beat, args=(client, task, ttl, done), daemon=True).start()
    try:
        _store(client, task, _handle(handler, task))
    except DuewheelError as error:
        logger.warning("run %s: the result was not confirmed: %s", task.run, error)
    finally:
        done.set()


def _handle(handler: Handler, task: Task) -> Any:
    """Gives the output, or a Failure."""
    try:
        return handler(task)
    except Failure as failure:
        return failure
    except BaseException as error:
        logger.exception("run %s: the handler failed", task.run)
        return Failure(repr(error))


def _store(client: Client, task: Task, result: Any) -> None:
    def insist(result: Any) -> None:
        # A task's lease names one attempt, so a repeat cannot touch the next.
        repeat(lambda: _report(client, task, result), safe=True, patience=math.inf)

    try:
        insist(result)
    except (DuewheelError, TypeError, ValueError, RecursionError) as error:
        if isinstance(error, DuewheelError) and error.code == "lease_ended":
            raise
        # Work that has succeeded must not be done again just because its output is unfit.
        retry = isinstance(result, Failure) and result.retry
        insist(Failure(f"the result could not be stored: {error}", retry=retry))


def _report(client: Client, task: Task, result: Any) -> None:
    if task.lost.is_set():
        return
    output = result.output if isinstance(result, Failure) else result
    # The server may hang up on such a body, which would look like an outage.
    if len(encode({"output": output})) > BODY_BYTES_MAX:
        raise ValueError("the output is over 1 MiB")
    if isinstance(result, Failure):
        client.fail(task.lease, str(result)[:2000], retry=result.retry, output=output)
    else:
        client.complete(task.lease, output=output)


def _beat(client: Client, task: Task, ttl: float, done: threading.Event) -> None:
    pause = ttl / 3
    while not done.wait(pause) and not task.lost.is_set():
        pause = ttl / 3 if _extend(client, task) else min(ttl / 3, 1)


def _extend(client: Client, task: Task, output: Any = None) -> bool:
    try:
        client.extend(task.lease, output=output)
        return True
    except DuewheelError as error:
        logger.warning("run %s: the lease was not extended: %s", task.run, error)
        if error.code == "lease_ended":
            task.lost.set()
        return False

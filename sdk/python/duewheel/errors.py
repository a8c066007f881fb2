"""What the library raises, and what a handler may raise."""

from typing import Any, Sequence


class DuewheelError(Exception):
    """A request has failed. `code`, `detail` and `errors` are the server's own.

    Without a reply `status` is 0, and `code` is `unreachable` if nothing was sent, else `no_reply`.
    """

    def __init__(self, code: str, detail: str, status: int = 0,
                 errors: Sequence[dict[str, str]] = (), retry_after: float = 0) -> None:
        super().__init__(code, detail)
        self.code, self.detail, self.status = code, detail, status
        self.errors, self.retry_after = list(errors), retry_after

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"

    @property
    def is_temporary(self) -> bool:
        return self.status in (0, 429) or self.status >= 500

    @property
    def changed_nothing(self) -> bool:
        return self.code == "unreachable" or 400 <= self.status < 500


class Failure(Exception):
    """Fails a task's attempt. With `retry=False`, the run fails too."""

    def __init__(self, message: str, *, retry: bool = True, output: Any = None) -> None:
        super().__init__(message)
        self.retry, self.output = retry, output

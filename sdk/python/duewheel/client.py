"""The API's routes as methods."""

import os
import uuid
from functools import partial
from typing import Any, Iterator
from urllib.parse import quote, urlencode

from .repeat import repeat
from .transport import encode, send

Json = dict[str, Any]


class Client:
    """Threads may share one. `url` and `token` default to DUEWHEEL_URL and DUEWHEEL_TOKEN.

    A try may take `timeout`. A request is repeated for up to `patience`, where that is safe.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *,
                 timeout: float = 30, patience: float = 60) -> None:
        self.url = (url or os.environ.get("DUEWHEEL_URL") or "http://127.0.0.1:8421").rstrip("/")
        if not self.url.startswith(("http://", "https://")):
            raise ValueError(f"the URL must start with http:// or https://, got {self.url}")
        self.token = os.environ.get("DUEWHEEL_TOKEN", "") if token is None else token
        self.timeout, self.patience = timeout, patience

    def submit(self, job: Json, *, idempotency_key: str | None = None,
               wait: float | None = None) -> Json:
        """Creates a job. `wait` holds the reply until its first run has finished."""
        return self._json("POST", "/v1/jobs", job, query={"wait": _duration(wait)}, wait=wait,
                          idempotency_key=idempotency_key or str(uuid.uuid4()))

    def put(self, job_id: str, job: Json) -> Json:
        """Creates or replaces a job."""
        # With `in`, a repeat would arm a one-shot again.
        return self._json("PUT", _path("jobs", job_id), job, safe=job.get("in") is None)

    def get_job(self, job_id: str) -> Json:
        return self._json("GET", _path("jobs", job_id))

    def jobs(self, **filters: Any) -> Iterator[Json]:
        return self.items("/v1/jobs", **filters)

    def pause(self, job_id: str, *, until: str | None = None) -> Json:
        return self._json("POST", _path("jobs", job_id, "pause"), query={"until": until}, safe=True)

    def resume(self, job_id: str) -> Json:
        return self._json("POST", _path("jobs", job_id, "resume"), safe=True)

    def cancel(self, job_id: str, *, interrupt: bool = False) -> Json:
        return self._json("DELETE", _path("jobs", job_id), query={"interrupt": interrupt},
                          safe=True)

    def run(self, job_id: str, *, input: Any = None, idempotency_key: str | None = None,
            wait: float | None = None) -> Json:
        """Starts an extra run of a job. `wait` holds the reply until that has finished."""
        return self._json("POST", _path("jobs", job_id, "run"), _given(input=input),
                          query={"wait": _duration(wait)}, wait=wait,
                          idempotency_key=idempotency_key or str(uuid.uuid4()))

    def get_run(self, run_id: str, *, wait: float | None = None) -> Json:
        return self._json("GET", _path("runs", run_id), query={"wait": _duration(wait)}, wait=wait)

    def runs(self, **filters: Any) -> Iterator[Json]:
        return self.items("/v1/runs", **filters)

    def output(self, run_id: str) -> str:
        return str(self.request("GET", _path("runs", run_id, "output")))

    def lease(self, pool: str, *, worker: str | None = None, max: int = 1,
              wait: float | None = None, ttl: float | None = None) -> list[Json]:
        body = _given(worker=worker, max=max, wait=_duration(wait), ttl=_duration(ttl))
        return list(self._json("POST", _path("pools", pool, "lease"), body, wait=wait)["items"])

    def complete(self, lease: str, *, output: Any = None) -> Json:
        """If an earlier try has got through, this raises `lease_ended`."""
        return self._json("POST", _path("leases", lease, "complete"), _given(output=output),
                          safe=True)

    def fail(self, lease: str, error: str, *, retry: bool = True, output: Any = None) -> Json:
        # A webhook's lease also serves its next attempt, which a repeat could fail.
        return self._json("POST", _path("leases", lease, "fail"),
                          _given(error=error, retry=retry, output=output), safe=not retry)

    def extend(self, lease: str, *, ttl: float | None = None, output: Any = None) -> Json:
        # A repeat would append the output twice.
        return self._json("POST", _path("leases", lease, "extend"),
                          _given(ttl=_duration(ttl), output=output), safe=output is None)

    def release(self, lease: str) -> Json:
        """Gives a task back, and spends no attempt."""
        return self._json("POST", _path("leases", lease, "release"), {}, safe=True)

    def items(self, path: str, /, **query: Any) -> Iterator[Json]:
        """All of any list. It reads a page at a time."""
        while True:
            page = self._json("GET", path, query=query)
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def request(self, method: str, path: str, body: Any = None, *, query: Json | None = None,
                safe: bool = False, idempotency_key: str | None = None,
                wait: float | None = None) -> Any:
        """Calls any route. `safe` allows a repeat of a write that may have happened.

        `wait` is how long the server has been asked to hold its reply.
        """
        headers = {"Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        if idempotency_key:
            headers["Idempotency-Key"] = idempotency_key
        url = self.url + path + _query(query or {})
        data = None if body is None else encode(body)
        return repeat(partial(send, method, url, headers, data, self.timeout + (wait or 0)),
                      safe=safe or method == "GET" or bool(idempotency_key), patience=self.patience)

    def _json(self, method: str, path: str, body: Any = None, **options: Any) -> Json:
        reply: Json = self.request(method, path, body, **options)
        return reply


def _path(*parts: str) -> str:
    return "/v1/" + "/".join(quote(part, safe="") for part in parts)


def _query(query: Json) -> str:
    pairs = [(name, str(value).lower() if isinstance(value, bool) else value)
             for name, value in query.items() if value is not None]
    return "?" + urlencode(pairs, doseq=True) if pairs else ""


def _given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _duration(seconds: float | None) -> str | None:
    return None if seconds is None else f"{round(seconds * 1000)}ms"

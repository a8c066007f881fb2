"""One HTTP request. Not urllib, which would carry the token along a redirect."""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from .errors import DuewheelError

BODY_BYTES_MAX = 1 << 20


def encode(body: Any) -> bytes:
    return json.dumps(body, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()


def send(method: str, url: str, headers: dict[str, str], body: bytes | None, timeout: float) -> Any:
    """Gives the reply's JSON, or its text."""
    parts = urlsplit(url)
    target = f"{parts.path}?{parts.query}" if parts.query else parts.path
    kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    # A new connection each time: on a kept one that has died, nobody can tell what was sent.
    with closing(kind(parts.netloc, timeout=timeout)) as connection:
        code = "unreachable"
        try:
            connection.connect()
            code = "no_reply"
            connection.request(method, target, body, headers)
            reply = connection.getresponse()
            text = reply.read().decode(errors="replace")
        except (OSError, HTTPException) as error:
            raise DuewheelError(code, f"{parts.netloc}: {error}") from error
    if reply.status >= 300:
        raise _refusal(reply, text)
    return json.loads(text) if reply.headers.get_content_type() == "application/json" else text


def _refusal(reply: HTTPResponse, text: str) -> DuewheelError:
    # A proxy's error page has no code.
    is_problem = reply.headers.get_content_type() == "application/problem+json"
    problem = json.loads(text) if is_problem else {}
    retry_after = reply.headers.get("Retry-After", "")
    return DuewheelError(problem.get("code", f"http_{reply.status}"),
                         problem.get("detail", text[:200]), reply.status, problem.get("errors", ()),
                         int(retry_after) if retry_after.isdecimal() else 0)

#!/usr/bin/env python3
"""An outside worker. Copy it, and put your own work in handle().

    DUEWHEEL_TOKEN=... python3 worker.py http://localhost:8421 tasks
"""
import json
import os
import socket
import sys
import time
from typing import Any
from urllib.request import Request, urlopen


def handle(task: Any, previous_output: str | None) -> str:
    """Returns the run's output. An exception fails the attempt, which is then retried."""
    return f"Hello, {task['name']}"


def post(url: str, body: dict[str, Any]) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['DUEWHEEL_TOKEN']}"}
    with urlopen(Request(url, json.dumps(body).encode(), headers), timeout=60) as reply:
        return json.load(reply)


def work(server: str, pool: str) -> None:
    request = {"worker": f"{socket.gethostname()}-{os.getpid()}", "max": 1, "wait": "30s"}
    for item in post(f"{server}/v1/pools/{pool}/lease", request)["items"]:
        try:
            verb, result = "complete", {"output": handle(item["task"], item["input"])}
        except Exception as error:
            verb, result = "fail", {"error": repr(error)}
        post(f"{server}/v1/leases/{item['lease']}/{verb}", result)


if __name__ == "__main__":
    while True:
        try:
            work(server=sys.argv[1], pool=sys.argv[2])
        except OSError as error:  # The server is away, or the lease was lost (409).
            print(error, file=sys.stderr)
            time.sleep(1)

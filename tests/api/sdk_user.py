"""A user of the Python library, for test_sdk.py. sdk_user.mjs does the same in Node."""

import json
import sys
from collections.abc import Iterator
from urllib.request import urlopen

from duewheel import Client, DuewheelError, Failure, Worker, is_signed


def handle(task):
    """Does what the payload says."""
    orders = task.payload
    if "log" in orders:
        task.log(orders["log"])
    if "fetch" in orders:
        return urlopen(orders["fetch"]).read().decode()
    if "await_loss" in orders:
        task.lost.wait()
    if "fail" in orders:
        raise Failure("refused", **orders["fail"])
    if "crash" in orders:
        raise KeyError(orders["crash"])
    if "size" in orders:
        return "x" * orders["size"]
    return {"job": task.job, "attempt": task.attempt, "input": task.input}


def call(client, name, arguments, options):
    if name == "is_signed":
        secret, headers, body = arguments
        return is_signed(secret, headers, body.encode(), **options)
    value = getattr(client, name)(*arguments, **options)
    return list(value) if isinstance(value, Iterator) else value


def answer_calls(client):
    for line in sys.stdin:
        try:
            answer = call(client, *json.loads(line))
        except DuewheelError as error:
            answer = {"raised": error.code, "status": error.status, "detail": error.detail,
                      "errors": error.errors}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    role, settings = sys.argv[1], json.loads(sys.argv[2])
    if role == "worker":
        Worker(Client(), "tasks", handle, **settings).run()
    else:
        answer_calls(Client(**settings))

"""Attempts that go wrong in every way leave nothing behind."""

from collections import Counter

import pytest

from harness import HOLD, eventually, size
from harness.processes import children, descriptors, thread_names

pytestmark = pytest.mark.threads

WORKERS = size(10, 25)


def fill_pool(api, receiver):
    """Has every worker carry out an attempt at the same time."""
    receiver.script(HOLD)
    api.batch([{"http": receiver.url, "pool": "mine"}] * WORKERS)
    receiver.await_held(WORKERS)
    receiver.release(410)
    api.await_stats("mine", running=0)


def mishaps(gate):
    """Jobs, each with the reason for which it has to fail."""
    with_child = f"({gate.wait}) & {gate.note('$!')}; {gate.hold}"
    return [
        ({"command": f"{gate.note()}; ulimit -c 0; kill -SEGV $$"}, "signal"),
        ({"command": with_child, "timeout": "300ms"}, "timeout"),
        ({"command": f"trap '' TERM; {with_child}", "timeout": "300ms"}, "timeout"),
        ({"command": f"{gate.note()}; exec yes", "timeout": "100ms"}, "timeout"),
        ({"command": ["no-such-program"]}, "launch"),
    ]


def suffer_mishaps(api, gate):
    cases = mishaps(gate) * size(10, 100)
    ids = api.batch({**job, "pool": "mine"} for job, _ in cases)["ids"]
    api.await_stats("mine", failed=WORKERS + len(cases))
    reasons = {run["job"]: run["reason"] for run in api.runs()}
    assert [reasons[job_id] for job_id in ids] == [reason for _, reason in cases]


def descriptor_kinds(pid):
    return Counter(name.split(":[")[0] for name in descriptors(pid))


def test_nothing_is_left_over(server, gate, listen):
    api, pid, receiver = server.api, server.process.pid, listen()
    api.make_pool("mine", "fixed", size=WORKERS)
    fill_pool(api, receiver)
    api.run_once(command="true", pool="mine")
    threads, helpers = thread_names(pid), children(pid)
    (keeper,) = helpers
    guardian = eventually(lambda: children(keeper), lambda found: len(found) == 1)
    try:
        opened = descriptor_kinds(pid)
    except PermissionError:
        opened = None

    suffer_mishaps(api, gate)

    gate.await_deaths()
    eventually(lambda: children(pid), helpers.__eq__)
    eventually(lambda: (server.spools(), children(keeper)), ([], guardian).__eq__)
    eventually(lambda: thread_names(pid), threads.__eq__)
    assert api.stats("mine").items() >= {"workers": WORKERS, "running": 0, "queued": 0}.items()
    fill_pool(api, receiver)
    if opened is None:
        pytest.skip("all passed but the count of descriptors, which only root can read")
    eventually(lambda: descriptor_kinds(pid) - opened, lambda extra: not extra)

"""What agents cost: the server's CPU while they wait, and the lateness of their commands."""

import json
import time
from collections.abc import Callable

from rows.delivery import due_after_loading, wait_until
from rows.row import Figures, Trial
from rows.timing import percentiles
from systems.duewheel import Duewheel, instant
from systems.system import cpu_seconds_of
from work import expect

IDLE_CPU = "% of a core, in the server"
GAP_MS = 10


def start_agents(system: Duewheel, count: int) -> None:
    system.request("PUT", "/v1/pools/hosts", b'{"kind":"remote"}')
    grant = b'{"name":"hosts","role":"agent","pools":["hosts"]}'
    token = json.loads(system.request("POST", "/v1/tokens", grant))["token"]
    for number in range(count):
        system.spawn([system.tools.duewheel, "agent", "--pool", "hosts", "--name", f"h{number}",
                      "--url", f"http://127.0.0.1:{system.port}",
                      "--data", system.data.parent / f"h{number}"], {"DUEWHEEL_TOKEN": token})
    wait_until("all agents are there", lambda: count_idle(system) == count)


def count_idle(system: Duewheel) -> int:
    return sum(agent["state"] == "idle" for agent in system.get("/v1/pools/hosts")["agents"])


def idle(system: Duewheel, trial: Trial) -> Figures:
    """At full size it watches for three of their 20 s polls."""
    threads = system.threads()
    start_agents(system, trial.count)
    seconds = 60 if trial.count >= 500 else 1
    before = sum(map(cpu_seconds_of, threads))
    time.sleep(seconds)
    used = sum(map(cpu_seconds_of, threads)) - before
    expect("agents that stayed", count_idle(system), trial.count)
    return {IDLE_CPU: 100 * used / seconds}


def lateness(pool: str) -> Callable[[Duewheel, Trial], Figures]:
    """Each command prints the time at which it ran."""
    def measure(system: Duewheel, trial: Trial) -> Figures:
        start_agents(system, 1)
        first_ms = due_after_loading(system, trial.count)
        due_ms = [first_ms + GAP_MS * number for number in range(trial.count)]
        system.request("POST", "/v1/batch", json.dumps([
            {"id": str(due), "at": instant(due), "pool": pool, "command": ["date", "+%s%6N"]}
            for due in due_ms]).encode())
        time.sleep(max(due_ms[-1] / 1000 - time.time(), 0))
        wait_until("all commands have ended", lambda: system.count_waiting() == 0)
        return percentiles(
            int(system.request("GET", f"/v1/jobs/{due}/runs/last/output")) - 1000 * due
            for due in due_ms)
    return measure

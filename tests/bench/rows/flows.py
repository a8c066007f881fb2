"""Steps that fan out, and steps that sleep."""

import json
import time
from pathlib import Path

from rows.delivery import due_after_loading, rate_of, wait_until
from rows.row import Figures, Trial
from rows.storage import LOADED_MB, RESTART, RESTARTED_MB, rest
from rows.timing import lateness_of
from systems.duewheel import BATCH_SIZE, Duewheel, instant
from systems.redis import BullMQ
from tools import Receiver
from work import PAYLOAD, BenchError, Job, distant_jobs, expect, now_ms

ITEMS = "items/s"
GAP_MS = 2


def submit_fan_out(system: Duewheel, items: Path, receiver: Receiver, due_ms: int) -> None:
    system.request("POST", "/v1/jobs", json.dumps({"at": instant(due_ms), "steps": [
        {"command": ["cat", str(items)]},
        {"http": f"{receiver.origin}/item", "each": True},
        {"http": receiver.url}]}).encode())


def write_items(trial: Trial, item: str) -> Path:
    file = trial.folder / "items.json"
    file.write_text(f"[{','.join([item] * trial.count)}]")
    return file


def rate_to_join(system: Duewheel | BullMQ, receiver: Receiver) -> Figures:
    """From just before the list is handed in, until the join has arrived."""
    receiver.wait_for_all()
    system.stop()
    return {ITEMS: rate_of(receiver.verified_deliveries())}


def fan_out(system: Duewheel, trial: Trial) -> Figures:
    items = write_items(trial, PAYLOAD)
    with trial.tools.receiver(trial.count + 1) as receiver:
        submit_fan_out(system, items, receiver, now_ms())
        return rate_to_join(system, receiver)


def bullmq_flow(system: BullMQ, trial: Trial) -> Figures:
    system.start_workers()
    with trial.tools.receiver(trial.count + 1) as receiver:
        system.produce("flow", [Job("join", 0, receiver.url),
                                *(Job(f"item-{i}", 0, receiver.url) for i in range(trial.count))])
        return rate_to_join(system, receiver)


def steady_beside_fan_out(item: str | None, system: Duewheel, trial: Trial) -> Figures:
    """Of the other pool's webhooks, only those that are due before the join count. Without an
    item, there is no fan-out."""
    bystanders = max(trial.count // 14, 100)
    system.request("PUT", "/v1/pools/other", b'{"kind":"immediate"}')
    with trial.tools.receiver(trial.count + 1 if item else 1) as receiver, \
            trial.tools.receiver(bystanders) as other:
        due_ms = due_after_loading(system, bystanders)
        system.load(Job(f"other-{i}", due_ms + GAP_MS * i, other.url, '"pool":"other",')
                    for i in range(bystanders))
        if item:
            submit_fan_out(system, write_items(trial, item), receiver, due_ms)
        else:
            system.load([Job("last", due_ms + GAP_MS * bystanders, receiver.url)])
        receiver.wait_for_all()
        other.wait_for_all()
        system.stop()
        end_us = max(each.arrived_us for each in receiver.verified_deliveries())
        meanwhile = [each for each in other.verified_deliveries() if each.due_us <= end_us]
    if len(meanwhile) < 2:
        raise BenchError("the fan-out ended before the other pool had work")
    return lateness_of(meanwhile)


def load_sleepers(system: Duewheel, count: int) -> None:
    """Each job is due at once, and its run sleeps for as long as the other job would wait."""
    lines = [f'{{"id":"{job.id}","steps":[{{"in":"{job.due_ms - now_ms()}ms",'
             f'"http":{{"url":"{job.url}","json":{PAYLOAD}}}}}]}}\n' for job in distant_jobs(count)]
    for first in range(0, count, BATCH_SIZE):
        system.request("POST", "/v1/batch", "".join(lines[first:first + BATCH_SIZE]).encode())
    wait_until("all runs sleep", lambda: system.count("runs", "waiting") == count)


def memory(sleep: bool, system: Duewheel, trial: Trial) -> Figures:
    if sleep:
        load_sleepers(system, trial.count)
    else:
        system.load(distant_jobs(trial.count))
    rest(trial)
    figures = {LOADED_MB: system.resident_bytes() / 1e6}
    system.stop()
    started = time.perf_counter()
    system.start()
    figures[RESTART] = time.perf_counter() - started
    expect("sleeping runs", system.count("runs", "waiting"), trial.count if sleep else 0)
    return figures | {RESTARTED_MB: system.resident_bytes() / 1e6}

"""The rows. Each contender of each checks its own work, and returns figures."""

from collections.abc import Callable
from functools import partial

from rows import agents, dashboard, delivery, flows, intake, isolation, neighbours, storage, timing
from rows.row import Contender, Figures, Row, Trial, afresh, on
from rows.timers import timers
from systems.beanstalkd import Beanstalkd
from systems.duewheel import Duewheel
from systems.postgres import (GraphileWorker, OneNode, OnPostgres, PgBoss, ThreeNodes, UntunedNode,
                              afar)
from systems.redis import BullMQ, RawRedis
from systems.system import System
from work import PAYLOAD

OURS = "duewheel"
SCHEDULERS: dict[str, type[System]] = {OURS: Duewheel, "BullMQ": BullMQ, "beanstalkd": Beanstalkd}
POSTGRES_PEERS: dict[str, type[OnPostgres]] = {"pg-boss": PgBoss, "Graphile Worker": GraphileWorker}
# The contenders that need other programs to be installed.
PEERS = {"BullMQ", "beanstalkd", "raw Redis", *POSTGRES_PEERS, dashboard.BROWSER}


def on_postgres(name: str, title: str, count: int, measure: Callable[[System, Trial], Figures],
                **others: type[OnPostgres]) -> dict[str, Row]:
    """A row with the database on the same machine, and one with it as if on another."""
    kinds: dict[str, type[OnPostgres]] = {
        OURS: OneNode, "three nodes": ThreeNodes, **others, **POSTGRES_PEERS}
    near: dict[str, Contender] = {each: on(kind, measure) for each, kind in kinds.items()}
    far: dict[str, Contender] = {each: on(afar(kind), measure) for each, kind in kinds.items()}
    return {f"pg-{name}": Row(f"{title}, on PostgreSQL", count, near),
            f"pg-{name}-far": Row(f"{title}, on PostgreSQL 1 ms away", count, far)}


ROWS = {
    "submit": Row("jobs sent singly by 64 clients", 30_000, {
        **{name: on(kind, intake.submit) for name, kind in SCHEDULERS.items()},
        "raw Redis": on(RawRedis, intake.submit),
        "no-op server": afresh(intake.answer_only),
        "a commit for each": afresh(intake.commit_singly),
    }),
    "batch": Row("jobs with random ids of the caller's, sent in batches", 200_000, {
        OURS: on(Duewheel, intake.batch),
        "BullMQ": on(BullMQ, intake.batch),
        "raw Redis": on(RawRedis, intake.batch),
    }),
    "burst": Row("webhooks due at one instant", 30_000, {
        **{name: on(kind, delivery.burst) for name, kind in SCHEDULERS.items()},
        "bare libcurl": afresh(delivery.bare_curl),
    }),
    "lateness": Row("webhooks due at 1,000 a second", 5_000, {
        **{name: on(kind, timing.steady) for name, kind in SCHEDULERS.items()},
        "bare timerfd": afresh(timing.bare_timerfd),
    }, rounds=7),
    "busy": Row("webhooks due at 1,000 a second, beside batches, clean-up and a dashboard", 5_000, {
        OURS: on(Duewheel, timing.steady_while_busy),
        "when quiet": on(Duewheel, timing.steady),
    }),
    "stored": Row("waiting jobs", 1_000_000, {
        OURS: storage.holding_and_working,
        "when empty": on(Duewheel, storage.write_to_empty),
        "BullMQ": storage.holding(BullMQ),
        "beanstalkd": storage.holding(Beanstalkd),
        "raw Redis": storage.holding(RawRedis),
    }),
    "dashboard": Row("waiting jobs and 1,000 runs a second, and the time until a page has its data",
                     1_000_000, {dashboard.BROWSER: dashboard.pages}),
    "commands": Row("commands due at one instant", 4_000, {
        OURS: on(Duewheel, delivery.commands),
        "bare posix_spawn": afresh(delivery.bare_spawn),
    }),
    "agent": Row("commands due at 100 a second, through an agent", 1_000, {
        OURS: on(Duewheel, agents.lateness("hosts")),
        "on the server": on(Duewheel, agents.lateness("commands")),
    }),
    "idle-agents": Row("agents with nothing to do", 500, {
        OURS: on(Duewheel, agents.idle),
    }, rounds=1),
    "https": Row("webhooks over HTTPS, due at one instant", 20_000, {
        OURS: on(Duewheel, delivery.burst_over_tls),
        "BullMQ": on(BullMQ, delivery.burst_over_tls),
        "bare libcurl": afresh(delivery.bare_curl_over_tls),
    }),
    "hanging": Row("webhooks due at one instant, while a tenth as many hang", 10_000, {
        OURS: on(Duewheel, delivery.burst_beside_hanging),
        "when none hangs": on(Duewheel, delivery.burst),
    }),
    "isolation": Row("webhooks to a bad path, and the lateness of others to its origin", 10_000, {
        isolation.HANGING: on(Duewheel, partial(isolation.steady_beside, "/hang")),
        isolation.THROTTLED: on(Duewheel, partial(isolation.steady_beside, "/throttle")),
        "when quiet": on(Duewheel, partial(isolation.steady_beside, None)),
    }),
    "periodic": Row("periodic jobs, which make 6,600 webhooks a second", 100_000, {
        OURS: on(Duewheel, timing.periodic),
    }, rounds=1),
    "flood": Row("webhooks due at one instant, and the lateness of another pool", 1_000_000, {
        OURS: on(Duewheel, timing.flood),
    }, rounds=1),
    "fan-out": Row("items of one step, and their join", 10_000, {
        OURS: on(Duewheel, flows.fan_out),
        "BullMQ": on(BullMQ, flows.bullmq_flow),
    }),
    "wide": Row("items of one step, and the lateness of another pool", 100_000, {
        OURS: on(Duewheel, partial(flows.steady_beside_fan_out, "123456")),
        "a 20 MB list": on(Duewheel, partial(flows.steady_beside_fan_out, PAYLOAD)),
        "when quiet": on(Duewheel, partial(flows.steady_beside_fan_out, None)),
    }),
    "sleeping": Row("runs that sleep before a step", 1_000_000, {
        OURS: on(Duewheel, partial(flows.memory, True)),
        "as waiting jobs": on(Duewheel, partial(flows.memory, False)),
    }, rounds=1),
    "wheel": Row("timers, in the wheel alone", 1_000_000, {
        OURS: afresh(partial(timers, "wheel")),
        "binary heap": afresh(partial(timers, "heap")),
    }, uses_server=False),
    **on_postgres("submit", "jobs sent singly by 64 clients", 10_000, intake.submit),
    **on_postgres("burst", "webhooks due at one instant", 15_000, delivery.burst,
                  untuned=UntunedNode),
    **on_postgres("lateness", "webhooks due at 1,000 a second", 2_000, timing.steady),
    "pg-join": Row("waiting jobs on PostgreSQL, and a second node that starts", 5_000_000, {
        OURS: on(OneNode, neighbours.join),
    }, rounds=1, is_default=False),
    "pg-snapshot": Row("seconds of commits under another client's snapshot", 300, {
        OURS: on(OneNode, partial(neighbours.commits, True)),
        "with none": on(OneNode, partial(neighbours.commits, False)),
    }, rounds=1, is_default=False),
    "huge": Row("waiting jobs", 10_000_000, {
        OURS: storage.holding(Duewheel),
        "a tenth as many": storage.holding(Duewheel, share=0.1),
    }, is_default=False),
}

"""The ratios that duewheel is held to, and the figures in which a peer is ahead."""

from collections.abc import Iterator
from typing import NamedTuple

from report.results import Results
from rows import OURS, POSTGRES_PEERS, SCHEDULERS
from rows.delivery import COMMANDS, DELIVERIES
from rows.flows import ITEMS
from rows.intake import LOADED, SUBMISSIONS
from rows.isolation import HANGING, THROTTLED
from rows.neighbours import COMMIT_CPU
from rows.storage import CANCELS, LOADED_MB, RESCHEDULES, RESTART
from rows.timing import MEDIAN, P99


def advantage(figure: str, ours: float, theirs: float) -> float:
    """Above 1 where ours is the better: higher for a rate, else lower."""
    high, low = (ours, theirs) if figure.endswith("/s") else (theirs, ours)
    return high / low if low else float("inf")


class Goal(NamedTuple):
    title: str
    row: str
    figure: str
    rival: str
    least: float  # Of the advantage.
    contender: str = OURS


class Comparison(NamedTuple):
    goal: Goal
    ours: float
    theirs: float

    @property
    def advantage(self) -> float:
        return advantage(self.goal.figure, self.ours, self.theirs)

    @property
    def verdict(self) -> str:
        return "met" if self.advantage >= self.goal.least else "missed"


GOALS = [
    Goal("Durable submissions/s", "submit", SUBMISSIONS, "BullMQ", 2.2),
    Goal("Jobs loaded/s, by batch", "batch", LOADED, "BullMQ", 3.5),
    Goal("Deliveries/s, of a burst", "burst", DELIVERIES, "BullMQ", 3.3),
    Goal("p99 lateness in ms, at 1,000 webhooks/s", "lateness", P99, "BullMQ", 3),
    Goal("Resident MB, with a million jobs", "stored", LOADED_MB, "BullMQ", 10),
    Goal("Seconds to restart, with a million jobs", "stored", RESTART, "BullMQ", 4),
    Goal("Submissions/s, with a million jobs", "stored", SUBMISSIONS, "when empty", 0.8),
    Goal("Reschedules/s, with a million jobs", "stored", RESCHEDULES, "when empty", 0.8),
    Goal("Cancels/s, with a million jobs", "stored", CANCELS, "when empty", 0.8),
    Goal("p99 lateness in ms, while busy", "busy", P99, "when quiet", 0.2),
    *(Goal(f"p99 lateness in ms, {contender}", "isolation", P99, "when quiet", 0.5, contender)
      for contender in (HANGING, THROTTLED)),
    Goal("Items/s, of a fan-out and its join", "fan-out", ITEMS, "BullMQ", 3),
    Goal("p99 lateness in ms, beside a fan-out", "wide", P99, "when quiet", 0.2),
    Goal("Resident MB, with a million sleepers", "sleeping", LOADED_MB, "as waiting jobs", 0.5),
    Goal("Commands/s", "commands", COMMANDS, "bare posix_spawn", 0.7),
    Goal("Durable submissions/s", "submit", SUBMISSIONS, "a commit for each", 2),
    Goal("Resident MB, with ten million jobs", "huge", LOADED_MB, "a tenth as many", 0.1),
    Goal("Seconds to restart, with ten million jobs", "huge", RESTART, "a tenth as many", 0.1),
    *(Goal(f"{title}, on PostgreSQL{where}", row + suffix, figure, peer, least)
      for title, row, figure, least in [("Submissions/s", "pg-submit", SUBMISSIONS, 2),
                                        ("Deliveries/s", "pg-burst", DELIVERIES, 1.1)]
      for where, suffix in [("", ""), (" 1 ms away", "-far")] for peer in POSTGRES_PEERS),
    Goal("Deliveries/s of three nodes, 1 ms away", "pg-burst-far", DELIVERIES, OURS, 0.9,
         "three nodes"),
    *(Goal("Median lateness in ms, 1 ms away", "pg-lateness-far", MEDIAN, peer, 0.77)
      for peer in POSTGRES_PEERS),
    Goal("CPU µs for a commit, under an old snapshot", "pg-snapshot", COMMIT_CPU, "with none", 0.5),
]


def compare(goals: list[Goal], results: Results) -> Iterator[Comparison]:
    """Passes over a goal whose row or rival did not run."""
    for goal in goals:
        if result := results.get(goal.row):
            ours = result.median(goal.figure, goal.contender)
            theirs = result.median(goal.figure, goal.rival)
            if ours is not None and theirs is not None:
                yield Comparison(goal, ours, theirs)


def losses(results: Results) -> list[Comparison]:
    every = [Goal(figure, row, figure, peer, 1) for row, result in results.items()
             for figure in result.samples for peer in [*SCHEDULERS, *POSTGRES_PEERS]
             if peer != OURS]
    return [each for each in compare(every, results) if each.verdict == "missed"]

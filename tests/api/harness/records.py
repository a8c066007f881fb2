"""Readings of runs and skip records."""

from .timing import ms


def outcomes(run):
    return [attempt["outcome"] for attempt in run["attempts"]]


def ending(run):
    return run["state"], run["reason"]


def starts(runs):
    """When their attempts started, in order."""
    return sorted(ms(attempt["started_at"]) for run in runs for attempt in run["attempts"])


def assert_whole_grid(records, first_ms, every_ms):
    """Each due time from the first to the newest record's has one run or is in one skip."""
    due_times = []
    for record in records:
        covered = range(ms(record["due_at"]), ms(record.get("through") or record["due_at"]) + 1,
                        every_ms)
        assert len(covered) == (record.get("count") or 1), record
        due_times += covered
    assert due_times == list(range(first_ms, due_times[-1] + 1, every_ms))

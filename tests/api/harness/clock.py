"""For servers that run on --test-clock."""

from .timing import iso, ms

START = "2027-01-04T00:00:00.000Z"  # A Monday.


def at(offset_ms):
    """So long after the start."""
    return iso(ms(START) + offset_ms)


def advance(api, duration):
    return api.post("/v1/clock", {"advance": duration})["time"]


def advance_to(api, time):
    return api.post("/v1/clock", {"to": time})["time"]


def come_back_at(server, time):
    """The server is down until then, and has caught up when this returns."""
    server.restart(test_clock=time)
    advance(server.api, "0s")


def history(api, job_id):
    """Each record by due time: its offset from the start, and its state or its skip and count."""
    return [(ms(run["due_at"]) - ms(START),
             f"{run['reason']} x{run['count']}" if run["state"] == "skipped" else run["state"])
            for run in api.runs(job_id)]

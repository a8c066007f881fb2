"""Seeded requests for every route: none gets a 5xx or ends the server, and a 4xx changes nothing.

Each reply also has to fit the OpenAPI document. A failure names its seed, as in `-k 'route[7]'`.
"""

import pytest

from harness import size
from harness.contents import contents_reader
from harness.generator import NAMES, Generator
from harness.routes import JOB, ROUTES

CLOCK, = [route for route in ROUTES if route.pattern == "/v1/clock"]
SEEDS = range(size(2, 20))
ROUNDS = size(6, 30)
# One backfill may make thousands, and the store is read after each request.
RUNS_MAX = 200


@pytest.fixture
def server(new_server, receiver):
    """It runs no command, and whatever a job's URL is, only the receiver gets the request."""
    return new_server(test_clock="2027-01-01T00:00:00Z", allow_commands=None, keep="52000w",
                      proxy=receiver.url).start()


@pytest.fixture
def contents(server):
    with contents_reader(server) as read:
        yield read


def send_all(server, contents, generator, routes, callers):
    """Gives how many were accepted."""
    accepted, before = 0, contents()
    for route in routes:
        method, target, body, headers = request = generator.request(route)
        shown = f"{request!r:.2000}"
        reply = generator.random.choice(callers).glance(method, target, body, headers=headers)
        generator.learn(reply)
        assert reply.status < 500, f"{shown}: {reply.body}"
        accepted += reply.status < 400
        if reply.status < 400 and method != "GET" and "dry_run=True" not in target:
            server.api.post("/v1/clock", {"advance": "0s"})
            if sum(server.api.get("/v1/status")["runs"].values()) > RUNS_MAX:
                restock(server.api, generator)
            before = contents()
        else:
            assert contents() == before, f"{shown}: {reply.status} changed the store"
    return accepted


def restock(api, generator):
    """A small store, which is quick to compare, with runs and leases to act on."""
    api.post("/v1/bulk/purge", all="true")
    api.post("/v1/clock", {"advance": "0s"})  # Many runs are erased in slices.
    api.post("/v1/pools/tasks/resume")
    for name in NAMES[:3]:
        api.put_job(name, **JOB, labels={"team": "a"})
        generator.learn(api.request("POST", f"/v1/jobs/{name}/run"))
    for lease in api.lease(max=1):
        generator.runs.append(api.settle(lease, "fail", error="no", retry=False)["id"])
    generator.learn(api.request("POST", "/v1/pools/tasks/lease",
                                {"worker": "w", "wait": "0s", "max": 2}))
    api.post("/v1/clock", {"advance": "0s"})


@pytest.mark.parametrize("seed", SEEDS)
def test_every_route(server, contents, description, receiver, seed):
    api = server.api
    generator = Generator(seed, description, receiver.url)
    callers = [api] * 8 + [api.with_token("write"), api.with_token("admin", pools=["tasks"])]
    routes = [route for route in ROUTES if route != CLOCK]
    with_bodies = [route for route in routes if route.sample.body]
    accepted = sent = 0
    for _ in range(ROUNDS):
        restock(api, generator)
        shuffled = sorted(routes + with_bodies * 2, key=lambda _: generator.random.random())
        accepted += send_all(server, contents, generator, shuffled, callers)
        sent += len(shuffled)
    assert 0.2 < accepted / sent < 0.8

    jobs = api.items("/v1/jobs")
    server.restart()
    assert api.job_ids() == [job["id"] for job in jobs]
    assert "cannot be read" not in server.stderr


def test_the_clock(server, contents, description, receiver):
    """Apart, since a server with jobs would have to run them for centuries."""
    generator = Generator(0, description, receiver.url)
    assert send_all(server, contents, generator, [CLOCK] * 10 * ROUNDS, [server.api]) > 0

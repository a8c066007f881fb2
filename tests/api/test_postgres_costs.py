"""What requests and commits cost on PostgreSQL, counted in round trips and pages."""

import subprocess
import time

import pytest

from harness import eventually, postgres
from harness.relay import Relay
from harness.routes import ROUTES
from postgres_server import program

pytestmark = pytest.mark.postgres

COUNT = 400
# A route that went to the database for each row would take at least COUNT.
BUDGET = 60
# What renewals and clean-up take meanwhile.
OWN_TRIPS_IN_A_SECOND = 20
LAST = ["renew", "lease", "runs/{id}/retry", "runs/{id}/cancel", "bulk/retry", "shutdown",
        "bulk/cancel", "DELETE", "bulk/purge"]
OWN_NAMES = {"DELETE /v1/pools/{name}": {"pools": "spare"},
             "POST /v1/jobs/{id}/ping/renew": {"jobs": "beat"}}


def fill(api):
    """Gives the names for the routes' paths, each of something that has many parts."""
    series = {"every": "1h", "overlap": "allow", "task": 1, "labels": {"team": "a"}}
    api.make_pool("big", "external")
    api.put_job("big", **series, pool="big")
    api.put("/v1/sets/big", {"jobs": [{"id": f"member-{n}", **series} for n in range(COUNT)]})
    api.batch({"task": n, "labels": {"team": "a"}, "key": f"key-{n}"} for n in range(2 * COUNT))
    for _ in range(COUNT):
        api.post("/v1/jobs/big/run")
    api.await_stats("tasks", queued=2 * COUNT)
    leases = [lease for _ in range(2 * COUNT // 100) for lease in api.lease(max=100, ttl="1h")]
    for lease in leases[:COUNT]:
        api.settle(lease, "fail", retry=False)
    api.put("/v1/secrets/url", {"value": "https://a.test/", "origins": ["https://a.test"]})
    api.put("/v1/alerts/x", {"command": "true", "labels": {"no": "job"}})
    api.put("/v1/secrets/x", {"value": "hush"})
    api.put("/v1/calendars/x", {"except": [], "all": True})
    ping = api.put_job("beat", every="1h", heartbeat={"within": "1m"})["ping"]
    api.with_token("read", name="x")
    api.make_pool("spare", "external")
    failed = api.settle(api.await_lease("big"), "fail", retry=False)
    return {"jobs": "big", "sets": "big", "pools": "big", "runs": failed["id"],
            "ping": ping.removeprefix("ping/")}, leases[COUNT:]


def test_no_route_makes_a_round_trip_for_each_row(new_server):
    with Relay(postgres.new_store()) as relay:
        server = new_server(store=relay.url).start()
        (names, leases), spent, unserved = fill(server.api), {}, set()
        for route in sorted(ROUTES, key=lambda route: (
                [word in str(route) for word in LAST][::-1], route.method != "GET")):
            wanted = {"limit": COUNT, "recent": 5}
            query = {name: wanted[name] for name in route.params if name in wanted}
            own = {"leases": leases.pop()["lease"], **OWN_NAMES.get(str(route), {})}
            before, began = relay.round_trips, time.monotonic()
            reply = server.api.glance(route.method, route.path(**names | own), route.sample.body,
                                      **route.sample.query, **query)
            allowance = OWN_TRIPS_IN_A_SECOND * (time.monotonic() - began)
            spent[str(route)] = round(relay.round_trips - before - allowance)
            unserved |= {str(route)} if reply.status >= 400 else set()
        print("round trips:", spent)
        assert {route: trips for route, trips in spent.items() if trips > BUDGET} == {}
        for_agents = {str(route) for route in ROUTES if route.sample.role == "agent"}
        assert unserved == {"POST /v1/clock", "GET /v1/backup", *for_agents}
        server.stop()


def pages_read_by_commits(server, store, count):
    """Of the tables that each commit changes. A backend reports them when it ends."""
    def so_far():
        server.stop()
        eventually(lambda: postgres.sql(store, """
            SELECT count(*) FROM pg_stat_activity WHERE application_name = 'duewheel'""") == "0")
        return int(postgres.sql(store, """
            SELECT sum(heap_blks_hit + coalesce(idx_blks_hit, 0)) FROM pg_statio_user_tables
            WHERE relname IN ('head', 'tally')"""))

    server.start()
    before = so_far()
    api = server.start().api
    for number in range(count):
        api.submit(task=number)
    return so_far() - before


def test_an_old_snapshot_does_not_make_commits_dearer(new_server):
    with postgres.Postgres(fsync="off", autovacuum="off") as database:
        url = database.start().url
        server = new_server(store=url)
        server.start().stop()
        with subprocess.Popen([program("psql"), "-XAtq", url], text=True, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as holder:
            print("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;", file=holder.stdin, flush=True)
            holder.stdout.readline()
            pages = [pages_read_by_commits(server, url, 1000) for _ in range(3)]
        assert pages[2] < 1.5 * pages[0]
        assert int(postgres.sql(url, "SELECT count(*) FROM head")) < 500
        assert server.start().api.get("/v1/status")["jobs"]["active"] == 3000
        server.stop()

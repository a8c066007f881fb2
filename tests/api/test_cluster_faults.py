"""Nodes are killed, frozen and cut off, and PostgreSQL restarts: the promises hold."""

import http.client
import itertools
import re
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest

from harness import (Gate, SECOND, assert_whole_grid, ending, eventually, is_alive, ms, now_ms,
                     outcomes, postgres, size)
from harness.cluster import Cluster, await_ready, cut_off, frozen, node_states
from harness.postgres import Postgres
from harness.relay import Relay

pytestmark = pytest.mark.postgres


def occupy(node, gate):
    """Starts two commands on the newest node: all others have both their workers busy."""
    name = node.flags["node"]
    pids = {}
    for count, rule in enumerate(["retry", "fail"], 1):
        node.api.submit(id=f"{name}-{rule}", command=gate.hold, on_interrupt=rule, pool="two")
        [pids[f"{name}-{rule}"]] = set(gate.await_pids(count)) - set(pids.values())
    return pids


def test_the_runs_of_killed_frozen_and_cut_off_nodes_are_taken_over(cluster, tmp_path):
    with Relay(cluster.store) as relay, ExitStack() as cleanup:
        gates = {name: Gate(tmp_path / name) for name in ("killed", "frozen", "cut")}
        nodes, first_pids = {}, {}
        for name, gate in gates.items():
            cleanup.callback(gate.open)
            nodes[name] = cluster.add(name, store=relay.url if name == "cut" else cluster.store,
                                      stop_commands=True)
            nodes[name].api.put("/v1/pools/two", {"kind": "fixed", "size": 2})
            first_pids |= occupy(nodes[name], gate)
        api = cluster.add("heir").api

        with cut_off(relay), frozen(nodes["frozen"]):
            lost_at = now_ms()
            nodes["killed"].kill()
            eventually(lambda: node_states(api) == {"heir": "up"})
            # Its node cannot tell that it is cut off alone, and nobody starts it again.
            assert [job for job, pid in first_pids.items() if is_alive(pid)] in ([], ["cut-fail"])
        eventually(lambda: not is_alive(first_pids["cut-fail"]))
        for gate in gates.values():
            gate.open()
        eventually(lambda: node_states(api) == {"cut": "up", "frozen": "up", "heir": "up"})

        for name in gates:
            failed = api.runs(f"{name}-fail")[0]
            assert ending(failed) == ("failed", "interrupted")
            retried = api.await_run(f"{name}-retry", "succeeded")
            assert outcomes(retried) == ["interrupted", "succeeded"]
            lost = retried["attempts"][0]
            assert lost["node"] == name and "node was lost" in lost["error"]
            took_ms = ms(lost["finished_at"]) - lost_at
            print(f"the {name} node's runs were taken over after {took_ms} ms")
            # The simulator holds it to 15 s exactly; here a busy machine adds its own delays.
            assert took_ms <= size(45, 15) * SECOND
        assert nodes["cut"].api.run_once(command="true")["state"] == "succeeded"
        nodes["cut"].stop()


def test_a_shorter_timeout_brings_the_takeover_forward(cluster, gate):
    lost = cluster.add("lost", node_timeout="4s", stop_commands=True)
    lost.api.submit(id="held", command=gate.hold)
    gate.await_pids(1)
    api = cluster.add("heir", node_timeout=size("12s", "4s")).api
    lost.kill()
    [attempt] = api.await_run("held", "failed")["attempts"]
    silence = eventually(lambda: re.search(r"has been silent for (\d+)s", api.server.stderr))
    print(silence[0])
    assert attempt["outcome"] == "interrupted" and 4 <= int(silence[1]) <= size(11, 5)


def test_an_attempt_that_nobody_would_repeat_outlasts_a_restart_of_postgresql(new_server, tmp_path):
    with Postgres() as database, ExitStack() as cleanup:
        server = new_server(store=database.start().url, stop_commands=True).start()
        once, again = Gate(tmp_path / "once"), Gate(tmp_path / "again")
        cleanup.callback(once.open)
        cleanup.callback(again.open)
        server.api.submit(id="once", command=once.hold)
        server.api.submit(id="again", command=again.hold, on_interrupt="retry")
        [pid] = once.await_pids(1)
        again.await_pids(1)
        database.stop()
        again.await_deaths()
        time.sleep(4)  # Until the node's timeout has passed.
        assert is_alive(pid)
        database.start()
        once.open()
        again.open()
        await_ready(server)
        assert outcomes(server.api.await_run("once", "succeeded")) == ["succeeded"]
        assert outcomes(server.api.await_run("again", "succeeded")) == ["interrupted", "succeeded"]
        server.stop()


def test_a_node_that_loads_holds_up_no_other_and_misses_nothing(cluster, background):
    api = cluster.add("a").api
    api.batch({"id": f"old-{n}", "task": n} for n in range(20))
    with Relay(cluster.store) as relay:
        relay.silence_at("FROM run WHERE")
        joining = background(cluster.add, "b", store=relay.url, node_timeout="10m")
        eventually(lambda: relay.is_silent)
        # More commits than one look at the feed brings.
        for n in range(100):
            api.submit(id=f"new-{n}", task=n)
        api.delete("/v1/jobs/old-0")
        assert "cannot write" not in api.server.stderr
        relay.mend()
        b = joining.result()
        assert b.api.get("/v1/status")["runs"] == api.get("/v1/status")["runs"]
        assert len(b.api.lease(max=100) + b.api.lease(max=100)) == 119
        b.stop()


@pytest.mark.parametrize("damage", [
    "DELETE FROM feed",
    "UPDATE feed SET at_ms = at_ms - 1",
    "INSERT INTO feed SELECT max(number) + 1, 0, 'nonsense' FROM feed",
], ids=["commits lost", "commits replaced", "entry unreadable"])
def test_a_node_loads_afresh_if_the_feed_does_not_lead_on(cluster, damage):
    api = cluster.add("a").api
    api.make_pool("lost", "single")
    postgres.sql(cluster.store, f"""BEGIN; LOCK feed;
        DELETE FROM setting WHERE kind = 'pool'; {damage}; COMMIT""")
    eventually(lambda: api.request("GET", "/v1/pools/lost").status == 404)
    await_ready(api.server)
    assert api.run_once(command="true")["state"] == "succeeded"


def test_a_rolling_restart_of_a_large_store_interrupts_nothing(cluster, listen):
    nodes, receiver = [cluster.add(name, shutdown_grace="1m") for name in "abc"], listen()
    for _ in range(size(1, 200)):
        nodes[0].api.batch([{"task": 1}, {"task": 1, "in": "1d"}] * size(1000, 5000))
    nodes[0].api.submit(id="tick", every="50ms", overlap="allow", missed="all", http=receiver.url)
    for node in nodes:
        node.restart()
        receiver.await_requests(len(receiver.requests) + 5)
    nodes[0].api.delete("/v1/jobs/tick")
    nodes[0].api.await_stats("http", queued=0, running=0)
    assert postgres.sql(cluster.store, "SELECT count(*) FROM attempt WHERE number > 1") == "0"
    for node in nodes:
        assert not re.search("cannot write|taken for dead|not renewed", node.stderr)


def test_a_rolling_restart_misses_no_due_time(cluster, receiver):
    nodes = [cluster.add(name) for name in "abc"]
    # On a busy machine all nodes may stall for a second; `all` then catches up.
    job = nodes[0].api.submit(every="1s", overlap="allow", missed=size("all", "latest"),
                              http=receiver.url)
    for node in nodes * size(1, 5):
        node.stop()
        receiver.await_requests(len(receiver.requests) + 1)
        node.start()
    nodes[0].api.delete(f"/v1/jobs/{job['id']}")
    runs = nodes[0].api.runs(job["id"])
    assert_whole_grid(runs, ms(job["next_run_at"]), SECOND)
    assert {run["state"] for run in runs[:-1]} <= {"succeeded", "running"}
    print("the latest start was", max(run["late_ms"] or 0 for run in runs), "ms late")
    due_times = [request.headers["duewheel-due"] for request in receiver.requests]
    assert len(due_times) == len(set(due_times))


class Submitter:
    """Sends jobs to one node without pause, and remembers those that were acknowledged."""

    def __init__(self, node, url):
        self.acknowledged = []
        self._node, self._job = node, {"http": url, "retry": {"backoff": "100ms"}}

    def run(self, is_over):
        for number in itertools.count():
            if is_over.wait(0.02):
                return
            job_id = f"{self._node.flags['node']}-{number}"
            with suppress(OSError, http.client.HTTPException, AttributeError):
                if self._node.api.request("PUT", f"/v1/jobs/{job_id}", self._job).status == 201:
                    self.acknowledged.append(job_id)


@contextmanager
def submitting(nodes, url, background):
    is_over = threading.Event()
    submitters = [Submitter(node, url) for node in nodes]
    futures = [background(submitter.run, is_over) for submitter in submitters]
    try:
        yield submitters
    finally:
        is_over.set()
    for future in futures:
        future.result()


def await_progress(*submitters):
    for submitter in submitters:
        goal = len(submitter.acknowledged) + 10
        eventually(lambda: len(submitter.acknowledged) >= goal)


def outlast_lease(witness):
    """At full size, each fault lasts until its node has been given up."""
    eventually(lambda: witness.api.request("GET", "/v1/status").json.get("nodes"),
               lambda listed: listed and len(listed) <= size(3, 2))


def test_no_job_is_lost_and_no_due_time_runs_twice_under_faults(new_server, listen, background):
    jobs, ticks = listen(), listen()
    with Postgres() as database, Relay(database.start().url) as relay:
        cluster = Cluster(new_server, database.url)
        nodes = a, b, c = [cluster.add("a"), cluster.add("b"), cluster.add("c", store=relay.url)]
        series = a.api.submit(every="100ms", overlap="allow", http=ticks.url)

        with submitting(nodes, jobs.url, background) as (to_a, to_b, to_c):
            for _ in range(size(1, 5)):
                await_progress(to_a, to_b, to_c)
                a.kill()
                await_progress(to_b, to_c)
                outlast_lease(b)
                a.start()
                with frozen(b):
                    await_progress(to_a, to_c)
                    outlast_lease(a)
                with cut_off(relay):
                    await_progress(to_a, to_b)
                    outlast_lease(a)
                await_progress(to_c)
                database.crash()
                database.start()
            await_progress(to_a, to_b, to_c)

        await_ready(a)
        a.api.delete(f"/v1/jobs/{series['id']}")
        a.api.await_stats("http", queued=0, running=0, retrying=0)
        acknowledged = {*to_a.acknowledged, *to_b.acknowledged, *to_c.acknowledged}
        assert acknowledged <= set(a.api.job_ids(state="succeeded"))
        assert acknowledged <= set(jobs.jobs)
        assert_whole_grid(a.api.runs(series["id"]), ms(series["next_run_at"]), 100)
        for receiver in jobs, ticks:
            runs = {(request.job, request.headers["duewheel-due"], request.headers["webhook-id"])
                    for request in receiver.requests}
            assert len(runs) == len({run[:2] for run in runs})
        print(len(acknowledged), "jobs;", len(jobs.requests) - len(set(jobs.jobs)), "sent again")
        for node in nodes:
            node.stop()

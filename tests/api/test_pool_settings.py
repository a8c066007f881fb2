"""Pools as stored resources."""

import os
import re

import pytest

from harness import eventually
from harness.processes import thread_names

CPUS = len(os.sched_getaffinity(0))
BUILT_IN = {"http": "immediate", "commands": "cached", "tasks": "external", "single": "single",
            "parallel": "parallel", "alerts": "cached"}


def sizes(pool):
    return pool["core"] or 0, pool["max"]


def test_the_built_in_pools(api):
    pools = {pool["name"]: pool for pool in api.items("/v1/pools")}
    assert {name: pool["kind"] for name, pool in pools.items()} == BUILT_IN
    assert {pool["state"] for pool in pools.values()} == {"open"}
    assert (pools["http"]["per_key"]["concurrency"], pools["commands"]["max"]) == (64, 64)
    assert 1 <= sizes(pools["parallel"])[1] <= CPUS


def test_a_built_in_pool_can_be_changed_but_not_removed_or_made_useless(server):
    api = server.api
    api.patch("/v1/pools/commands", {"max": 3})
    api.refused(409, "DELETE", "/v1/pools/commands")
    api.refused(409, "PUT", "/v1/pools/commands", {"kind": "external"})
    server.crash_and_restart()
    assert sizes(api.pool("commands")) == (0, 3)


@pytest.mark.parametrize("settings, core, most", [
    ({"kind": "fixed", "size": 3}, 3, 3),
    ({"kind": "scheduled", "size": 2}, 2, 2),
    ({"kind": "parallel"}, "cpus", "cpus"),
    ({"kind": "cached"}, 0, 256),
    ({"kind": "elastic", "core": 2, "max": 5}, 2, 5),
    ({"kind": "single"}, 1, 1),
    ({"kind": "work_stealing"}, "cpus", "cpus"),
], ids=str)
def test_a_kind_sets_defaults_and_core_workers_start_by_name(server, settings, core, most):
    api = server.api
    if core == "cpus":
        core, most = sizes(api.pool("parallel"))
    pool = api.make_pool("mine", **settings)
    assert settings.items() <= pool.items() and sizes(pool) == (core, most)
    names = sorted(f"mine-{number + 1}" for number in range(core))
    eventually(lambda: thread_names(server.process.pid, "mine-"), names.__eq__)
    api.await_stats("mine", workers=core)
    assert sorted(worker["name"] for worker in api.pool("mine")["workers"]) == names


@pytest.mark.parametrize("kind", ["immediate", "external"])
def test_pools_without_a_thread_for_each_run_allow_1024(api, kind):
    assert sizes(api.make_pool("mine", kind)) == (0, 1024)


@pytest.mark.parametrize("settings, words", [
    ({}, "kind"),
    ({"kind": "fixd"}, "fixed"),
    ({"kind": "fixed"}, "size"),
    ({"kind": "fixed", "size": 0}, "size"),
    ({"kind": "fixed", "sise": 2}, "size"),
    ({"kind": "cached", "core": 5, "max": 2}, "core.*max|max.*core"),
    ({"kind": "cached", "keep_alive": 60}, "60s"),
    ({"kind": "single", "max": 2}, "single"),
    ({"kind": "single", "per_key": {"concurrency": 1}}, "per_key"),
    ({"kind": "immediate", "core": 2}, "core"),
    ({"kind": "external", "keep_alive": "1m"}, "keep_alive"),
    ({"kind": "cached", "rate": 100}, "/s"),
    ({"kind": "cached", "rate": "fast"}, "/s"),
    ({"kind": "cached", "rate": "0/s"}, "rate"),
    ({"kind": "cached", "per_key": {"concurency": 1}}, "concurrency"),
    ({"kind": "cached", "queue_capacity": -1}, "queue_capacity"),
], ids=str)
def test_a_setting_that_makes_no_sense_is_explained(shared_api, settings, words):
    faults = shared_api.refused(422, "PUT", "/v1/pools/faulty", settings).json["errors"]
    assert re.search(words, str(faults))
    shared_api.refused(404, "GET", "/v1/pools/faulty")


def test_a_bad_name_is_refused(shared_api):
    shared_api.refused(422, "PUT", "/v1/pools/two%20words", {"kind": "cached"})


@pytest.mark.parametrize("job, words", [
    ({"command": "true", "pool": "http"}, "commands"),
    ({"command": "true", "pool": "tasks"}, "commands"),
    ({"task": 1, "pool": "single"}, "external"),
    ({"command": "true", "pool": "comands"}, "commands"),
], ids=str)
def test_a_job_in_the_wrong_pool_is_told_what_would_work(shared_api, job, words):
    reply = shared_api.refused(422, "POST", "/v1/jobs", job)
    assert reply.pointers == ["/pool"] and words in reply.json["errors"][0]["detail"]


def test_put_replaces_patch_merges_and_both_are_stored(server):
    api = server.api
    api.make_pool("mine", "cached", rate="5/s")
    replaced = api.request("PUT", "/v1/pools/mine", {"kind": "fixed", "size": 2}).expect(200).json
    assert replaced.get("rate") is None
    api.patch("/v1/pools/mine", {"queue_capacity": 7})
    api.refused(422, "PATCH", "/v1/pools/mine", {"size": 0})
    api.refused(404, "PATCH", "/v1/pools/other", {"size": 1})
    server.crash_and_restart()
    assert api.pool("mine").items() >= {"kind": "fixed", "size": 2, "queue_capacity": 7}.items()
    api.await_stats("mine", workers=2)


def test_a_get_can_be_edited_and_put_back(api):
    pool = api.make_pool("mine", "fixed", size=2)
    edited = api.put("/v1/pools/mine", {**pool, "rate": "5/s"})
    assert (sizes(edited), edited["rate"]) == ((2, 2), "5/s")


@pytest.mark.parametrize("job", [
    {"command": "true", "pool": "mine"},
    {"steps": [{"task": 1}, {"command": "true", "pool": "mine"}]},
], ids=["job", "later-step"])
def test_a_pool_stays_while_jobs_use_it(server, job):
    api = server.api
    api.make_pool("mine", "fixed", size=2)
    api.submit(id="a", in_="1h", **job)
    api.refused(409, "DELETE", "/v1/pools/mine")
    api.refused(409, "PUT", "/v1/pools/mine", {"kind": "immediate"})
    api.delete("/v1/jobs/a")
    api.delete("/v1/pools/mine")
    eventually(lambda: not thread_names(server.process.pid, "mine-"))
    server.crash_and_restart()
    api.refused(404, "GET", "/v1/pools/mine")

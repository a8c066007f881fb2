"""A set's defaults, pools, calendars and alerts."""

import pytest

from harness.contents import contents
from harness.set_files import reload, write

pytestmark = pytest.mark.both_stores

SETUP = {
    "defaults": {"pool": "web", "timeout": "1h", "labels": {"team": "ops"}},
    "pools": {"web": {"kind": "remote"}, "spare": {"kind": "fixed", "size": 2}},
    "calendars": {"holidays": {"except": ["2031-01-01"], "all": True}},
    "alerts": {"ops": {"on": ["failed"], "http": "http://127.0.0.1:9/"}},
    "jobs": [{"id": "a", "cron": "@daily", "command": "true"},
             {"id": "b", "cron": "@daily", "command": "true", "timeout": "2h",
              "labels": {"tier": "1"}}],
}
ALL = ["a", "alerts/ops", "b", "calendars/holidays", "pools/spare", "pools/web"]


def apply(api, body, **query):
    return api.put("/v1/sets/site", body, **query)


def names(api, section):
    return {item["name"] for item in api.items(f"/v1/{section}")}


def test_one_body_makes_a_whole_setup_and_a_second_changes_nothing(server, api):
    before = contents(server)
    assert sorted(apply(api, SETUP, dry_run="true")["created"]) == ALL
    assert contents(server) == before
    assert sorted(apply(api, SETUP)["created"]) == ALL
    assert [(job["pool"], job["timeout"], job["labels"]) for job in map(api.job, "ab")] == [
        ("web", "1h", {"team": "ops"}), ("web", "2h", {"team": "ops", "tier": "1"})]
    server.crash_and_restart()
    assert sorted(apply(api, SETUP)["unchanged"]) == ALL
    assert sorted(apply(api, api.get("/v1/sets/site"))["removed"]) == []


def test_a_fresh_folder_and_one_file_are_enough(new_server):
    server = new_server(jobs="site.yaml")
    text = "pools:\n  mine: {kind: fixed, size: %d}\njobs:\n- {id: a, pool: mine, command: echo}\n"
    write(server.home, {"site.yaml": text % 2})
    server.start().api.await_job("a", "succeeded")
    assert "not reloaded" not in reload(server, {"site.yaml": text % 3})
    assert server.api.pool("mine")["size"] == 3


def test_it_removes_only_what_it_made_and_no_pool_in_use(api):
    api.make_pool("spare", "fixed", size=1)
    api.put("/v1/alerts/by-hand", {"http": "http://127.0.0.1:9/"})
    (changed,) = apply(api, SETUP)["changed"]
    assert changed == {"id": "pools/spare", "fields": {"size": {"from": 1, "to": 2}}}
    api.submit(id="outsider", pool="web", in_="1h", command="true")
    jobs = [{"id": "c", "every": "1h", "task": 1}]
    assert sorted(apply(api, {"jobs": jobs})["removed"]) == ["a", "b"]
    empty = {"jobs": jobs, "pools": {}, "alerts": {}, "calendars": {}}
    reply = apply(api, empty)
    assert sorted(reply["removed"]) == ["alerts/ops", "calendars/holidays"]
    assert "web" in str(reply["warnings"])
    assert names(api, "alerts") == {"by-hand"} and {"web", "spare"} <= names(api, "pools")
    api.delete("/v1/jobs/outsider")
    assert apply(api, empty)["removed"] == ["pools/web"]


@pytest.mark.parametrize("section", ["pools", "calendars", "alerts"])
def test_a_section_needs_an_admin_without_pools(server, api, section):
    callers = api.with_token("write"), api.with_token("admin", pools=["tasks"])
    before = contents(server)
    for caller in callers:
        for entries in SETUP[section], {}:
            caller.refused(403, "PUT", "/v1/sets/site",
                           {section: entries, "jobs": [{"id": "a", "task": 1}]})
    assert contents(server) == before


def test_a_fault_in_a_job_makes_no_pool(server, api):
    before = contents(server)
    for job in {"id": "a", "http": "http://127.0.0.1:9/"}, {"id": "a", "command": "x", "pool": "y"}:
        assert api.request("PUT", "/v1/sets/site", SETUP | {"jobs": [job]}).status in (409, 422)
    assert contents(server) == before

"""Filters, order and paging of jobs."""

import re

import pytest

pytestmark = pytest.mark.both_stores


@pytest.fixture(scope="module")
def catalogue(shared_api):
    """Oldest first: mail:1, mail_2, report, backup, done, Mail:3."""
    api = shared_api
    api.submit(id="mail:1", in_="3h", task=1, key="acme", labels={"user": "1", "plan": "a=b"})
    api.submit(id="mail_2", in_="1h", task=1, key="zenith", labels={"user": "2", "plan": "a=b"})
    api.submit(id="report", every="2h", command="true", labels={"user": "1"})
    api.submit(id="backup", cron="0 0 1 1 *", command="true", pool="single", paused=True)
    api.run_once(id="done", command="true")
    api.submit(id="Mail:3", in_="1h", task=1)
    api.delete("/v1/jobs/Mail:3")
    return api


@pytest.mark.parametrize("query, ids", [
    ({}, ["Mail:3", "done", "backup", "report", "mail_2", "mail:1"]),
    ({"state": "active"}, ["report", "mail_2", "mail:1"]),
    ({"state": "paused"}, ["backup"]),
    ({"state": "succeeded"}, ["done"]),
    ({"state": "cancelled"}, ["Mail:3"]),
    ({"state": "failed"}, []),
    ({"pool": "commands"}, ["done", "report"]),
    ({"key": "acme"}, ["mail:1"]),
    ({"label": "user=1"}, ["report", "mail:1"]),
    ({"label": ["user=1", "plan=a=b"]}, ["mail:1"]),
    ({"label": ["user=1", "user=2"]}, []),
    ({"prefix": "mail"}, ["mail_2", "mail:1"]),
    ({"prefix": "mail_"}, ["mail_2"]),
    ({"kind": "repeating"}, ["backup", "report"]),
    ({"kind": "once", "state": "active", "label": "user=1"}, ["mail:1"]),
    ({"sort": "id"}, ["Mail:3", "backup", "done", "mail:1", "mail_2", "report"]),
    ({"sort": "next_run_at", "state": "active"}, ["mail_2", "report", "mail:1"]),
], ids=str)
def test_filters_and_orders_at_any_page_size(catalogue, query, ids):
    assert catalogue.job_ids(**query) == catalogue.job_ids(limit=1, **query) == ids


@pytest.mark.parametrize("sort", ["created", "id", "next_run_at"])
def test_every_order_lists_each_job_once(catalogue, sort):
    assert sorted(catalogue.job_ids(sort=sort, limit=2)) == sorted(catalogue.job_ids())


def test_an_empty_list(api):
    assert api.get("/v1/jobs") == {"items": [], "next": None}


def test_a_label_filter_follows_an_edit(api):
    api.submit(id="a", in_="1h", task=1, labels={"user": "1"})
    api.patch("/v1/jobs/a", {"labels": {"user": "2"}})
    assert (api.job_ids(label="user=1"), api.job_ids(label="user=2")) == ([], ["a"])


def test_a_page_holds_100_by_default(api):
    api.batch([{"in": "1h", "task": 1}] * 250)
    assert [len(page) for page in api.pages("/v1/jobs")] == [100, 100, 50]
    assert re.fullmatch(r"[\w.~-]+", api.get("/v1/jobs")["next"])


@pytest.mark.parametrize("order", [{}, {"sort": "id"}], ids=str)
def test_paging_is_stable_under_writes(api, order):
    ids = api.batch({"id": f"old-{n:02}", "in": "1h", "task": 1} for n in range(30))["ids"]
    seen = []
    for page in api.pages("/v1/jobs", limit=7, **order):
        seen += [job["id"] for job in page]
        api.delete(f"/v1/jobs/{seen[-1]}", purge="true")
        api.patch(f"/v1/jobs/{seen[0]}", {"description": f"edit {len(seen)}"})
        api.submit(id=f"new-{len(seen)}", in_="1h", task=1)
    assert sorted(seen) == ids


def test_a_page_of_large_jobs_ends_early(api):
    ids = api.batch([{"in": "1h", "task": "x" * 900_000}] * 8)["ids"]
    pages = list(api.pages("/v1/jobs"))
    assert len(pages) > 1
    assert [job["id"] for page in pages for job in page] == ids[::-1]

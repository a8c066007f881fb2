"""GET /v1/timeline."""

import pytest

from harness import HOUR, MINUTE
from harness.clock import START, advance, at

pytestmark = pytest.mark.both_stores


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START).start()


def rows(api, **query):
    return {row["id"]: row for row in api.items("/v1/timeline", **query)}


def test_it_has_a_day_of_runs_and_a_day_of_starts(api, receiver):
    api.submit(id="a", every="10h", http=receiver.url)
    api.submit(id="counted", every="10h", times=5, http=receiver.url)
    api.submit(id="once", at=at(50 * HOUR), task=1)
    advance(api, "41h")
    timeline = rows(api)
    assert list(timeline) == ["a", "counted"]
    assert timeline["a"]["created_at"] == at(0)
    assert [run["due_at"] for run in timeline["a"]["runs"]] == [at(n * HOUR) for n in (40, 30, 20)]
    assert timeline["a"]["next"] == [at(50 * HOUR), at(60 * HOUR)]
    assert timeline["counted"]["next"] == [at(50 * HOUR)]
    assert not any(row["has_earlier"] or row["has_later"] for row in timeline.values())


def test_it_says_where_it_is_cut_short_and_a_paused_job_has_no_starts(api):
    api.submit(id="often", every="1m", task=1)
    api.submit(id="paused", every="1m", task=1, paused=True)
    timeline = rows(api)
    assert timeline["often"]["next"][-1] == at(300 * MINUTE) and timeline["often"]["has_later"]
    assert timeline["paused"]["next"] == [] and not timeline["paused"]["has_later"]


def test_a_follower_is_described_as_in_its_job(api):
    api.submit(id="a", every="1h", task=1)
    follower = api.submit(id="b", follows=["a"], task=1)
    assert rows(api)["b"]["summary"] == follower["summary"] == "After a has succeeded"

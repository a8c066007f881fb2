"""/v1/preview, `duewheel next` and summaries."""

import json

import pytest

from harness import HOUR, ms, run_program
from harness.cases import cron_cases
from harness.clock import START, advance, at


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START).start()


def test_each_shared_case(shared_api):
    cases = [json.loads(line) for line in cron_cases("cases.jsonl").splitlines()]
    assert cases
    for case in cases:
        schedule = {name: case[name] for name in ("cron", "dialect", "timezone") if name in case}
        if case.get("error"):
            for path, more in (("/v1/preview", {}), ("/v1/jobs", {"task": 1})):
                refusal = shared_api.refused(422, "POST", path, {**schedule, **more})
                assert case.get("mentions", "").lower() in refusal.json["detail"].lower(), case
        else:
            preview = shared_api.post("/v1/preview", {**schedule, "after": case["after"]})
            assert list(map(ms, preview["next"])) == list(map(ms, case["next"])), case


@pytest.mark.parametrize("schedule", [
    {"cron": "0 9 * * mon-fri", "timezone": "Asia/Tokyo", "except": ["2027-01-06"]},
    {"every": "36h", "in": "1h"}, {"every": "1d", "times": 2}, {"in": "2h"}, {"manual": True},
    {"every": "1d", "until": at(50 * HOUR)},
])
def test_a_preview_says_what_the_job_then_does(api, receiver, schedule):
    advance(api, "1s")
    preview = api.post("/v1/preview", schedule)
    assert api.submit(id="a", http=receiver.url, **schedule)["summary"] == preview["summary"]
    advance(api, "9d")
    assert [request.headers["duewheel-due"] for request in receiver.requests][:5] == preview["next"]


def test_a_time_that_a_clock_change_moves_has_a_warning(shared_api):
    preview = shared_api.post("/v1/preview", {
        "cron": "30 2 * * *", "timezone": "Europe/Berlin", "after": "2027-03-27 00:00", "count": 2})
    assert preview["local"] == ["2027-03-27T02:30:00+01:00", "2027-03-28T03:00:00+02:00"]
    assert "02:30" in preview["summary"] and "02:30" in preview["warnings"][0]


def test_a_one_shot_has_a_warning_only_if_its_time_has_passed(shared_api):
    now = shared_api.post("/v1/preview", {})
    assert (len(now["next"]), now["warnings"]) == (1, [])
    (warning,) = shared_api.post("/v1/preview", {"at": "2020-01-01T00:00Z"})["warnings"]
    assert "runs at once" in warning


@pytest.mark.parametrize("body, pointer", [
    ({"cron": "61 * * * *"}, "/cron"), ({"every": "1h", "count": 0}, "/count"),
    ({"every": "1h", "after": "soon"}, "/after"), ({"corn": "* * * * *"}, "/corn"),
])
def test_a_bad_preview_is_refused(shared_api, body, pointer):
    assert shared_api.refused(422, "POST", "/v1/preview", body).pointers == [pointer]


def test_next_prints_the_summary_the_times_and_the_warnings(tmp_path):
    done = run_program(tmp_path, "next", "30 2 * * *", "--timezone", "Europe/Berlin", "--after",
                       "2027-03-27 00:00", "--count=2")
    summary, *times = done.stdout.splitlines()
    assert done.returncode == 0 and "02:30" in summary and "02:30" in done.stderr
    assert times == ["2027-03-27T02:30:00+01:00  2027-03-27T01:30:00.000Z",
                     "2027-03-28T03:00:00+02:00  2027-03-28T01:00:00.000Z"]


def test_next_takes_the_machines_zone_and_a_dialect(tmp_path):
    done = run_program(tmp_path, "next", "--dialect", "aws", "cron(0 9 ? * 2 *)", "--after", START,
                       env={"TZ": "America/New_York"})
    assert len(done.stdout.splitlines()) == 6 and "2027-01-04T09:00:00-05:00" in done.stdout


@pytest.mark.parametrize("arguments, words", [
    ([], "EXPR"), (["0", "9", "*"], "quotes"), (["61 * * * *"], "61"),
    (["@daily", "--after", "soon"], "--after"), (["@daily", "--dialect", "unix"], "--dialect"),
    (["@daily", "--timezone", "CEST"], "--timezone"),
])
def test_next_names_what_is_wrong(tmp_path, arguments, words):
    done = run_program(tmp_path, "next", *arguments)
    assert done.returncode != 0 and done.stdout == "" and words in done.stderr

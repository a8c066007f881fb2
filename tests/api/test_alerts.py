"""Alerts: their routes, each event, and how repeats are folded."""

import json

import pytest

from harness import HOUR, MINUTE, Answer
from harness.clock import START, advance, at, come_back_at


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START).start()


@pytest.fixture
def watch(api, receiver):
    """watch(*events) has them sent to `receiver`."""
    return lambda *events, **rest: api.put(
        "/v1/alerts/ops", {"on": events, "http": receiver.url, **rest})


def messages(receiver):
    return [(request.json["event"], request.json["folded"]) for request in receiver.requests]


def test_an_alert_is_stored_listed_replaced_and_deleted(server, receiver):
    api, alert = server.api, {"on": ["late"], "late_after": "5m", "http": receiver.url}
    made = api.request("PUT", "/v1/alerts/b", alert).expect(201).json
    assert alert.items() <= made.items()
    assert api.put("/v1/alerts/a", {"command": "cat"})["on"] == [
        "failed", "recovered", "skipped", "late", "paused", "failing", "silent"]
    server.crash_and_restart()
    assert api.request("PUT", "/v1/alerts/b", api.get("/v1/alerts/b")).expect(200).json == made
    assert [[item["name"] for item in page] for page in api.pages("/v1/alerts", limit=1)] == [
        ["a"], ["b"]]
    assert api.job_ids() == []
    assert api.delete("/v1/alerts/b") == made
    for method in ("GET", "DELETE"):
        api.refused(404, method, "/v1/alerts/b")


def test_null_means_absent_at_every_depth(api):
    made = api.put("/v1/alerts/a", {
        "labels": {"team": "x", "no": None}, "retry": {"attempts": 2, "factor": None},
        "command": {"run": "cat", "cwd": None, "env": {"A": None}}, "timeout": None})
    assert made == api.get("/v1/alerts/a")
    assert [made["labels"], made["retry"], made["command"]] == [
        {"team": "x"}, {"attempts": 2}, {"run": "cat", "env": {}}]


@pytest.mark.parametrize("alert, pointer", [
    ({"on": ["faild"], "command": "cat"}, "/on/0"), ({"on": [], "command": "cat"}, "/on"),
    ({"on": ["failed"]}, ""), ({"on": ["slow"], "command": "cat"}, "/slow_after"),
    ({"on": ["failed"], "late_after": "1m", "command": "cat"}, "/late_after"),
    ({"on": ["late"], "after_failures": 2, "command": "cat"}, "/after_failures"),
    ({"format": "slack", "command": "cat"}, "/format"), ({"jobs": [], "command": "cat"}, "/jobs"),
    ({"job": "backup", "command": "cat"}, "/job"), ({"fold": 1, "command": "cat"}, "/fold"),
    ({"mail": {"to": ["a@b.example\r\nBcc: c@d.example"]}}, "/mail/to/0"),
    ({"command": {"run": "cat", "stdin": "x"}}, "/command"), ({"task": 1}, "/task"),
])
def test_a_bad_alert_is_refused(shared_api, alert, pointer):
    assert shared_api.refused(422, "PUT", "/v1/alerts/bad", alert).pointers == [pointer]
    shared_api.refused(404, "GET", "/v1/alerts/bad")


def test_a_command_alert_needs_the_flag(new_server):
    new_server(allow_commands=None).start().api.refused(
        403, "PUT", "/v1/alerts/a", {"command": "cat"})


def test_a_failure_carries_a_line_the_labels_and_the_end_of_the_output(api, watch, receiver):
    watch("failed")
    run = api.run_once(id="a", labels={"team": "db"}, command="seq 5000; echo full >&2; exit 3")
    event = receiver.await_requests(1)[0].json
    assert "Job a failed" in event["text"] and "code 3" in event["text"]
    assert (event["job"], event["run"]["id"], event["labels"]) == ("a", run["id"], {"team": "db"})
    assert len(event["output"]) == 4096 and event["output"].endswith("5000\nfull\n")


def test_a_command_gets_the_event_as_stdin(api):
    carrier = api.put("/v1/alerts/ops", {"on": ["succeeded"], "command": "cat"})["job"]
    api.submit(id="a", command="true")
    advance(api, "0s")
    (run,) = api.runs(carrier)
    assert run["trigger"] == "alert" and json.loads(api.output(run))["job"] == "a"


def test_only_jobs_with_all_its_labels_raise_it(api, watch, receiver):
    watch("succeeded", labels={"team": "db", "tier": "1"})
    api.submit(id="a", command="true", labels={"team": "db", "tier": "1", "more": "x"})
    api.submit(id="b", command="true", labels={"team": "db"})
    advance(api, "0s")
    assert [request.json["job"] for request in receiver.requests] == ["a"]


def test_output_is_for_runs_that_wrote_something(api, watch, receiver):
    watch("output")
    api.batch([{"command": "true"}, {"command": "echo hello"}])
    advance(api, "0s")
    assert [request.json["output"] for request in receiver.requests] == ["hello\n"]


def test_a_run_fails_only_after_its_last_attempt(api, watch, receiver, listen):
    watch("failed")
    api.submit(http=listen(500).url, retry={"attempts": 3})
    advance(api, "1h")
    assert ["3 attempts" in request.json["text"] for request in receiver.requests] == [True]


def test_repeated_failures_share_one_message_ten_minutes_later(api, watch, receiver, listen):
    watch("failed")
    api.submit(every="1m", times=5, http=listen(400).url)
    advance(api, "10m59s")
    assert messages(receiver) == [("failed", 0)]
    advance(api, "1s")
    assert messages(receiver) == [("failed", 0), ("failed", 3)]
    assert receiver.requests[1].json["run"]["due_at"] == at(5 * MINUTE)
    advance(api, "1h")
    assert len(receiver.requests) == 2


def test_recovery_cancels_the_folded_message_and_starts_afresh(api, watch, receiver, listen):
    watch("failed", "recovered")
    api.submit(every="1m", times=6, http=listen(400, 400, 400, 200, 200, 400).url)
    advance(api, "6m")
    expected = [("failed", 0), ("recovered", 2), ("failed", 0)]
    assert messages(receiver) == expected
    advance(api, "1h")
    assert messages(receiver) == expected


def test_a_folded_message_survives_a_crash(server, watch, receiver, listen):
    watch("failed")
    server.api.submit(every="1m", times=3, http=listen(400).url)
    advance(server.api, "3m")
    server.crash_and_restart(test_clock=at(3 * MINUTE))
    advance(server.api, "8m")
    assert messages(receiver) == [("failed", 0), ("failed", 1)]


def test_skips_are_told_and_folded_unless_they_were_asked_for(server, watch, receiver, listen):
    watch("skipped")
    url = listen().url
    server.api.submit(id="a", every="1m", missed="skip", http=url)
    server.api.submit(every="1m", paused=True, http=url)
    server.api.submit(every="1m", except_=["2027-01-04"], http=url)
    come_back_at(server, at(5 * MINUTE))
    assert [(r.json["job"], r.json["run"]["reason"]) for r in receiver.requests] == [
        ("a", "missed")]


def test_repeated_skips_share_one_message(api, watch, receiver):
    watch("skipped")
    api.submit(every="1m", until=at(5 * MINUTE), task=1)
    advance(api, "11m")
    assert messages(receiver) == [("skipped", 0)]
    advance(api, "1m")
    assert messages(receiver) == [("skipped", 0), ("skipped", 2)]


def test_late_is_told_while_the_run_still_waits_and_repeats_are_folded(api, watch, receiver):
    watch("late", late_after="5m")
    api.submit(every="1m", times=3, overlap="allow", task=1)
    advance(api, "5m59s")
    assert messages(receiver) == []
    advance(api, "1s")
    assert messages(receiver) == [("late", 0)]
    advance(api, "1h")
    assert messages(receiver) == [("late", 0), ("late", 1)]


def test_a_run_after_downtime_is_late(server, watch, receiver):
    watch("late")
    server.api.submit(in_="1m", command="true")
    come_back_at(server, at(HOUR))
    assert ["59m" in request.json["text"] for request in receiver.requests] == [True]


def test_paused_is_for_a_job_that_its_failures_paused(api, watch, receiver):
    watch("paused")
    api.submit(id="a", every="1h", command="false", pause_after_failures=2)
    api.submit(id="b", every="1h", command="true")
    api.post("/v1/jobs/b/pause")
    advance(api, "5h")
    assert [(r.json["job"], r.json["at"]) for r in receiver.requests] == [("a", at(2 * HOUR))]


def test_an_alert_is_retried_and_raises_no_alert(api, watch, receiver):
    receiver.script(500, 400)
    watch("failed", "succeeded", "skipped", "late", "output")
    api.submit(command="true")
    advance(api, "1d")
    assert messages(receiver) == [("succeeded", 0)] * 2


@pytest.mark.parametrize("selection, told", [
    ({"jobs": ["a:1", "c"]}, ["a:1", "c"]), ({"prefix": "a:"}, ["a:1", "a:2"]),
    ({"set": "mine"}, ["c"]), ({"pool": "single"}, ["a:2", "b"]),
    ({"pool": "single", "prefix": "a"}, ["a:2"])])
def test_a_job_has_to_match_every_filter(api, watch, receiver, selection, told):
    watch("succeeded", **selection)
    api.batch([{"id": "a:1", "command": "true"}, {"id": "a:2", "command": "true", "pool": "single"},
               {"id": "b", "steps": [{"command": "true"}, {"command": "true", "pool": "single"}]}])
    api.put("/v1/sets/mine", {"jobs": [{"id": "c", "at": at(1000), "command": "true"}]})
    advance(api, "1s")
    assert sorted(request.json["job"] for request in receiver.requests) == told


@pytest.mark.both_stores
def test_a_test_gives_the_receivers_answer_and_is_the_last_delivery(server, api, watch, receiver):
    receiver.script(Answer(404, b"no such channel"), Answer(200, b"ok"))
    assert watch("failed")["last_delivery"] is None
    refused = api.post("/v1/alerts/ops/test")
    assert (refused["delivered"], refused["status"], refused["output"]) == (
        False, 404, "no such channel")
    server.crash_and_restart()
    delivery = api.get("/v1/alerts/ops")["last_delivery"]
    assert (delivery["delivered"], delivery["run"]) == (False, refused["run"]["id"])
    assert "404" in delivery["error"]
    assert "duewheel_alerts_failing 1\n" in api.request("GET", "/metrics").text

    assert api.post("/v1/alerts/ops/test").items() >= {
        "delivered": True, "error": None, "output": "ok"}.items()
    assert api.get("/v1/alerts/ops")["last_delivery"]["delivered"]
    assert messages(receiver) == [("test", 0)] * 2


def test_a_test_is_tried_once_and_says_what_is_in_its_way(api, closed_address):
    api.put("/v1/alerts/ops", {"http": f"http://{closed_address}"})
    result = api.post("/v1/alerts/ops/test")
    assert (result["status"], result["run"]["state"]) == (None, "failed")
    assert "connect" in result["error"]
    api.post("/v1/pools/alerts/pause")
    assert api.refused(409, "POST", "/v1/alerts/ops/test").json["code"] == "pool_paused"


def test_a_test_that_lacks_its_secret_is_refused_at_once(api):
    api.put("/v1/alerts/ops", {"http": {"secret": "url"}})
    assert 'no secret "url"' in api.refused(409, "POST", "/v1/alerts/ops/test").json["detail"]

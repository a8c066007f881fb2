"""The test clock, and what it shows of clock changes."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from harness import DAY, HOLD, HOUR, MINUTE, SECOND, eventually, iso, ms, size, starts
from harness.clock import START, advance, advance_to, at, history

CLOCK_CHANGES = {
    "Europe/Berlin": ["2027-03-28", "2027-10-31"],
    "America/New_York": ["2027-03-14", "2027-11-07"],
    "Australia/Lord_Howe": ["2027-04-04", "2027-10-03"],
}


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START).start()


def local(time, zone):
    return datetime.fromisoformat(time).astimezone(ZoneInfo(zone))


def test_time_stands_still_until_it_is_moved(api):
    assert api.submit(in_="1h", task=1)["created_at"] == api.get("/v1/status")["time"] == START
    assert advance(api, "90m") == api.get("/v1/status")["time"] == at(90 * MINUTE)
    assert advance_to(api, at(DAY)) == at(DAY)


def test_an_advance_passes_through_each_due_time_in_order(api, receiver):
    api.submit(id="a", every="20m", http=receiver.url)
    api.submit(id="b", cron="30 * * * *", http=receiver.url)
    advance(api, "1h")
    assert receiver.jobs == ["a", "b", "a", "a"]
    assert [(run["state"], run["late_ms"]) for run in api.runs()] == [("succeeded", 0)] * 4


def test_an_advance_passes_through_retries(api, listen):
    api.submit(id="a", http=listen(500, 500, 200).url, retry={"backoff": "1h", "factor": 2})
    advance(api, "1d")
    first, second, third = starts(api.runs("a"))
    assert HOUR <= second - first <= 1.2 * HOUR and 2 * HOUR <= third - second <= 2.4 * HOUR
    assert api.job("a")["state"] == "succeeded"


def test_an_advance_waits_for_an_attempt_and_keeps_others_out(api, listen, background):
    receiver = listen(HOLD)
    api.submit(in_="1h", http=receiver.url, timeout="1d")
    arrival = background(advance, api, "2h")
    receiver.await_held(1)
    assert at(HOUR) in api.refused(409, "POST", "/v1/clock", {"advance": "1s"}).json["detail"]
    receiver.open()
    assert arrival.result() == at(2 * HOUR)


def test_an_advance_ends_when_its_client_has_gone(api, listen):
    receiver = listen(HOLD)
    api.submit(in_="1h", http=receiver.url, timeout="1d")
    connection = api.connect()
    connection.request("POST", "/v1/clock", '{"advance":"2h"}',
                       {"Authorization": f"Bearer {api.server.token}"})
    receiver.await_held(1)
    connection.close()
    receiver.open()
    reply = eventually(lambda: api.request("POST", "/v1/clock", {"advance": "0s"}),
                       lambda reply: reply.status == 200)
    assert reply.json["time"] == at(HOUR)


def test_a_stop_ends_an_advance(server, listen, background):
    receiver = listen(HOLD)
    server.api.submit(in_="1h", http=receiver.url, timeout="1d")
    reply = background(server.api.request, "POST", "/v1/clock", {"advance": "2h"})
    receiver.await_held(1)
    server.signal()
    reply.result().expect(503)
    server.await_exit()


@pytest.mark.parametrize("body", [
    {}, {"to": at(-SECOND)}, {"advance": "1h", "to": at(HOUR)}, {"advance": 5}, {"by": "1h"}])
def test_a_bad_move_is_refused(api, body):
    api.refused(422, "POST", "/v1/clock", body)
    assert api.get("/v1/status")["time"] == START


def test_real_time_cannot_be_moved(shared_api):
    refusal = shared_api.refused(409, "POST", "/v1/clock", {"advance": "1h"})
    assert "--test-clock" in refusal.json["detail"]


@pytest.mark.parametrize("first, then", [(START, None), (None, START)])
def test_a_store_is_for_one_kind_of_time(new_server, first, then):
    server = new_server(test_clock=first).start()
    server.stop()
    server.flags["test_clock"] = then
    assert "--test-clock" in server.failed_start()


def test_a_bad_start_time_is_named(new_server):
    assert "--test-clock" in new_server(test_clock="tomorrow").failed_start()


def test_a_start_at_an_earlier_time_repeats_no_run(server, receiver):
    server.api.submit(id="a", every="1h", http=receiver.url)
    advance(server.api, "3h")
    server.restart(test_clock=START)
    advance(server.api, "4h")
    assert history(server.api, "a") == [(n * HOUR, "succeeded") for n in (1, 2, 3, 4)]
    assert len(receiver.requests) == 4


def assert_each_day_and_hour(new_server, receiver, zone, first_day, day_count):
    midnight, end = (datetime.fromisoformat(f"{first_day + timedelta(days)} 00:00")
                     .replace(tzinfo=ZoneInfo(zone)).isoformat() for days in (0, day_count))
    api = new_server(test_clock=midnight, keep="1000d").start().api
    api.submit(id="daily", cron="30 2 * * *", timezone=zone, http=receiver.url)
    api.submit(id="hourly", every="1h", timezone=zone, http=receiver.url)
    # A week at a time, since a slow machine needs longer for a year than a request may take.
    for week in range(ms(midnight), ms(end), 7 * DAY):
        advance_to(api, iso(week))
    advance_to(api, end)
    daily, hourly = api.runs("daily"), api.runs("hourly")
    assert {run["state"] for run in daily + hourly} == {"succeeded"}
    assert [local(run["started_at"], zone).date() for run in daily] == [
        first_day + timedelta(days) for days in range(day_count)]
    assert sum(f"{local(run['started_at'], zone):%H:%M}" != "02:30" for run in daily) <= 1
    assert starts(hourly) == list(range(ms(midnight) + HOUR, ms(end) + 1, HOUR))


@pytest.mark.parametrize("zone", CLOCK_CHANGES)
def test_clock_changes_neither_drop_nor_repeat_a_run(new_server, receiver, zone):
    around_changes = [(date.fromisoformat(day) - timedelta(1), 3) for day in CLOCK_CHANGES[zone]]
    for first_day, day_count in size(around_changes, [(date(2027, 1, 1), 365)]):
        assert_each_day_and_hour(new_server, receiver, zone, first_day, day_count)


@pytest.mark.parametrize("every, days", [("1d", 1), ("1w", 7)])
def test_whole_days_keep_their_local_time_only_with_a_zone(api, receiver, every, days):
    first = "2027-03-27T09:00:00+01:00"
    advance_to(api, iso(ms(first) - HOUR))
    api.submit(id="local", every=every, at=first, timezone="Europe/Berlin", http=receiver.url)
    api.submit(id="exact", every=every, at=first, http=receiver.url)
    advance(api, f"{days}d2h")
    assert starts(api.runs("local")) == [ms(first), ms(first) + days * DAY - HOUR]
    assert starts(api.runs("exact")) == [ms(first), ms(first) + days * DAY]

"""What a purge erases is gone: from the store, from its files, and from messages yet to be sent."""

import pytest

from harness import HOLD, Answer, eventually
from harness.clock import START, advance
from harness.postgres import sql
from harness.store_files import traces

pytestmark = pytest.mark.both_stores
MARKER = "m4rker-of-the-purged-j0b"
FAILING = {"command": f"cat; echo {MARKER}; exit 1", "labels": {"user": MARKER},
           "description": MARKER}


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START).start()


@pytest.fixture
def chat(api, listen):
    """An alert's receiver, which repeats what it is sent."""
    receiver = listen(lambda request: Answer(200, request.body))
    api.put("/v1/alerts/chat", {"http": receiver.url})
    return receiver


def places_with_marker(server):
    url = server.flags["store"]
    if not url:
        return list(traces(server, MARKER.encode()))
    tables = sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()").split()
    rows = {table: sql(url, f"SELECT * FROM {table}") for table in tables}
    return [table for table, text in rows.items()
            if MARKER in text or MARKER.encode().hex() in text]


def fail_once(api, job_id, **job):
    api.put_job(job_id, **{**FAILING, **job})
    advance(api, "1s")


def test_a_marker_is_nowhere_after_the_purge_and_is_never_sent_again(server, api, chat):
    api.put_job("j", manual=True, labels={"user": MARKER}, steps=[
        {"command": "cat"}, {"command": f"cat; yes {MARKER} | head -999; exit 1"}])
    api.batch({"in": "1d", "task": "x" * size} for size in range(500))
    for _ in range(3):
        api.run_now("j", input=MARKER)
    api.patch("/v1/jobs/j", {"description": MARKER})
    advance(api, "0s")
    assert len(chat.requests) == 1 and MARKER in chat.requests[0].json["output"]
    assert len(api.runs("alert~chat")) == 2 and places_with_marker(server)

    assert api.post("/v1/bulk/purge", label=f"user={MARKER}")["matched"] == 1
    eventually(lambda: places_with_marker(server), lambda places: places == [])
    advance(api, "1h")
    assert len(chat.requests) == 1 and api.runs("alert~chat") == []
    server.stop()
    if not server.flags["store"]:
        server.assert_sound()


def test_a_message_that_waits_for_its_retry_is_not_sent(api, listen):
    receiver = listen(500)
    api.put("/v1/alerts/chat", {"http": receiver.url, "retry": {"backoff": "1m"}})
    fail_once(api, "j")
    api.delete("/v1/jobs/j", purge="true")
    advance(api, "1d")
    assert len(receiver.requests) == 1


@pytest.mark.parametrize("purged, told", [
    ("d", [(None, 2)]), ("b", [("d", 1)]), ("bc", [("d", 0)]), ("dbc", []), ("abcd", [])])
def test_a_message_for_several_one_shots_still_tells_of_the_others(server, api, chat, purged, told):
    api.put("/v1/alerts/chat", {"http": chat.url, "fold": "repeats"})
    for name in "abcd":
        fail_once(api, name, **({} if name in purged else
                                {"command": "false", "labels": None, "description": None}))
    server.restart(test_clock=advance(api, "0s"))
    for name in purged:
        api.delete(f"/v1/jobs/{name}", purge="true")
    advance(api, "1h")
    later = chat.requests[1:]
    assert [(request.json["job"], request.json["folded"]) for request in later] == told
    assert not any(MARKER.encode() in request.body for request in later)


@pytest.mark.parametrize("state", ["retrying", "running"])
def test_a_message_that_has_been_tried_still_tells_of_the_others(server, api, listen, state):
    def echo(request):
        return Answer(500, request.body)

    receiver = listen(200, echo, HOLD)
    api.put("/v1/alerts/chat", {"http": receiver.url, "timeout": "1h", "fold": "repeats",
                                "retry": {"backoff": "1h", "max_backoff": "1h"}})
    for name in "abc":
        fail_once(api, name, command="false", labels=None, description=None)
    fail_once(api, "d")
    advance(api, "10m")
    assert MARKER.encode() in receiver.requests[1].body
    if state == "running":
        server.restart(test_clock="2027-01-04T03:00:00Z")
        receiver.await_held(1)
    api.delete("/v1/jobs/d", purge="true")
    receiver.script(200)
    if state == "running":
        receiver.release(echo(receiver.requests[2]))
    advance(api, "3h")
    assert (receiver.requests[-1].json["job"], receiver.requests[-1].json["folded"]) == (None, 2)
    eventually(lambda: places_with_marker(server), lambda places: places == [])


@pytest.mark.parametrize("attempts", [0, 1])
def test_a_digest_forgets_a_purged_job_and_tells_of_the_others(server, api, listen, attempts):
    receiver = listen(*[200] * 5, lambda request: Answer(500, request.body))
    api.put("/v1/alerts/chat", {"http": receiver.url, "retry": {"backoff": "1h"}})
    for name in "a", "b", "c", "d", "e", MARKER, "g":
        fail_once(api, name, **({} if name == MARKER else
                                {"command": "false", "labels": None, "description": None}))
    advance(api, f"{attempts}m")
    assert len(receiver.requests) == 5 + attempts
    api.post("/v1/bulk/purge", prefix=MARKER[:-1])
    receiver.script(200)
    advance(api, "2h")
    assert (receiver.requests[-1].json["count"], receiver.requests[-1].json["jobs"]) == (1, ["g"])
    eventually(lambda: places_with_marker(server), lambda places: places == [])


def test_the_body_of_a_ping_goes_with_its_job(server, api, chat):
    ping = api.put_job("j", every="1h", heartbeat={"within": "1m"})["ping"]
    api.request("POST", f"/{ping}/fail", MARKER).expect(200)
    advance(api, "0s")
    assert chat.requests[0].json["output"] == MARKER
    api.delete("/v1/jobs/j", purge="true")
    eventually(lambda: places_with_marker(server), lambda places: places == [])


def test_neither_an_idempotency_key_nor_a_key_under_a_rate_stays(server, api, receiver):
    api.make_pool("slow", "immediate", per_key={"rate": "1/h"})
    request = ("POST", "/v1/jobs", {"id": "j", "http": receiver.url, "pool": "slow", "key": MARKER})
    api.request(*request, headers={"Idempotency-Key": MARKER}).expect(201)
    advance(api, "0s")
    api.delete("/v1/jobs/j", purge="true")
    eventually(lambda: places_with_marker(server), lambda places: places == [])
    api.request(*request, headers={"Idempotency-Key": MARKER}).expect(409)


def test_clean_up_waits_for_a_message_and_then_takes_it_along(api, listen):
    receiver = listen(500, 200)
    api.put("/v1/alerts/chat", {"http": receiver.url, "retry": {"backoff": "1h"}})
    fail_once(api, "j", keep="1s")
    api.put_job("sentinel", command="true", keep="1s")
    advance(api, "1m")
    eventually(lambda: api.job_ids() == ["j"])
    advance(api, "2h")
    assert len(receiver.requests) == 2
    eventually(lambda: api.job_ids() == [] and api.runs("alert~chat") == [])

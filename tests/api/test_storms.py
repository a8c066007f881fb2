"""Many jobs that fail together: digests, or with "fold":false a message for each."""

from collections import Counter

import pytest

from harness import MINUTE, eventually, size
from harness.clock import START, advance, at

pytestmark = pytest.mark.both_stores

JOBS = size(600, 30_000)


@pytest.fixture
def server(new_server):
    return new_server(test_clock=START).start()


def failing_jobs(app, **schedule):
    return [{"id": f"job-{i}", "http": f"{app.url}/{i}", "key": f"key-{i}",
             **(schedule or {"at": at(MINUTE + i % 3 * 2 * MINUTE)})} for i in range(JOBS)]


def count_jobs(messages):
    return sum(message["count"] if message["event"] == "digest" else 1 for message in messages)


def test_a_storm_makes_few_messages_whose_counts_add_up(server, api, receiver, listen):
    api.put("/v1/alerts/ops", {"http": receiver.url})
    api.batch(failing_jobs(listen(400)))
    advance(api, "1m30s")
    server.crash_and_restart(test_clock=at(90_000))
    advance(api, "9m30s")
    messages = [request.json for request in receiver.requests]
    assert len(messages) < 20 and count_jobs(messages) == JOBS
    digests = [message for message in messages if message["event"] == "digest"]
    assert sum(digest["events"]["failed"] for digest in digests) == JOBS - 5
    assert len(digests[0]["jobs"]) == 10
    assert f"{digests[0]['jobs'][0]} (failed: " in digests[0]["text"]
    assert "400" in digests[0]["text"]


def test_a_dead_receiver_and_its_return_are_told_in_few_messages(api, receiver, listen):
    api.put("/v1/alerts/ops", {"http": receiver.url})
    app = listen(500)
    api.batch({**job, "retry": {"backoff": "10m"}} for job in failing_jobs(app, at=at(MINUTE)))
    advance(api, "10m")
    app.script(200)
    # The clock stops at each retry's own instant, which in one request would take too long.
    for _ in range(18):
        advance(api, "10s")
    advance(api, "17m")
    events = Counter()
    for message in (request.json for request in receiver.requests):
        events.update(message.get("events") or [message["event"]])
    assert events == {"failing": JOBS, "recovered": JOBS} and len(receiver.requests) < 20


def test_after_a_storm_an_event_is_told_at_once_again(api, receiver):
    api.put("/v1/alerts/ops", {"http": receiver.url})
    api.batch([{"command": "false"}] * 8)
    advance(api, "10m")
    api.submit(id="alone", command="false")
    advance(api, "0s")
    assert [request.json["event"] for request in receiver.requests] == [
        *["failed"] * 5, "digest", "failed"]


def test_without_folding_each_failure_has_a_message_also_across_a_kill(new_server, listen):
    server, receiver = new_server().start(), listen()
    server.api.put("/v1/alerts/ops", {"on": ["failed"], "fold": False, "http": receiver.url})
    server.api.post("/v1/pools/http/pause")
    server.api.batch(failing_jobs(listen(400), **{"in": "0s"}))
    server.api.post("/v1/pools/http/resume")
    eventually(lambda: len(receiver.requests) > JOBS // 10)
    server.crash_and_restart()
    server.api.await_stats("http", failed=JOBS)
    server.api.await_stats("alerts", queued=0, running=0, retrying=0)
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == JOBS
    assert len({request.json["job"] for request in receiver.requests}) == JOBS


def test_a_digest_names_a_job_with_its_latest_event(api, receiver, listen):
    api.put("/v1/alerts/ops", {"http": receiver.url})
    api.batch([{"command": "false"}] * 5)
    advance(api, "0s")
    api.put_job("j", every="10s", times=2, http=listen(400, 200).url)
    advance(api, "2m")
    assert receiver.requests[-1].json["text"].endswith("(1 failed, 1 recovered): j (recovered)")

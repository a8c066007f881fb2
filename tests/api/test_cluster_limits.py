"""Three nodes share the work, and every limit holds for all of them together."""

import itertools

import pytest

from harness import HOLD, Answer, assert_whole_grid, ms, size, starts
from harness.cluster import attempts_by_node

pytestmark = pytest.mark.postgres

# A start that came late lets the next ones make up this much.
CATCH_UP_MS = 11


@pytest.fixture
def apis(cluster):
    return [cluster.add(name).api for name in "abc"]


def submit_in_turn(apis, count, **job):
    return [api.submit(**job)["id"] for api in itertools.islice(itertools.cycle(apis), count)]


def assert_pace(start_times, gap_ms):
    for (i, earlier), (k, later) in itertools.combinations(enumerate(start_times), 2):
        assert later - earlier >= (k - i) * gap_ms - CATCH_UP_MS


def test_each_job_is_delivered_once_and_each_node_takes_a_share(cluster, apis, receiver):
    count = size(3000, 100_000)
    ids = apis[0].batch([{"http": receiver.url}] * count)["ids"]
    for part in range(0, count, 5000):  # Each has its own patience.
        receiver.await_requests(part)
    apis[1].await_stats("http", succeeded=count)
    assert sorted(receiver.jobs) == sorted(ids)
    shares = attempts_by_node(cluster.store)
    print("attempts by node:", shares)
    assert sum(shares.values()) == count
    # A few thousand are over too soon for the shares to even out.
    assert min(shares.get(name, 0) for name in "abc") >= size(1, count // 10)


def test_a_pools_size_is_for_each_node(apis, listen):
    receiver = listen(HOLD)
    apis[0].make_pool("two", "fixed", size=2)
    apis[1].batch([{"http": receiver.url, "pool": "two"}] * 8)
    receiver.await_held(6)
    assert [node["running"] for node in apis[2].get("/v1/status")["nodes"]] == [2, 2, 2]
    stats = apis[2].stats("two")
    assert (stats["workers"], stats["running"], stats["queued"]) == (2, 6, 2)
    receiver.open()
    apis[0].await_stats("two", succeeded=8)


@pytest.mark.parametrize("overlap", ["skip", "queue_all"])
def test_a_series_never_overlaps_itself(apis, listen, overlap):
    receiver = listen(Answer(delay=0.05))
    job = apis[0].submit(every="20ms", times=15, overlap=overlap, http=receiver.url)
    apis[1].await_job(job["id"], "succeeded")
    assert (receiver.peak, len(receiver.requests)) == (1, 15)
    assert_whole_grid(apis[2].runs(job["id"]), ms(job["next_run_at"]), 20)


def test_a_single_pool_keeps_its_order_through_retries(apis, listen):
    receiver = listen(500, Answer(delay=0.005), 500, Answer(delay=0.005))
    ids = submit_in_turn(apis, 30, http=receiver.url, pool="single", retry={"backoff": "50ms"})
    apis[0].await_stats("single", succeeded=30)
    assert receiver.jobs == [ids[0], ids[0], ids[1], *ids[1:]]
    assert receiver.peak == 1


def test_a_rate_is_for_all_nodes(apis, receiver):
    apis[0].make_pool("slow", "fixed", size=1, rate="20/s")
    submit_in_turn(apis, 30, http=receiver.url, pool="slow")
    apis[1].await_stats("slow", succeeded=30)
    assert_pace(starts(apis[2].runs()), 50)


def test_limits_by_key_are_for_all_nodes(apis, listen):
    crowded, paced = listen(HOLD), listen()
    apis[0].make_pool("keyed", "immediate", per_key={"concurrency": 2})
    apis[1].put("/v1/pools/keyed/keys/paced", {"rate": "20/s"})
    submit_in_turn(apis, 12, http=crowded.url, pool="keyed")
    submit_in_turn(apis, 12, http=paced.url, pool="keyed", key="paced")
    apis[2].await_stats("keyed", succeeded=12, running=2)
    assert_pace(starts(apis[0].runs(key="paced")), 50)
    crowded.await_held(2)
    crowded.open()
    apis[2].await_stats("keyed", succeeded=24)
    assert crowded.peak == 2


def test_a_retry_after_holds_its_key_on_every_node(apis, listen):
    receiver = listen(Answer(429, headers={"Retry-After": "3600"}))
    once = {"http": receiver.url, "retry": {"attempts": 1}, "on_interrupt": "fail"}
    assert apis[0].run_once(**once)["state"] == "failed"
    submit_in_turn(apis, 3, **once)
    for api in apis:
        api.fence()
    assert len(receiver.requests) == 1

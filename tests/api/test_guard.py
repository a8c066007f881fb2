"""The address guard, against loopback receivers. Its default ranges are in the unit tests."""

import pytest

from harness import ending, outcomes

LOOPBACK = "127.0.0.0/8,::1"
SPELLINGS = ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433", "0x7f.1"]


def denial(api, **job):
    run = api.run_once(**job)
    assert ending(run) == ("failed", "denied") and outcomes(run) == ["denied"]
    return run["attempts"][0]["error"]


def test_deny_net_holds_however_the_host_is_written(new_server, receiver):
    api = new_server(deny_net=LOOPBACK).start().api
    for host in SPELLINGS:
        assert "--deny-net" in denial(api, http=f"http://{host}:{receiver.port}")
    assert receiver.requests == []


def test_a_longer_allow_net_opens_one_address_of_a_name(new_server, receiver):
    api = new_server(allow_net="127.0.0.1", env={"DUEWHEEL_DENY_NET": LOOPBACK}).start().api
    assert api.run_once(http=f"http://localhost:{receiver.port}")["state"] == "succeeded"


def test_public_only_holds_for_its_pool_whatever_is_allowed(new_server, receiver):
    api = new_server(allow_net="127.0.0.1").start().api
    assert api.make_pool("tenants", "immediate", public_only=True)["public_only"] is True
    api.server.restart()
    for host in SPELLINGS:
        assert "public_only" in denial(api, http=f"http://{host}:{receiver.port}", pool="tenants")
    assert receiver.jobs == []
    assert api.run_once(http=receiver.url)["state"] == "succeeded"


@pytest.mark.parametrize("pool", ["http", "single"])
def test_a_connection_from_before_public_only_is_not_used(shared_api, receiver, pool):
    for _ in range(2):
        shared_api.run_once(http=receiver.url, pool=pool)
    first, second = receiver.requests
    assert first.connection is second.connection
    shared_api.patch(f"/v1/pools/{pool}", {"public_only": True})
    assert "public_only" in denial(shared_api, http=receiver.url, pool=pool)
    assert len(receiver.requests) == 2


def test_a_proxy_is_no_way_round_public_only(new_server, listen, receiver):
    proxy = listen()
    api = new_server(proxy=proxy.url).start().api
    api.make_pool("tenants", "immediate", public_only=True)
    for host in SPELLINGS:
        assert "public_only" in denial(api, http=f"http://{host}:{receiver.port}", pool="tenants")
    assert proxy.requests == receiver.requests == []


def test_deny_net_behind_a_proxy_stops_the_start(new_server, receiver):
    assert "cannot hold" in new_server(proxy=receiver.url, deny_net=LOOPBACK).failed_start()

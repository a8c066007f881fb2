"""If-Match and If-None-Match on what has no version: pools, keys, alerts, calendars and sets."""

import pytest

THINGS = {
    "/v1/pools/a": lambda n: {"kind": "external", "max": n},
    "/v1/pools/http/keys/a": lambda n: {"concurrency": n},
    "/v1/alerts/a": lambda n: {"http": f"http://127.0.0.1:1/{n}"},
    "/v1/calendars/a": lambda n: {"all": True, "except": [f"2099-01-0{n}"]},
}


@pytest.mark.parametrize("path", THINGS)
def test_a_write_does_not_overwrite_a_change_that_it_has_not_seen(api, path):
    def condition():
        return {"If-Match": api.request("GET", path).headers["ETag"]}

    body = THINGS[path]
    api.put(path, body(1))
    seen = condition()
    for _ in range(2):  # As after a lost reply.
        api.put(path, body(2), headers=seen)
    api.refused(412, "PUT", path, body(3), headers=seen)
    api.refused(412, "PUT", path, body(3), headers={"If-None-Match": "*"})
    api.put(path, body(3), headers=condition())


def test_a_set_is_applied_only_as_its_dry_run_showed(api):
    def jobs(*ids):
        return {"jobs": [{"id": name, "manual": True, "task": 1} for name in ids]}

    def tried():
        reply = api.request("PUT", "/v1/sets/s", jobs("mine"), dry_run="true")
        return {"If-Match": reply.headers["ETag"]}

    seen = tried()
    api.put("/v1/sets/s", jobs("theirs"))
    api.refused(412, "PUT", "/v1/sets/s", jobs("mine"), headers=seen)
    assert api.job("theirs")["state"] == "active"
    seen = tried()
    assert api.put("/v1/sets/s", jobs("mine"), headers=seen)["removed"] == ["theirs"]
    assert api.put("/v1/sets/s", jobs("mine"), headers=seen)["unchanged"] == ["mine"]

"""Making, expiring and revoking tokens."""

import json
from http.client import IncompleteRead

import pytest

from harness import DAY, WAIT, Events, eventually, iso, ms

START = "2027-01-01T00:00:00Z"


def test_a_token_is_shown_once_and_outlives_a_crash(server):
    api = server.api
    reply = api.request("POST", "/v1/tokens", {
        "name": "ci", "role": "Write", "pools": ["http", "tasks", "http"], "expires": "30d"})
    made = reply.expect(201).json
    token = made.pop("token")
    assert reply.headers["Cache-Control"] == "no-store"
    assert (made["name"], made["role"], made["pools"]) == ("ci", "write", ["http", "tasks"])
    assert ms(made["expires_at"]) - ms(made["created_at"]) == 30 * DAY

    server.crash_and_restart()

    assert api.items("/v1/tokens") == [made]
    assert api.using(token).get("/v1/status")["token"] == made
    assert api.get("/v1/status")["token"]["name"] == "admin"
    api.get("/v1/jobs", headers={"Authorization": "Bearer a-proxy's", "X-Api-Key": token})
    assert api.delete("/v1/tokens/ci") == made
    api.using(token).refused(401, "GET", "/v1/jobs")
    server.crash_and_restart()
    api.using(token).refused(401, "GET", "/v1/jobs")


def test_a_name_is_taken_until_it_is_revoked_and_then_makes_another_token(api):
    first = api.with_token("read", name="same")
    api.refused(409, "POST", "/v1/tokens", {"name": "same", "role": "admin"})
    api.delete("/v1/tokens/same")
    api.refused(404, "DELETE", "/v1/tokens/same")
    api.with_token("read", name="same").get("/v1/jobs")
    first.refused(401, "GET", "/v1/jobs")


@pytest.mark.parametrize("fault, pointer, hint", [
    ({"name": None}, "/name", "required"), ({"name": "a b"}, "/name", "A-Z"),
    ({"name": "Admin"}, "/name", "own token"), ({"role": None}, "/role", "required"),
    ({"role": "wirte"}, "/role", "write"), ({"pools": []}, "/pools", "leave it out"),
    ({"pools": "http"}, "/pools", ""), ({"pools": ["http", 3]}, "/pools/1", ""),
    ({"pools": ["task"]}, "/pools", "tasks"), ({"expires": "0s"}, "/expires", "90d"),
    ({"expires": "30"}, "/expires", "unit"), ({"expires": 30}, "/expires", ""),
    ({"expires": "2020-01-01T00:00:00Z"}, "/expires", "after"),
    ({"expires": "51000w"}, "/expires", "3000"), ({"expire": "1d"}, "/expire", "expires"),
    ({"token": "mine"}, "/token", ""), ({"hash": "0" * 64}, "/hash", ""),
])
def test_a_faulty_request_makes_none(shared_api, fault, pointer, hint):
    reply = shared_api.refused(422, "POST", "/v1/tokens", {"name": "a", "role": "read", **fault})
    assert reply.pointers == [pointer] and hint in reply.text
    assert shared_api.items("/v1/tokens") == []


def test_the_list_pages_by_name(api):
    for name in "cab":
        api.with_token("read", name=name)
    pages = [[token["name"] for token in page] for page in api.pages("/v1/tokens", limit=2)]
    assert pages == [["a", "b"], ["c"]]


@pytest.mark.parametrize("expires", ["1d", iso(ms(START) + DAY), (ms(START) + DAY) // 1000])
def test_it_works_until_it_expires(new_server, expires):
    api = new_server(test_clock=START).start().api
    reader = api.with_token("read", expires=expires)
    api.post("/v1/clock", {"to": iso(ms(START) + DAY - 1)})
    reader.get("/v1/jobs")
    api.post("/v1/clock", {"advance": "1ms"})
    assert reader.refused(401, "GET", "/v1/jobs").json["code"] == "token_expired"
    assert len(api.items("/v1/tokens")) == 1


def test_an_admin_may_revoke_itself(api):
    admin = api.with_token("admin", name="me")
    admin.delete("/v1/tokens/me")
    admin.refused(401, "GET", "/v1/tokens")


@pytest.mark.parametrize("ending", ["revoked", "expired"])
def test_its_streams_and_waits_end_with_it(new_server, background, ending):
    api = new_server(test_clock=START).start().api
    holder = api.with_token("admin", name="holder", expires="1h")
    api.make_pool("idle", "external")
    api.submit(id="held", manual=True, task=1)
    run = api.post("/v1/jobs/held/run")
    output = holder.open("GET", f"/v1/runs/{run['id']}/output", connection=api.connect(),
                         follow="true")
    read = background(holder.request, "GET", f"/v1/runs/{run['id']}", wait="5m")
    lease = background(holder.request, "POST", "/v1/pools/idle/lease",
                       {"worker": "w", "wait": "5m"})
    submit = background(holder.request, "POST", "/v1/jobs", {"id": "new", "task": 1}, wait="5m")
    eventually(lambda: "new" in api.job_ids())

    with Events(holder) as stream, Events(api) as others:
        if ending == "revoked":
            api.delete("/v1/tokens/holder")
        else:
            api.post("/v1/clock", {"advance": "1h"})
        api.submit(id="later", pool="idle", task=1)
        assert "later" not in json.dumps(list(stream))
        assert "later" in json.dumps(others.so_far())

    with pytest.raises(IncompleteRead):
        output.read()
    output.close()
    read.result().expect(401)
    lease.result().expect(401)
    assert submit.result().expect(201).json["id"] == "new"
    assert api.await_lease("idle")["attempt"] == 1


def test_a_request_whose_body_arrives_after_the_revocation_is_refused(api):
    writer = api.with_token("write", name="slow")
    body = json.dumps({"task": 1}).encode()
    connection = api.connect()
    connection.request("POST", "/v1/jobs", headers={
        "X-Api-Key": writer.token, "Content-Length": len(body), "Expect": "100-continue"})
    assert b" 100 " in connection.sock.recv(100)
    api.delete("/v1/tokens/slow")
    connection.send(body)
    assert connection.getresponse().status == 401
    connection.close()
    assert api.job_ids() == []


def test_idempotency_keys_are_private_to_the_token(api):
    key = {"Idempotency-Key": "shared"}
    clients = [api, api.with_token("write", name="a"), api.with_token("write", name="b")]
    firsts = [client.post("/v1/jobs", {"task": n}, headers=key, wait="1ms")["id"]
              for n, client in enumerate(clients)]
    repeats = [client.post("/v1/jobs", {"task": n}, headers=key)["id"]
               for n, client in enumerate(clients)]
    assert repeats == firsts and len(set(firsts)) == 3
    api.delete("/v1/tokens/a")
    successor = api.with_token("write", name="a")
    assert successor.post("/v1/jobs", {"task": 1}, headers=key)["id"] not in firsts


def test_a_worker_token_serves_a_task(api):
    worker = api.with_token("worker")
    api.submit(id="job", task={"n": 1})
    worker.settle(worker.await_lease(), "complete", output="done")
    assert api.get("/v1/jobs/job/runs/last", wait=WAIT)["state"] == "succeeded"

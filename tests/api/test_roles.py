"""Who may call which route: a walk of the route table."""

import pytest

from harness import Events
from harness.contents import contents
from harness.routes import ROUTES

ROLES = ["read", "worker", "write", "admin", "metrics", "agent"]
ALLOWED = {"read": {"read", "write", "admin"}, "worker": {"worker", "admin"},
           "write": {"write", "admin"}, "admin": {"admin"}, "owner": {"admin"},
           "metrics": {"metrics", "read", "write", "admin"}, "agent": {"agent"}}


@pytest.fixture(scope="module")
def callers(shared_api):
    """By role, and by whether it is confined to a pool."""
    return {(role, confined): shared_api.with_token(role, pools=["tasks"] if confined else None)
            for role in ROLES for confined in (False, True) if confined or role != "agent"}


def test_the_walk_meets_every_route_that_the_program_has(description):
    served = {f"{method.upper()} {path}"
              for path, methods in description.document["paths"].items() for method in methods}
    assert set(map(str, ROUTES)) == served, "update SAMPLES in harness/routes.py"


def test_every_route_but_the_public_ones_needs_a_valid_token(api):
    revoked = api.with_token("admin", name="revoked")
    api.delete("/v1/tokens/revoked")
    before = contents(api.server)
    for route in ROUTES:
        status = {"public": 200, "key": 404}.get(route.sample.role, 401)
        route.call(api, {"Authorization": None}).expect(status)
        route.call(api.using("dw_" + "0" * 48)).expect(status)
        route.call(revoked).expect(status)
    assert contents(api.server) == before


@pytest.mark.parametrize("route", [route for route in ROUTES if route.sample.role in ALLOWED],
                         ids=str)
def test_a_route_takes_its_roles_and_no_others(shared_api, callers, route):
    def is_allowed(role, confined):
        return role in ALLOWED[route.sample.role] and not (
            confined and route.sample.role == "owner")

    before = contents(shared_api.server)
    for who, caller in callers.items():
        if not is_allowed(*who):
            route.call(caller, pools="tasks").expect(403)
            if route.method == "GET":
                assert caller.request("HEAD", route.path(pools="tasks")).status == 403
    assert contents(shared_api.server) == before

    for who, caller in callers.items():
        if is_allowed(*who):
            status = route.call(caller, pools="tasks").status
            assert status < 500 and status not in (401, 403), who


def test_a_dry_run_needs_only_read_even_for_commands(api):
    api.put("/v1/sets/x", {"jobs": [
        {"id": "old", "cron": "@yearly", "command": "true", "labels": {"team": "a"}}]})
    reader, worker = api.with_token("read"), api.with_token("worker")
    routes = [route for route in ROUTES if "dry_run" in route.params]
    before = contents(api.server)
    for route in routes:
        request, query = (route.method, route.path(), route.sample.body), route.sample.query
        shown = reader.request(*request, **query, dry_run="true").expect(200).json
        assert ("denial" in shown) == ("/bulk/" in route.path())
        shown.pop("denial", None)
        assert shown == api.request(*request, **query, dry_run="true").json
        reader.refused(403, *request, **query, dry_run="false")
        reader.refused(422, *request, **query, dry_run=["true", "false"])
        worker.refused(403, *request, **query, dry_run="true")
    assert routes and contents(api.server) == before


def test_the_role_is_checked_before_the_body_is_read(callers):
    callers["read", False].refused(403, "POST", "/v1/batch", headers={"Content-Length": "500"})


def test_an_alerts_action_is_for_admins_also_as_a_job(api, receiver):
    api.put("/v1/alerts/chat", {"on": ["failed"], "http": f"{receiver.url}/its-own-key"})
    for caller in api.with_token("write"), api.with_token("admin", pools=["alerts"]):
        assert "its-own-key" not in caller.refused(403, "GET", "/v1/jobs/alert~chat").text


@pytest.mark.sqlite_only
def test_no_token_is_in_the_store_a_log_or_a_reply(new_server):
    own = "the-servers-own-token"
    server = new_server(env={"DUEWHEEL_TOKEN": own}, log_level="debug").start()
    api = server.api.using(own)
    callers = [api] + [api.with_token(role, pools=["tasks"] if role == "agent" else None)
                       for role in ROLES]
    tokens = [caller.token for caller in callers]
    seen = []
    with Events(api) as events:
        for caller in callers:
            for route in ROUTES:
                reply = route.call(caller, {"Idempotency-Key": str(route)})
                if str(route) == "POST /v1/tokens" and reply.status == 201:
                    tokens.append(reply.json["token"])
                else:
                    seen.append(reply.body + bytes(reply.headers))
            seen.append(caller.using(caller.token + "x").request("GET", "/v1/jobs").body)
            seen.append(api.request("DELETE", f"/v1/tokens/{caller.token}").body)
        seen.append(api.output(api.run_once(command="env")).encode())
        seen.append(repr(events.so_far()).encode())
    seen.append(api.request("GET", "/v1/backup").body)
    files = [path for path in server.home.rglob("*") if path.is_file()]
    server.kill()
    everything = b"".join(seen + [path.read_bytes() for path in files])

    assert len(tokens) == len(ROLES) + 2 and server.store in files and b"token.create" in everything
    for token in tokens:
        assert token.removeprefix("dw_").encode() not in everything
    assert not any(bytes.fromhex(token[3:]) in everything for token in tokens[1:])

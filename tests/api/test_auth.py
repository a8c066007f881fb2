"""The admin token, and the flag that allows commands."""

import pytest

NO_TOKEN = {"Authorization": None}


@pytest.mark.parametrize("method, path", [
    ("GET", "/v1/jobs"), ("POST", "/v1/jobs"), ("PUT", "/v1/jobs/a"), ("DELETE", "/v1/jobs/a"),
    ("POST", "/v1/batch"), ("GET", "/v1/runs"), ("GET", "/v1/jobs/a/runs/last/output"),
    ("GET", "/v1/pools"), ("POST", "/v1/pools/tasks/lease"), ("POST", "/v1/bulk/purge?all=true"),
    ("GET", "/v1/status"),
])
def test_the_api_needs_a_token(shared_api, method, path):
    reply = shared_api.refused(401, method, path, headers=NO_TOKEN)
    assert reply.headers["WWW-Authenticate"].startswith("Bearer")


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/"])
def test_probes_and_the_page_need_none(shared_api, path):
    shared_api.request("GET", path, headers=NO_TOKEN).expect(200)


@pytest.mark.parametrize("name, value", [
    ("Authorization", "Bearer {}"), ("authorization", "bearer  {}"), ("X-Api-Key", "{}"),
])
def test_either_header_carries_it(shared_api, name, value):
    headers = {**NO_TOKEN, name: value.format(shared_api.server.token)}
    shared_api.request("GET", "/v1/jobs", headers=headers).expect(200)


@pytest.mark.parametrize("name, value", [
    ("Authorization", "Bearer"), ("Authorization", "Bearer {token}x"),
    ("Authorization", "Bearer {token:.20}"), ("Authorization", "Basic {token}"),
    ("X-Api-Key", ""), ("Cookie", "token={token}"),
])
def test_nothing_else_will_do(shared_api, name, value):
    headers = {**NO_TOKEN, name: value.format(token=shared_api.server.token)}
    shared_api.refused(401, "POST", "/v1/jobs", {"id": "intruder", "task": {}}, headers=headers)
    shared_api.refused(404, "GET", "/v1/jobs/intruder")


def test_the_token_is_checked_before_the_body_is_read(shared_api):
    shared_api.refused(401, "POST", "/v1/jobs", headers={**NO_TOKEN, "Content-Length": "500"})


def test_there_are_no_cookies_and_no_cors(shared_api):
    reply = shared_api.request("GET", "/v1/jobs", headers={"Origin": "http://elsewhere.test"})
    assert "Set-Cookie" not in reply.headers
    assert "Access-Control-Allow-Origin" not in reply.headers


def test_commands_are_refused_by_every_route_without_the_flag(new_server):
    api = new_server(allow_commands=None).start().api
    job = api.submit(id="harmless", in_="1h", task={})
    for method, path, body in [
        ("POST", "/v1/jobs", {"command": "true"}),
        ("POST", "/v1/jobs", {"steps": [{"task": {}}, {"command": "true"}]}),
        ("PUT", "/v1/jobs/harmless", {"command": "true"}),
        ("PATCH", "/v1/jobs/harmless", {"task": None, "command": "true"}),
        ("POST", "/v1/batch", [{"task": {}}, {"command": "true"}]),
    ]:
        assert "--allow-commands" in api.refused(403, method, path, body).text
    assert api.items("/v1/jobs") == [job]


def test_stored_commands_do_not_start_without_the_flag(server, gate):
    api = server.api
    api.submit(id="stored", command=gate.note(), paused=True)
    server.restart(allow_commands=None)
    api.request("POST", "/v1/jobs/stored/resume")
    api.fence()
    assert gate.pids() == []
    assert api.job("stored")["state"] != "succeeded"

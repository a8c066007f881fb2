"""What a webhook sends, and what is made of the reply."""

import ssl
import subprocess

import pytest

from harness import ENDLESS, HOLD, RESET, SECOND, WAIT, Answer, ending, ms, now_ms

ONCE = {"attempts": 1}


@pytest.fixture
def self_signed(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
                    "/CN=127.0.0.1", "-keyout", key, "-out", certificate],
                   check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def test_a_bare_url_is_a_get_that_says_who_sends_it(shared_api, receiver):
    run = shared_api.run_once(http=f"{receiver.url}/hooks/a%20b?x=1&y=$HOME")
    (request,) = receiver.requests
    assert (request.method, request.path, request.body) == ("GET", "/hooks/a%20b?x=1&y=$HOME", b"")
    assert request.headers.items() >= {
        "webhook-id": run["id"], "duewheel-job": run["job"], "duewheel-due": run["due_at"],
        "duewheel-attempt": "1"}.items()
    sent_ms = int(request.headers["webhook-timestamp"]) * SECOND
    assert ms(run["due_at"]) - SECOND < sent_ms <= now_ms()
    assert "authorization" not in request.headers


def test_text_beyond_ascii_in_a_url_is_escaped(shared_api, receiver):
    shared_api.run_once(http=f"{receiver.url}/é?city=Köln&sum=%E2%82%AC")
    assert receiver.requests[0].path.lower() == "/%c3%a9?city=k%c3%b6ln&sum=%e2%82%ac"


@pytest.mark.parametrize("body", ["a=1&b={{job}}\r\n\té🙂 ", "", "x" * 1_000_000],
                         ids=["text", "empty", "large"])
def test_a_body_is_posted_byte_for_byte(shared_api, receiver, body):
    shared_api.run_once(http={"url": receiver.url, "body": body})
    (request,) = receiver.requests
    assert (request.method, request.body) == ("POST", body.encode())
    assert "expect" not in request.headers


def test_json_arrives_as_written_less_white_space(server, receiver):
    written = '{ "z": 19.99, "big": 12345678901234567890,\r\n "a": [null, 1e2, "x  \\u00e9"] }'
    compact = '{"z":19.99,"big":12345678901234567890,"a":[null,1e2,"x  \\u00e9"]}'
    api = server.api
    api.put("/v1/jobs/a", '{"in":"1h","http":{"url":"%s","json":%s}}' % (receiver.url, written))
    api.patch("/v1/jobs/a", {"description": "an edit must not touch it"})
    server.restart()
    api.run_now("a")
    (request,) = receiver.requests
    assert (request.method, request.body.decode()) == ("POST", compact)
    assert request.headers["content-type"] == "application/json"
    assert compact in api.request("GET", "/v1/jobs/a").text


@pytest.mark.parametrize("method, body", [
    ("PUT", "x"), ("PATCH", "x"), ("DELETE", None), ("POST", None), ("GET", "x"), ("PURGE", None),
])
def test_methods(shared_api, receiver, method, body):
    run = shared_api.run_once(http={"url": receiver.url, "method": method, "body": body})
    (request,) = receiver.requests
    assert (request.method, request.body.decode()) == (method, body or "")
    assert run["state"] == "succeeded"


def test_head_does_not_wait_for_a_body(shared_api, listen):
    receiver = listen(Answer(headers={"Content-Length": 100}))
    run = shared_api.run_once(http={"url": receiver.url, "method": "HEAD"}, retry=ONCE)
    assert run["state"] == "succeeded"


def test_the_users_headers_are_sent(shared_api, receiver):
    headers = {"authorization": "Bearer theirs", "content-type": "text/csv", "x-empty": "",
               "user-agent": "mine"}
    shared_api.run_once(http={"url": receiver.url, "headers": headers, "json": 1})
    assert receiver.requests[0].headers.items() >= headers.items()


@pytest.mark.parametrize("change, pointer", [
    ({"url": None}, "/http"),
    ({"url": "ftp://{address}/"}, "/http/url"),
    ({"url": "file://{folder}"}, "/http/url"),
    ({"url": "{address}/no-scheme"}, "/http/url"),
    ({"url": "http://{address}/a\r\nb"}, "/http/url"),
    ({"method": "GET /other"}, "/http/method"),
    ({"headers": {"Bad Name": "x"}}, "/http/headers"),
    ({"headers": {"X-Note": "a\r\nX-Other: b"}}, "/http/headers"),
    ({"headers": {"X-Count": 5}}, "/http/headers"),
    ({"body": "x", "json": {}}, "/http"),
    ({"body": {"a": 1}}, "/http/body"),
    ({"heders": {}}, "/http/heders"),
], ids=str)
def test_a_faulty_request_is_refused(shared_api, closed_address, tmp_path, change, pointer):
    action = {"url": "http://{address}/", **change}
    action["url"] = action["url"] and action["url"].format(address=closed_address, folder=tmp_path)
    reply = shared_api.refused(422, "POST", "/v1/jobs", {"in": "1h", "http": action})
    assert reply.pointers[0].startswith(pointer)


@pytest.mark.parametrize("status, state, attempts", [
    *((status, "succeeded", 1) for status in (200, 202, 204, 299)),
    *((status, "failed", 2) for status in (408, 425, 429, 500, 503, 599)),
    *((status, "failed", 1) for status in (304, 400, 401, 404, 410, 422)),
])
def test_the_status_decides(shared_api, listen, status, state, attempts):
    run = shared_api.run_once(http=listen(status).url, retry={"attempts": 2, "backoff": "10ms"})
    assert ending(run) == (state, "status" if state == "failed" else None)
    assert [attempt["status"] for attempt in run["attempts"]] == [status] * attempts


def test_a_redirect_is_not_followed(shared_api, listen, receiver):
    run = shared_api.run_once(http=listen(Answer(302, headers={"Location": receiver.url})).url)
    assert ending(run) == ("failed", "status")
    assert receiver.requests == []


@pytest.mark.parametrize("status", [200, 400])
def test_the_reply_is_the_output(shared_api, listen, status):
    run = shared_api.run_once(http=listen(Answer(status, "déjà vu".encode())).url)
    assert shared_api.output(run) == "déjà vu"


@pytest.mark.parametrize("answer", [Answer(body=b"x" * 200_000), ENDLESS], ids=["long", "endless"])
def test_only_the_first_64_kib_are_kept(shared_api, listen, answer):
    run = shared_api.run_once(http=listen(answer).url, retry=ONCE, timeout="1h")
    assert run["state"] == "succeeded"
    assert shared_api.output(run) == "x" * 65536


def test_a_refused_connection_is_retried_and_explained(shared_api, closed_address):
    run = shared_api.run_once(http=f"http://{closed_address}/",
                              retry={"attempts": 2, "backoff": "10ms"})
    assert ending(run) == ("failed", "network")
    assert ["connect" in attempt["error"].lower() for attempt in run["attempts"]] == [True] * 2


def test_a_reset_is_a_network_error(shared_api, listen):
    run = shared_api.run_once(http=listen(RESET).url, retry=ONCE)
    assert ending(run) == ("failed", "network")


@pytest.mark.parametrize("pool", ["http", "single"])
def test_a_timeout_hangs_up_and_is_retried(api, listen, pool):
    receiver = listen(HOLD)
    run = api.run_once(http=receiver.url, pool=pool, timeout="200ms",
                       retry={"attempts": 2, "backoff": "10ms"})
    assert ending(run) == ("failed", "timeout") and len(run["attempts"]) == 2
    for attempt in run["attempts"]:
        assert ms(attempt["finished_at"]) - ms(attempt["started_at"]) >= 199
    receiver.await_held(0)


def test_connections_are_reused(api, receiver):
    for _ in range(5):
        api.run_once(http=receiver.url)
    assert len({request.connection for request in receiver.requests}) == 1


def test_certificates_are_verified_unless_the_job_says_not_to(api, listen, self_signed):
    receiver = listen(tls=self_signed)
    trusting = api.run_once(http={"url": receiver.url, "verify": False}, retry=ONCE)
    careful = api.run_once(http=receiver.url, retry=ONCE)
    assert trusting["state"] == "succeeded"
    assert ending(careful) == ("failed", "network")
    assert "certificate" in careful["attempts"][0]["error"]
    assert receiver.jobs == [trusting["job"]]


def test_proxy_variables_are_ignored(new_server, listen, receiver):
    proxy = listen()
    server = new_server(env={"http_proxy": proxy.url, "ALL_PROXY": proxy.url}).start()
    server.api.run_once(http=receiver.url)
    assert (len(receiver.requests), proxy.requests) == (1, [])


def test_the_proxy_flag_opts_in(new_server, listen, receiver):
    proxy = listen()
    server = new_server(proxy=proxy.url, env={"no_proxy": "*"}).start()
    server.api.post("/v1/jobs", {"http": f"{receiver.url}/hook"}, wait=WAIT)
    assert [request.path for request in proxy.requests] == [f"{receiver.url}/hook"]
    assert receiver.requests == []

"""Signed webhooks, as judged by the Standard Webhooks library for JavaScript."""

import base64
import json
import subprocess
from pathlib import Path

from harness import DAY, PATIENCE
from harness.clock import START, advance, at

VERIFIER = Path(__file__).with_name("harness") / "verify_webhooks.js"
# Shorter and longer than the 32 bytes that a simple HMAC call takes.
OLD, NEW = ("whsec_" + base64.b64encode(bytes(range(size))).decode() for size in (24, 64))


def accepting_keys(*deliveries):
    """For each (headers, body), the keys under which the library accepts it."""
    question = {"keys": [OLD, NEW],
                "deliveries": [{"headers": h, "body": body.decode()} for h, body in deliveries]}
    done = subprocess.run(["node", VERIFIER], input=json.dumps(question), capture_output=True,
                          text=True, timeout=PATIENCE)
    assert done.returncode == 0, f"it needs `npm ci`: {done.stderr}"
    return json.loads(done.stdout)


def deliveries(receiver):
    return [(request.headers, request.body) for request in receiver.requests]


def put_key(api, key, receiver):
    return api.put("/v1/secrets/key", {"value": key, "origins": [receiver.url]})


def test_each_kind_of_body_verifies_and_a_changed_request_does_not(api, listen):
    receiver = listen(500, 200)
    put_key(api, OLD + "\n", receiver)
    http = {"url": receiver.url, "sign": {"secret": "key"}}
    api.run_once(http={**http, "json": {"name": "Zoë", "price": 19.99}}, retry={"backoff": "1ms"})
    api.run_once(http={**http, "body": "[ 1,\r\n2 ]\n"})
    api.run_once(http=http)
    api.run_once(steps=[{"command": "echo 42"}, {"http": http}])
    headers, body = deliveries(receiver)[0]
    changed = [(headers, body + b" "), ({**headers, "webhook-id": "other"}, body)]
    assert accepting_keys(*deliveries(receiver), *changed) == [[OLD]] * 5 + [[]] * 2


def test_the_old_key_signs_too_for_24_hours(new_server, receiver):
    server = new_server(test_clock=START).start()
    api = server.api
    put_key(api, OLD, receiver)
    api.submit(id="j", manual=True, http={"url": receiver.url, "sign": {"secret": "key"}})
    api.run_now("j")
    assert put_key(api, NEW, receiver)["rotating_until"] == at(DAY)
    api.run_now("j")
    server.crash_and_restart()
    advance(api, f"{DAY - 1}ms")
    assert put_key(api, NEW, receiver)["rotating_until"] == at(DAY)
    api.run_now("j")
    advance(api, "1ms")
    api.run_now("j")
    assert accepting_keys(*deliveries(receiver)) == [[OLD], [OLD, NEW], [OLD, NEW], [NEW]]

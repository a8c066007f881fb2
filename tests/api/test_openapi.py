"""The OpenAPI document itself. The harness checks every other test's replies against it."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE

ROOT = Path(__file__).parents[2]


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, (dict, list)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from objects_in(inner)


def test_needs_no_token(shared_api):
    document = shared_api.get("/openapi.json", headers={"Authorization": None})
    assert document["openapi"] == "3.1.0"
    assert document["info"]["version"] == shared_api.get("/v1/status")["version"]


def test_has_every_route(description):
    table = (ROOT / "server/routes/table.c").read_text()
    routes = set(re.findall(r'\{ "([A-Z]+)", +"(/[^"]+)"', table))
    assert len(routes) > 50
    assert routes == {(method.upper(), path) for path, operations
                      in description.document["paths"].items() for method in operations}


def test_has_every_field_that_a_parser_takes(description):
    sources = "".join(path.read_text() for path in (ROOT / "scheduler/model").rglob("*.c"))
    fields = set(re.findall(r'\{ "(\w+)", (?:\.read = )?\w*read_\w+', sources))
    assert {"cron", "max_backoff", "late_after"} <= fields
    assert fields <= {name for schema in objects_in(description.schemas)
                      for name in schema.get("properties", {})}


def test_its_examples_fit_their_schemas(description):
    examples = [(schema, example) for schema in objects_in(description.schemas)
                for example in schema.get("examples", [])]
    assert len(examples) > 20
    for schema, example in examples:
        description.check(schema, example, "an example")


@pytest.mark.parametrize("schema, method, path", [
    ("JobDefinition", "POST", "/v1/jobs"),
    ("Set", "PUT", "/v1/sets/example"),
    ("PreviewRequest", "POST", "/v1/preview"),
    ("PoolSettings", "PUT", "/v1/pools/example"),
    ("AlertSettings", "PUT", "/v1/alerts/example"),
    ("SecretSettings", "PUT", "/v1/secrets/example"),
])
def test_the_server_takes_its_examples(new_server, description, schema, method, path):
    """Time stands still, so nothing is sent to the examples' hosts."""
    api = new_server(test_clock="2027-01-01T00:00:00Z").start().api
    for example in description.schemas[schema]["examples"]:
        assert api.request(method, path, example).status in (200, 201)


def test_an_undescribed_field_or_a_wrong_type_is_noticed(description, shared_api):
    job = shared_api.submit(manual=True, task=1)
    schema = description.schemas["Job"]
    for change in {"colour": "red"}, {"version": "1"}, {"effective": {**job["effective"], "x": 1}}:
        with pytest.raises(AssertionError):
            description.check(schema, job | change, "a job")


def test_a_generated_client_submits_lists_and_cancels(server, description, tmp_path):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True,
                              timeout=5 * PATIENCE)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    (tmp_path / "package.json").write_text('{"type":"module"}')
    (tmp_path / "openapi.json").write_text(json.dumps(description.document))
    shutil.copy(Path(__file__).with_name("generated_client.js"), tmp_path / "client.js")
    run("node_modules/.bin/openapi-typescript", "openapi.json", "--output", "duewheel.ts")
    run("node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "--checkJs",
        "--noEmit", "client.js")

    seen = json.loads(run("node", "client.js", server.url, server.token))
    assert seen == {"id": seen["id"], "listed": [seen["id"]], "cancelled": "cancelled",
                    "missing": "job_not_found", "refused": "/overlap"}
    assert server.api.job(seen["id"])["http"]["json"] == {"user": 42}

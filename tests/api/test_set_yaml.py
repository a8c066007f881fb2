"""Sets in YAML."""

import codecs

import fastjsonschema
import pytest

from harness import run_program
from harness.set_files import sets, write

SHOP = """\
# The shop's jobs.
x-patient: &patient
  timeout: 1.5h
  retry: {attempts: 3}

jobs:
  - id: 1.10
    <<: *patient
    timeout: 2h   # Its own goes first.
    description: 02:30
    cron: 30 2 * * *
    timezone: Europe/Oslo
    paused: yes
    labels: {country: NO, on: off, build: 007, none: null}
    command:
      run: [tar, -C, ~, 0755, true]
      env: {PORT: 8080, DEBUG: false, EMPTY: }
  - id: script
    every: 1h
    command: |
      cd /tmp   # no comment of YAML's
      echo "café"
"""


def put(api, text, name="shop", **query):
    return api.request("PUT", f"/v1/sets/{name}", text, format="yaml", **query)


def test_a_scalar_takes_its_fields_type(shared_api):
    put(shared_api, SHOP).expect(200)
    job = shared_api.job("1.10")
    assert (job["description"], job["state"], job["timeout"]) == ("02:30", "paused", "2h")
    assert job["retry"]["attempts"] == 3
    assert job["labels"] == {"country": "NO", "on": "off", "build": "007", "none": "null"}
    assert job["command"]["run"] == ["tar", "-C", "~", "0755", "true"]
    assert job["command"]["env"] == {"PORT": "8080", "DEBUG": "false", "EMPTY": ""}
    assert shared_api.job("script")["command"] == 'cd /tmp   # no comment of YAML\'s\necho "café"\n'


@pytest.mark.parametrize("saved", [
    SHOP.replace("\n", "\r\n").encode(), codecs.BOM_UTF8 + SHOP.encode(), SHOP.encode("utf-16"),
    f"%YAML 1.2\n---\n{SHOP}...\n".encode(), f"\n\n---\n{SHOP}\n\n".encode()])
def test_as_editors_save_it(shared_api, saved):
    put(shared_api, SHOP).expect(200)
    assert sorted(put(shared_api, saved).expect(200).json["unchanged"]) == ["1.10", "script"]


def test_a_payload_follows_the_core_schema_and_keeps_its_digits(shared_api):
    put(shared_api, """jobs:
      - id: payload
        manual: true
        task: {a: NO, on: yes, b: 1.10, c: 12345678901234567890123, d: ~, e: True, f: "1", g: 0x1f,
               h: 02:30, i: !!str 5, 6: 2027-01-01}""", "payload").expect(200)
    assert ('{"a":"NO","on":"yes","b":1.10,"c":12345678901234567890123,"d":null,"e":true,"f":"1",'
            '"g":31,"h":"02:30","i":"5","6":"2027-01-01"}'
            ) in shared_api.request("GET", "/v1/jobs/payload").text.replace("\\n", "")


@pytest.mark.parametrize("text, line, cause", [
    ("jobs:\n  - id: a\n    task: 1\n    evry: 1h\n", 4, "every"),
    ("jobs:\n  - id: a\n    task: 1\n    every: often\n", 4, "duration"),
    ("jobs:\n  - id: a\n\ttask: 1\n", 3, "tab"),
    ("jobs:\n  - id: a\n    cron: */5 * * * *\n", 3, "quotes"),
    ("jobs:\n  - id: a\n    cron: @daily\n", 3, "quotes"),
    ("jobs:\n  - id: a\n    task: 1\n    id: b\n", 4, "also on line 2"),
    ("jobs:\n  - id: a\n    task: .inf\n", 3, "no number"),
    ("jobs:\n  - id: a\n    task: *gone\n", 3, "gone"),
    ("jobs:\n  - {id: a, task: 1}\n---\njobs: []\n", 4, "document"),
    ("jobs:\n  - id: a\n    task:\u00a01\n    every: 1h\n", 4, "no-break"),
    ("- id: a\n  task: 1\n", 1, "jobs:"),
    ("jobs:\n  - {id: a, task: 1}\npools:\n  web:\n    kind: distant\n", 5, "remote"),
])
def test_a_fault_has_its_line_and_cause(shared_api, text, line, cause):
    reply = put(shared_api, text, "faulty")
    assert reply.status in (400, 422) and cause in reply.text, reply.text
    assert reply.json["errors"][0]["line"] == line, reply.text


@pytest.mark.parametrize("text", [
    "x-0: &n0 [lol]\n" + "".join(f"x-{n + 1}: &n{n + 1} [{f'*n{n},' * 9}]\n" for n in range(30)),
    "x-0: &n0 {a: 1}\n" + "".join(f"x-{n + 1}: &n{n + 1} {{<<: [*n{n}, *n{n}]}}\n"
                                  for n in range(60)),
    "x-0: &n [*n]\n", "x-0: " + "[" * 200_000,
    f"x-0: &n {'x' * 10**6}\nx-1: [{'*n,' * 10_000}]\n"], ids=range(5))
def test_aliases_and_nesting_cannot_blow_it_up(shared_api, text):
    assert put(shared_api, text + "jobs: [{id: a, task: 1}]", "bomb").status in (400, 413, 422)


def test_files_on_the_server_and_validate_tell_it_by_name_or_text(new_server, tmp_path):
    server = new_server(jobs="sets")
    write(server.home, {"sets/shop.yaml": SHOP, "sets/b.yml": "jobs: [{id: b, task: 1}]",
                        "unnamed": SHOP})
    assert sets(server.start().api) == {"shop": 2, "b": 1}
    assert "02:30" in run_program(server.home, "validate", "unnamed").stdout


def test_the_schema_for_editors_knows_a_set_from_a_typo(shared_api):
    check = fastjsonschema.compile(shared_api.get("/set.schema.json"))
    job = {"id": "a", "cron": "@daily", "command": "true"}
    check({"x-mine": 1, "defaults": {"timeout": "1h"}, "pools": {"web": {"kind": "remote"}},
           "jobs": [job], "calendars": {"c": {"except": []}},
           "alerts": {"ops": {"http": "http://example.com"}}})
    for faulty in {"jobs": [job | {"evry": "1h"}]}, {"job": []}, {"pools": {"a": {"kind": "x"}}}:
        with pytest.raises(fastjsonschema.JsonSchemaException):
            check(faulty)

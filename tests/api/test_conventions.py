"""What holds on every route: bodies, errors, durations, times and limits."""

import re
from contextlib import closing, suppress

import pytest

from harness import DAY, HOUR, MINUTE, SECOND, ms

LATER = {"in": "1h", "task": {}}
MIB = 1 << 20


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize("content_type", [
    None, "application/json", "application/x-www-form-urlencoded", "text/plain; charset=latin1",
])
def test_a_body_is_json_whatever_its_content_type(shared_api, content_type):
    reply = shared_api.request("POST", "/v1/jobs", '{"in":"1h","task":1,"description":"a+b=ü&c"}',
                               headers={"Content-Type": content_type}).expect(201)
    assert reply.json["description"] == "a+b=ü&c"
    assert reply.headers.get_content_type() == "application/json"
    assert reply.text.endswith("\n")


def test_a_bom_and_crlf_are_fine(shared_api):
    job = shared_api.post("/v1/jobs", '\ufeff\r\n{\r\n\t"in": "1h",\r\n\t"task": [1]\r\n}\r\n\r\n')
    assert job["task"] == [1]


def test_null_means_absent(shared_api):
    job = shared_api.submit(id=None, every=None, http=None, labels=None, retry=None, **LATER)
    assert job["id"] and job.get("every") is None


def test_a_chunked_body_is_read(shared_api):
    chunks = b'5\r\n{"in"\r\n10\r\n:"1h","task":[]}\r\n0\r\n\r\n'
    job = shared_api.post("/v1/jobs", chunks, headers={"Transfer-Encoding": "chunked"})
    assert job["task"] == []


def test_a_connection_is_kept_alive_through_errors(shared_api):
    connection = shared_api.connect()
    shared_api.post("/v1/jobs", LATER, connection=connection)
    first_socket = connection.sock
    shared_api.refused(422, "POST", "/v1/jobs", {}, connection=connection)
    shared_api.refused(404, "GET", "/v1/jobs/nobody", connection=connection)
    shared_api.get("/v1/status", connection=connection)
    assert first_socket and connection.sock is first_socket


def test_broken_json_is_located(shared_api):
    reply = shared_api.refused(400, "POST", "/v1/jobs", '{\n"task": 1,\n"in" "1h"\n}')
    assert reply.json["line"] == 3 and 5 <= reply.json["column"] <= 9
    assert reply.text.endswith("\n")


@pytest.mark.parametrize("body", [
    b"", b"{", b'{"task":1,}', b"{'task':1}", b'{"task":1} trailing', b"in=5s&command=date",
    b'{"task":[1,,2]}', b'{"task":"\xff"}', b'{"description":"\xc3","task":1}', b'{"task":"\n"}',
    b'{"task":1,"in":"1h","in":"2h"}', '{"task":1}'.encode("utf-16"),
])
def test_what_cannot_be_parsed_is_400(shared_api, body):
    shared_api.refused(400, "POST", "/v1/jobs", body)


@pytest.mark.parametrize("body", ["[]", '"date"', "5"])
def test_a_job_is_an_object(shared_api, body):
    assert "object" in shared_api.refused(422, "POST", "/v1/jobs", body).text


@pytest.mark.parametrize("change, pointer, words", [
    ({"evry": "1h"}, "/evry", "every"),
    ({"retry": {"atempts": 3}}, "/retry/atempts", "attempts"),
    ({"a/b~c": 1}, "/a~1b~0c", "a/b~c"),
    ({"in": 5}, "/in", "5s"),
    ({"in": "5"}, "/in", "unit"),
    ({"in": "1M"}, "/in", "month"),
    ({"in": "2 months"}, "/in", "month"),
    ({"in": "-5s"}, "/in", "negative"),
    ({"in": "soon"}, "/in", "soon"),
    ({"in": None, "at": "2099-01-01T09:00:00"}, "/at", "timezone"),
    ({"in": None, "at": 4070908800000}, "/at", "millisecond"),
    ({"in": None, "at": "2099-02-30T09:00:00Z"}, "/at", "2099-02-30"),
    ({"in": None, "at": "3000-01-01T00:00:00Z"}, "/at", "3000"),
    ({"every": "9ms"}, "/every", "10"),
    ({"every": "1h", "mode": "fixed"}, "/mode", "fixed_rate"),
    ({"cron": "0 0 30 2 *"}, "/cron", "never"),
    ({"cron": "60 * * * *"}, "/cron", "minute"),
    ({"cron": "* * * *"}, "/cron", "field"),
    ({"cron": "0 9 * * *", "timezone": "CEST"}, "/timezone", "CEST"),
    ({"timeout": "31d"}, "/timeout", "30"),
    ({"retry": {"attempts": 1001}}, "/retry/attempts", "1,?000"),
    ({"retry": {"attempts": 0}}, "/retry/attempts", "1"),
    ({"retry": {"attempts": "3"}}, "/retry/attempts", "number"),
    ({"priority": 10}, "/priority", "9"),
    ({"priority": 2**32 + 1}, "/priority", "9"),
    ({"paused": "yes"}, "/paused", "true"),
    ({"on_interrupt": "ignore"}, "/on_interrupt", "retry"),
    ({"labels": {"user": 42}}, "/labels/user", "text|string"),
    ({"labels": {f"l{n}": "x" for n in range(33)}}, "/labels", "32"),
    ({"id": "has space"}, "/id", "letter"),
    ({"id": "-dash-first"}, "/id", "letter"),
    ({"id": "x" * 201}, "/id", "200"),
    ({"pool": "task"}, "/pool", "tasks"),
    ({"task": None, "steps": [{"task": 1}] * 33}, "/steps", "32"),
], ids=lambda value: str(value)[:40])
def test_a_fault_is_pointed_at_and_explained(shared_api, change, pointer, words):
    reply = shared_api.refused(422, "POST", "/v1/jobs", {**LATER, "id": "faulty", **change})
    assert reply.pointers == [pointer]
    assert re.search(words, reply.json["errors"][0]["detail"])
    shared_api.refused(404, "GET", "/v1/jobs/faulty")


@pytest.mark.parametrize("job, words", [
    ({"in": "1h"}, ["http", "command"]),
    ({"task": 1, "command": "true"}, ["task", "command"]),
    ({**LATER, "at": "2099-01-01T00:00:00Z"}, ["at", "in"]),
    ({"task": 1, "every": "1h", "cron": "* * * * *"}, ["every", "cron"]),
    ({**LATER, "mode": "fixed_delay"}, ["every"]),
])
def test_fields_that_do_not_go_together_are_named(shared_api, job, words):
    details = str(shared_api.refused(422, "POST", "/v1/jobs", job).json["errors"])
    assert all(re.search(rf"\b{word}\b", details) for word in words), details


def test_all_faults_come_together(shared_api):
    job = {"task": 1, "in": 5, "priority": -1, "colour": "red"}
    reply = shared_api.refused(422, "POST", "/v1/jobs", job)
    assert sorted(reply.pointers) == ["/colour", "/in", "/priority"]


def test_at_most_100_faults_are_listed(shared_api):
    job = {**LATER, **{f"unknown{n}": 1 for n in range(500)}}
    assert len(shared_api.refused(422, "POST", "/v1/jobs", job).pointers) == 100


@pytest.mark.parametrize("path, words", [
    ("/v1/jobs?stat=active", "state"),
    ("/v1/jobs?state=", "state"),
    ("/v1/jobs?prefix", "prefix"),
    ("/v1/jobs?state=actve", "active"),
    ("/v1/jobs?label=user", "="),
    ("/v1/jobs?kind=twice", "repeating"),
    ("/v1/jobs?sort=size", "next_run_at"),
    ("/v1/jobs?limit=0", "limit"),
    ("/v1/jobs?limit=1001", "1,?000"),
    ("/v1/jobs?cursor=nonsense", "cursor"),
    ("/v1/runs?since=yesterday", "since"),
    ("/v1/runs?since=2099-01-01T00:00:00+02:00x", "since"),
    ("/v1/status?verbose=true", "verbose"),
])
def test_a_bad_query_is_explained(shared_api, path, words):
    assert re.search(words, shared_api.refused(422, "GET", path).text)


@pytest.mark.parametrize("path", [
    "/v1/job", "/v2/jobs", "/v1/jobs/nobody", "/v1/jobs/nobody/runs", "/v1/runs/nothing",
    "/v1/pools/nowhere", "/no-such-file.js",
])
def test_what_is_not_there_is_404(shared_api, path):
    shared_api.refused(404, "GET", path)


@pytest.mark.parametrize("path", ["/v1/jobs/%ff", "/v1/jobs/a%00b"])
def test_a_path_that_is_not_text_is_404(shared_api, path):
    shared_api.refused(404, "GET", path)


def test_a_wrong_method_is_405_with_the_right_ones(shared_api):
    allowed = shared_api.refused(405, "DELETE", "/v1/jobs").headers["Allow"]
    assert {"GET", "POST"} <= set(re.split(r", *", allowed))


@pytest.mark.parametrize("text, length_ms", [
    ("90s", 90 * SECOND), ("1h30m", 90 * MINUTE), ("1.5h", 90 * MINUTE), ("14d", 14 * DAY),
    ("2w", 14 * DAY), ("5 Minutes", 5 * MINUTE), ("PT90S", 90 * SECOND), ("3600500ms", HOUR + 500),
])
def test_durations(shared_api, text, length_ms):
    job = shared_api.submit(in_=text, task={})
    assert ms(job["at"]) - ms(job["created_at"]) == length_ms


@pytest.mark.parametrize("schedule", [
    {"at": "2099-07-01T08:00:00Z"}, {"at": "2099-07-01T10:00:00.000+02:00"},
    {"at": "2099-07-01 08:00:00z"}, {"at": "2099-07-01T08:00Z"}, {"at": 4086576000},
    {"at": "2099-07-01 10:00", "timezone": "Europe/Berlin"},
], ids=str)
def test_times(shared_api, schedule):
    assert shared_api.submit(task={}, **schedule)["next_run_at"] == "2099-07-01T08:00:00.000Z"


@pytest.mark.parametrize("path, limit_mib", [("/v1/jobs", 1), ("/v1/batch", 64)])
def test_an_oversized_body_is_refused_before_it_is_sent(shared_api, path, limit_mib):
    headers = {"Content-Length": str(limit_mib * MIB + 1)}
    assert f"{limit_mib} MiB" in shared_api.refused(413, "POST", path, headers=headers).text


def test_an_oversized_chunked_body_is_refused(shared_api):
    chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (MIB + 1, b" " * (MIB + 1))
    shared_api.refused(413, "POST", "/v1/jobs", chunks, headers={"Transfer-Encoding": "chunked"})


def test_a_url_with_its_headers_may_take_30_kib(shared_api):
    half = "a" * 15 * 1024
    assert shared_api.get("/v1/jobs", key=half, headers={"X-Filler": half})["items"] == []
    with suppress(ConnectionError), closing(shared_api.connect()) as connection:
        assert shared_api.open("GET", "/v1/jobs", connection=connection, key=half * 3).status == 414
    assert shared_api.get("/v1/status")


def test_a_job_of_exactly_the_limit_is_taken(shared_api):
    frame = '{"in":"1h","task":"%s"}'
    task = "x" * (MIB - len(frame % ""))
    assert shared_api.post("/v1/jobs", frame % task)["task"] == task


@pytest.mark.parametrize("depth", [65, 100_000])
def test_deep_nesting_is_refused_by_name(shared_api, depth):
    reply = shared_api.request("POST", "/v1/jobs", '{"task":%s}' % nested(depth))
    assert reply.status in (400, 422) and "64" in reply.json["detail"]


def test_nesting_within_the_limit_is_taken(shared_api):
    assert nested(63) in shared_api.request(
        "POST", "/v1/jobs", '{"in":"1h","task":%s}' % nested(63)).expect(201).text


def test_users_text_comes_back_unchanged(shared_api):
    text = "<b>\"'; -- %s ${HOME} \\ \t\n é 日本 🙂"
    job = shared_api.submit(description=text, labels={"note": text}, key=text[:18], **LATER)
    (listed,) = shared_api.items("/v1/jobs", label=f"note={text}")
    assert listed == job and job["description"] == text


@pytest.mark.parametrize("method, path, code", [
    ("GET", "/v1/jobs/absent", "job_not_found"),
    ("DELETE", "/v1/jobs/absent", "job_not_found"),
    ("GET", "/v1/jobs/absent/runs", "job_not_found"),
    ("GET", "/v1/jobs/absent/runs/last", "job_not_found"),
    ("GET", "/v1/runs/absent", "run_not_found"),
    ("GET", "/v1/runs/run_00000zzz0c1mmg6wv8", "run_not_found"),
    ("POST", "/v1/runs/run_00000zzz0c1mmg6wv8/cancel", "run_not_found"),
])
def test_reads_and_writes_name_what_is_missing_alike(shared_api, method, path, code):
    assert shared_api.refused(404, method, path).json["code"] == code

"""Every route, with every role, scope and kind of job, against a table of what is allowed.

The table is written from docs/security.md and docs/secrets.md. When a cell fails, read those; do
not copy the program's answer.

A row is a subject of harness/access.py. "then X" is a task with X as its second step, "was command"
has an open run with a command from before an edit, and "other jobs" is each job that has no row in
that block. A column is a role, with a sign for each scope: none, `pools`, `prefix` and both. The
roles metrics and worker can have no prefix, and agent has only `pools`.
"""

import re
from dataclasses import replace

import pytest

from harness import postgres
from harness.access import CALLERS, JOBS, NOW, SCOPES, SUBJECTS, Request, Stage
from harness.contents import contents
from harness.routes import ROUTES

SIGNS = {
    ".": {"allowed"},
    "_": {"passed over"},  # 2xx, but the subject is neither shown nor touched.
    "U": {"401 unauthorized"},
    "F": {"403 forbidden"},
    "C": {"403 command_needs_admin"},
    "P": {"403 outside_pools"},
    "X": {"403 outside_prefix"},
    "G": {"403 secret_not_granted"},
    "V": {"403 secret_needs_verify"},
    "N": {"404 job_not_found", "404 run_not_found", "404 set_not_found"},
    "T": {"409 id_taken"},
    "A": {"409 job_is_alert"},
    "L": {"409 lease_ended"},
    "H": {"409 job_not_heartbeat"},
    "K": {"404 ping_not_found"},
    "E": {"422 pool_not_remote"},
    "I": {"422 invalid"},
    "D": {"409 use_pg_dump" if postgres.is_default() else "allowed"},
    # Where two rules refuse, the manual does not say which comes first.
    "B": {"403 outside_pools", "403 outside_prefix"},
    "p": {"403 outside_pools", "409 id_taken"},
    "c": {"403 command_needs_admin", "409 id_taken"},
    "R": {"403 forbidden", "403 outside_pools", "403 outside_prefix"},
}


def names_job(stage, reply):
    return f'"{stage.id}"' in reply.text


def matches(_, reply):
    return reply.json["matched"] == 1


def dry(requests):
    return [replace(request, query={"dry_run": "true"}) for request in requests]


READ_JOB = [Request("GET /v1/jobs/{id}" + rest, "failed")
            for rest in ("", "/runs", "/runs/last", "/runs/last/output")]
READ_RUN = [Request("GET /v1/runs/{id}" + rest, "failed")
            for rest in ("", "/output", "/items")]
NEIGHBOURS = Request("GET /v1/jobs/{id}/neighbours", "failed")
EXPLAIN = Request("GET /v1/jobs/{id}/explain", "failed")
READ_SET = Request("GET /v1/sets/{name}", "failed", finds=names_job)
LIST_RUNS = [
    Request("GET /v1/runs", "failed", finds=names_job),
    Request("GET /v1/runs", "open", query={"sort": "oldest_due"}, finds=names_job),
    Request("GET /v1/events", "open", "of a run",
            provoke=lambda stage: stage.api.request("POST", f"/v1/runs/{stage.run}/cancel"))]
LIST_JOBS = [
    Request("GET /v1/jobs", finds=names_job),
    Request("GET /v1/search", finds=names_job),
    Request("GET /v1/timeline", finds=names_job),
    Request("GET /v1/sets", finds=lambda stage, reply: stage.subject.set in reply.text),
    Request("GET /v1/events", "idle", "of a job",
            provoke=lambda stage: stage.api.request("POST", f"/v1/jobs/{stage.id}/pause"))]
FIGURES = [
    Request("GET /v1/status", "failed", finds=lambda _, reply: reply.json["runs"]["failed"]),
    Request("GET /v1/activity", "failed",
            finds=lambda _, reply: any(item["failed"] for item in reply.json["items"]))]
METRICS = Request("GET /metrics", finds=lambda _, reply: 'jobs{state="active"} 1\n' in reply.text)

MAKE_SET = Request("PUT /v1/sets/{name}", "absent", "new", lambda stage: {"jobs": [stage.job()]})
MAKE = [
    Request("POST /v1/jobs", "absent", "new", Stage.job),
    Request("PUT /v1/jobs/{id}", "absent", "new", Stage.job),
    Request("PUT /v1/jobs/{id}", "harmless", "over a harmless job", Stage.job),
    Request("POST /v1/batch", "absent", "new",
            lambda stage: [stage.harmless(id="a:first"), stage.job()]),
    MAKE_SET]
TRY_SET, = dry([MAKE_SET])
PATCH_INTO = Request("PATCH /v1/jobs/{id}", "harmless", "of a harmless job", Stage.job)
TAKE_ID = Request("POST /v1/jobs", "idle", "with its id", Stage.harmless)
REPLACE = [
    Request("PUT /v1/jobs/{id}", "idle", "over it", Stage.harmless),
    Request("POST /v1/batch", "idle", "over it",
            lambda stage: [stage.harmless(id="a:first"), stage.harmless()])]
DELETE_SET = Request("DELETE /v1/sets/{name}")
CHANGE_SET = [
    Request("PUT /v1/sets/{name}", "idle", "over it", lambda stage: {"jobs": [stage.harmless()]}),
    Request("PUT /v1/sets/{name}", "idle", "without it",
            lambda stage: {"jobs": [stage.harmless(id="a:first")]}),
    DELETE_SET]

STOP = [
    Request("POST /v1/jobs/{id}/pause"),
    Request("DELETE /v1/jobs/{id}"),
    Request("DELETE /v1/jobs/{id}", query={"interrupt": "true"}),
    Request("DELETE /v1/jobs/{id}", query={"purge": "true"})]
ADD_RUNS = [Request("POST /v1/jobs/{id}/run"), Request("POST /v1/jobs/{id}/backfill")]
START = [Request("PATCH /v1/jobs/{id}"), *ADD_RUNS, Request("POST /v1/jobs/{id}/resume", "paused")]
CANCEL_RUN = Request("POST /v1/runs/{id}/cancel", "open")
RETRY_RUN = Request("POST /v1/runs/{id}/retry", "failed")
BULK_STOP = [Request(f"POST /v1/bulk/{verb}", finds=matches)
             for verb in ("pause", "cancel", "purge")]
BULK_RESUME = Request("POST /v1/bulk/resume", "paused", finds=matches)
BULK_RETRY = Request("POST /v1/bulk/retry", "failed", finds=matches)

LEASE = Request("POST /v1/pools/{name}/lease", "open", finds=names_job)
COMPLETE = Request("POST /v1/leases/{lease}/complete", "leased")
SETTLE = [Request(f"POST /v1/leases/{{lease}}/{verb}", "leased")
          for verb in ("fail", "release", "extend")]

POLL, REPORT, LEAVE = (Request(f"POST /v1/pools/{{name}}/agents/{{agent}}/{verb}")
                       for verb in ("poll", "report", "leave"))

LIST_POOLS = [
    Request("GET /v1/pools", finds=lambda stage, reply: stage.pool in reply.text),
    Request("GET /v1/events", "idle", "of a pool",
            provoke=lambda stage: stage.api.post(f"/v1/pools/{stage.pool}/pause"))]
CHANGE_POOL = [Request(route.replace("POOL", "/v1/pools/{name}")) for route in (
    "PUT POOL", "PATCH POOL", "DELETE POOL", "POST POOL/pause", "POST POOL/resume",
    "POST POOL/shutdown", "PUT POOL/keys/{key}", "DELETE POOL/keys/{key}",
    "DELETE POOL/keys/{key}/hold")]
MANAGE = [Request(route) for route in (
    "GET /v1/alerts", "GET /v1/alerts/{name}", "PUT /v1/alerts/{name}", "DELETE /v1/alerts/{name}",
    "POST /v1/alerts/{name}/test", "PUT /v1/calendars/{name}", "DELETE /v1/calendars/{name}",
    "GET /v1/secrets", "PUT /v1/secrets/{name}", "DELETE /v1/secrets/{name}",
    "GET /v1/tokens", "POST /v1/tokens", "DELETE /v1/tokens/{name}",
    "GET /v1/audit", "POST /v1/clock")]
PUBLIC = [Request(route) for route in (
    "GET /healthz", "GET /readyz", "GET /openapi.json", "GET /set.schema.json")]
PINGS = [Request(f"{method} /ping/{{key}}{rest}")
         for method in ("GET", "POST") for rest in ("", "/{signal}")]

TABLE = [
    # Reading                    no token  metrics  read  worker  write  admin  agent
    ([*READ_JOB, *READ_RUN, EXPLAIN, NEIGHBOURS, READ_SET], """
        other pool; then other pool     U  FF       .N.N  FF      .N.N   .N.N   F
        other prefix                    U  FF       ..NN  FF      ..NN   ..NN   F
        other prefix, own set           U  FF       ..NN  FF      ..NN   ..NN   F
        missing                         U  FF       NNNN  FF      NNNN   NNNN   F
        other jobs                      U  FF       ....  FF      ....   ....   F"""),
    ([*LIST_JOBS, *LIST_RUNS, *dry([*BULK_STOP, BULK_RESUME, BULK_RETRY])], """
        other pool; then other pool     U  FF       ._._  FF      ._._   ._._   F
        other prefix                    U  FF       ..__  FF      ..__   ..__   F
        other prefix, own set           U  FF       ..__  FF      ..__   ..__   F
        missing                         U  FF       ____  FF      ____   ____   F
        other jobs                      U  FF       ....  FF      ....   ....   F"""),
    # "Tokens that share a pool share its figures."
    (FIGURES, """
        other pool                      U  FF       ._._  FF      ._._   ._._   F
        other jobs                      U  FF       ....  FF      ....   ....   F"""),
    ([METRICS], """
        other pool                      U  ._       ._._  FF      ._._   ._._   F
        other jobs                      U  ..       ....  FF      ....   ....   F"""),

    # Writing such a job         no token  metrics  read  worker  write  admin  agent
    ([*MAKE, PATCH_INTO], """
        task; webhook                   U  FF       FFFF  FF      ....   ....   F
        granted; then granted           U  FF       FFFF  FF      ....   ....   F
        other pool; then other pool     U  FF       FFFF  FF      .P.P   .P.P   F
        command; then command           U  FF       FFFF  FF      CCCC   ....   F
        ungranted; then ungranted       U  FF       FFFF  FF      .G.G   .G.G   F
        unverified                      U  FF       FFFF  FF      VVVV   .VVV   F"""),
    (MAKE, """
        other prefix                    U  FF       FFFF  FF      ..XX   ..XX   F
        other prefix, own set           U  FF       FFFF  FF      ..XX   ..XX   F"""),
    ([TRY_SET], """
        other pool; then other pool     U  FF       .P.P  FF      .P.P   .P.P   F
        other prefix                    U  FF       ..XX  FF      ..XX   ..XX   F
        other prefix, own set           U  FF       ..XX  FF      ..XX   ..XX   F
        ungranted; then ungranted       U  FF       .G.G  FF      .G.G   .G.G   F
        other jobs                      U  FF       ....  FF      ....   ....   F"""),

    # Writing over it            no token  metrics  read  worker  write  admin  agent
    ([*REPLACE, *CHANGE_SET], """
        other pool; then other pool     U  FF       FFFF  FF      .P.P   .P.P   F
        other prefix                    U  FF       FFFF  FF      ..XX   ..XX   F
        other prefix, own set           U  FF       FFFF  FF      ..XX   ..XX   F
        command; then command           U  FF       FFFF  FF      CCCC   ....   F
        was command                     U  FF       FFFF  FF      CCCC   ....   F
        other jobs                      U  FF       FFFF  FF      ....   ....   F"""),
    (dry(CHANGE_SET), """
        other pool; then other pool     U  FF       .P.P  FF      .P.P   .P.P   F
        other prefix                    U  FF       ..XX  FF      ..XX   ..XX   F
        other prefix, own set           U  FF       ..XX  FF      ..XX   ..XX   F
        other jobs                      U  FF       ....  FF      ....   ....   F"""),
    # "Job ids and the names of sets are one space for all tokens."
    ([TAKE_ID], """
        other pool; then other pool     U  FF       FFFF  FF      TpTp   TpTp   F
        command; then command           U  FF       FFFF  FF      cccc   TTTT   F
        was command                     U  FF       FFFF  FF      cccc   TTTT   F
        other prefix                    U  FF       FFFF  FF      TTXX   TTXX   F
        other prefix, own set           U  FF       FFFF  FF      TTXX   TTXX   F
        other jobs                      U  FF       FFFF  FF      TTTT   TTTT   F"""),

    # Stopping and starting it   no token  metrics  read  worker  write  admin  agent
    ([*STOP, CANCEL_RUN, *START, RETRY_RUN], """
        task; webhook                   U  FF       FFFF  FF      ....   ....   F
        granted; then granted           U  FF       FFFF  FF      ....   ....   F
        unverified                      U  FF       FFFF  FF      ....   ....   F
        other pool; then other pool     U  FF       FFFF  FF      .N.N   .N.N   F
        other prefix                    U  FF       FFFF  FF      ..NN   ..NN   F
        other prefix, own set           U  FF       FFFF  FF      ..NN   ..NN   F
        command; then command           U  FF       FFFF  FF      CCCC   ....   F
        was command                     U  FF       FFFF  FF      CCCC   ....   F
        missing                         U  FF       FFFF  FF      NNNN   NNNN   F"""),
    ([*BULK_STOP, BULK_RESUME, BULK_RETRY], """
        task; webhook                   U  FF       FFFF  FF      ....   ....   F
        granted; then granted           U  FF       FFFF  FF      ....   ....   F
        unverified                      U  FF       FFFF  FF      ....   ....   F
        other pool; then other pool     U  FF       FFFF  FF      ._._   ._._   F
        other prefix                    U  FF       FFFF  FF      ..__   ..__   F
        other prefix, own set           U  FF       FFFF  FF      ..__   ..__   F
        command; then command           U  FF       FFFF  FF      CCCC   ....   F
        was command                     U  FF       FFFF  FF      CCCC   ....   F
        missing                         U  FF       FFFF  FF      ____   ____   F"""),
    ([*STOP, CANCEL_RUN, *BULK_STOP], """
        ungranted; then ungranted       U  FF       FFFF  FF      ....   ....   F"""),
    ([*START, RETRY_RUN, BULK_RESUME, BULK_RETRY], """
        ungranted; then ungranted       U  FF       FFFF  FF      .G.G   .G.G   F"""),
    ([Request("POST /v1/jobs/{id}/ping/renew")], """
        task; webhook                   U  FF       FFFF  FF      HHHH   HHHH   F
        other pool; then other pool     U  FF       FFFF  FF      HNHN   HNHN   F
        other prefix                    U  FF       FFFF  FF      HHNN   HHNN   F
        command; then command           U  FF       FFFF  FF      CCCC   HHHH   F
        alert                           U  FF       FFFF  FF      FFFF   AFFF   F
        missing                         U  FF       FFFF  FF      NNNN   NNNN   F"""),
    ([DELETE_SET], """
        missing                         U  FF       FFFF  FF      NNNN   NNNN   F"""),

    # Leases                     no token  metrics  read  worker  write  admin  agent
    ([LEASE, COMPLETE, *SETTLE], """
        task; then granted              U  FF       FFFF  ..      FFFF   ..XX   F
        then command; was command       U  FF       FFFF  ..      FFFF   ..XX   F
        then other pool                 U  FF       FFFF  ..      FFFF   ..XX   F
        other prefix                    U  FF       FFFF  ..      FFFF   ..XX   F
        other prefix, own set           U  FF       FFFF  ..      FFFF   ..XX   F
        other pool                      U  FF       FFFF  .P      FFFF   .PXB   F"""),
    ([LEASE, *SETTLE], """
        then ungranted                  U  FF       FFFF  ..      FFFF   ..XX   F"""),
    ([COMPLETE], """
        then ungranted                  U  FF       FFFF  .G      FFFF   .GXX   F"""),
    ([COMPLETE, *SETTLE], """
        missing                         U  FF       FFFF  LL      FFFF   LLXX   F"""),

    # Agents                     no token  metrics  read  worker  write  admin  agent
    ([POLL], """
        own pool itself                 U  FF       FFFF  FF      FFFF   FFFF   E
        other pool itself               U  FF       FFFF  FF      FFFF   FFFF   P"""),
    ([REPORT], """
        own pool itself                 U  FF       FFFF  FF      FFFF   FFFF   L
        other pool itself               U  FF       FFFF  FF      FFFF   FFFF   P"""),
    ([LEAVE], """
        own pool itself                 U  FF       FFFF  FF      FFFF   FFFF   .
        other pool itself               U  FF       FFFF  FF      FFFF   FFFF   P"""),

    # An alert's job             no token  metrics  read  worker  write  admin  agent
    (READ_JOB, """
        alert                           U  FF       FFFF  FF      FFFF   .FFF   F"""),
    (READ_RUN, """
        alert                           U  FF       FNNN  FF      FNNN   .NNN   F"""),
    ([EXPLAIN, NEIGHBOURS], """
        alert                           U  FF       FFFF  FF      FFFF   AFFF   F"""),
    ([*LIST_RUNS, *dry([BULK_RETRY])], """
        alert                           U  FF       ____  FF      ____   .___   F"""),
    ([CANCEL_RUN, RETRY_RUN], """
        alert                           U  FF       FFFF  FF      FNNN   .NNN   F"""),
    ([BULK_RETRY], """
        alert                           U  FF       FFFF  FF      ____   .___   F"""),
    ([*STOP, *START], """
        alert                           U  FF       FFFF  FF      FFFF   AFFF   F"""),
    # No id that is written may have a "~".
    ([*REPLACE, TAKE_ID], """
        alert                           U  FF       FFFF  FF      IIII   IIII   F"""),
    # It is not listed among the jobs, so no filter for jobs matches it.
    ([*LIST_JOBS, *dry([*BULK_STOP, BULK_RESUME])], """
        alert                           U  FF       ____  FF      ____   ____   F"""),
    ([*BULK_STOP, BULK_RESUME], """
        alert                           U  FF       FFFF  FF      ____   ____   F"""),

    # Pools and the server       no token  metrics  read  worker  write  admin  agent
    (LIST_POOLS, """
        own pool itself                 U  FF       ....  FF      ....   ....   F
        other pool itself               U  FF       ._._  FF      ._._   ._._   F"""),
    ([Request("GET /v1/pools/{name}" + rest) for rest in ("", "/backlog", "/keys/{key}")], """
        own pool itself                 U  FF       ....  FF      ....   ....   F
        other pool itself               U  FF       .P.P  FF      .P.P   .P.P   F"""),
    (CHANGE_POOL, """
        own pool itself                 U  FF       FFFF  FF      FFFF   ..XX   F
        other pool itself               U  FF       FFFF  FF      FFFF   .PXB   F"""),
    (MANAGE, """
        server                          U  FR       FRRR  FR      FRRR   .PXB   F"""),
    ([Request("GET /v1/backup")], """
        server                          U  FR       FRRR  FR      FRRR   DPXB   F"""),
    ([Request("POST /v1/preview"), Request("GET /v1/calendars"),
      Request("GET /v1/calendars/{name}")], """
        server                          U  FF       ....  FF      ....   ....   F"""),
    # No token stands in for a heartbeat's key.
    (PINGS, """
        server                          K  KK       KKKK  KK      KKKK   KKKK   K"""),
    (PUBLIC, """
        server                          .  ..       ....  ..      ....   ....   ."""),
]


def rows_of(requests, block):
    """{(subject, request): {caller: sign}}"""
    rows = {}
    for line in block.strip().splitlines():
        subjects, signs = re.split(r"\s{2,}", line.strip(), maxsplit=1)
        for subject in subjects.split("; "):
            rows[subject] = dict(zip(CALLERS, signs.replace(" ", ""), strict=True))
    if others := rows.pop("other jobs", None):
        rows = dict.fromkeys(JOBS, others) | rows
    assert rows.keys() <= SUBJECTS.keys()
    return {(subject, request): {caller: sign for caller, sign in row.items() if sign != "-"}
            for subject, row in rows.items() for request in requests}


ROWS = {key: row for block in TABLE for key, row in rows_of(*block).items()}


def answer(stage, request, caller):
    stage.prepare(request.state)
    reply, is_found = stage.send(request, caller)
    if reply.status >= 400:
        return f"{reply.status} {reply.json['code']}"
    if request.writes and (is_found or request.provoke):
        stage.state = None
    return "allowed" if is_found else "passed over"


def faults(stage, request, row):
    """Tries first the callers that must change nothing, all on the same subject."""
    changing = [caller for caller, sign in row.items()
                if request.writes and (sign == "." or request.provoke and sign == "_")]
    stage.prepare(request.state)
    before = contents(stage.api.server)
    answers = {caller: answer(stage, request, caller) for caller in row if caller not in changing}
    if contents(stage.api.server) != before:
        yield f"{request}: the store was changed"
        stage.state = None
    answers |= {caller: answer(stage, request, caller) for caller in changing}
    for (role, scope), sign in row.items():
        if answers[role, scope] not in SIGNS[sign]:
            yield f"{request}: {role}, scope {scope}: {answers[role, scope]}, not {sign}"


@pytest.mark.parametrize("subject", SUBJECTS)
def test_each_caller_gets_what_the_table_says(new_server, subject):
    stage = Stage(new_server(test_clock=NOW).start(), subject)
    found = [fault for (name, request), row in ROWS.items() if name == subject
             for fault in faults(stage, request, row)]
    if found:
        pytest.fail("\n".join(found))


def test_the_table_has_every_route(description):
    served = {f"{method.upper()} {path}"
              for path, methods in description.document["paths"].items() for method in methods}
    assert {request.route for _, request in ROWS} == served


def test_no_row_of_the_table_overrides_another():
    assert len(ROWS) == sum(len(rows_of(*block)) for block in TABLE)


def test_the_table_has_every_route_that_takes_a_dry_run():
    assert {request.route for _, request in ROWS if "dry_run" in request.query} == {
        str(route) for route in ROUTES if "dry_run" in route.params}


def test_the_table_has_every_role_and_scope_that_a_token_can_have(new_server, description):
    api = Stage(new_server().start(), "server").api

    def can_have(role, scope):
        body = {"name": f"{role}-{scope}", "role": role, **SCOPES[scope]}
        return api.request("POST", "/v1/tokens", body).status == 201

    assert {(role, scope) for role in description.schemas["Role"]["enum"] for scope in SCOPES
            if can_have(role, scope)} == set(CALLERS[1:])

"""Every route, with who may call it and a sound request for it.

test_roles.py compares this list with the program's route table, as /openapi.json shows it, so a new
route has to be added here, and is then in every walk.
"""

import re
from dataclasses import dataclass, field

from .client import Client

JOB = {"every": "1h", "task": {}}
RANGE = {"from": "2026-01-01T00:00:00Z", "to": "2026-01-01T02:00:00Z"}
BY_LABEL = {"label": "team=a"}


@dataclass(frozen=True)
class Sample:
    """`role` is the least that the manual allows; "owner" is an admin without `pools` or
    `prefix`, and "key" is whoever has the URL."""

    role: str
    body: object = None
    query: dict = field(default_factory=dict)


SAMPLES = {
    "POST /v1/jobs": Sample("write", JOB),
    "GET /v1/jobs": Sample("read"),
    "GET /v1/search": Sample("read", query={"q": ":"}),
    "GET /v1/timeline": Sample("read"),
    "GET /v1/jobs/{id}": Sample("read"),
    "PUT /v1/jobs/{id}": Sample("write", JOB),
    "PATCH /v1/jobs/{id}": Sample("write", {"description": "patched"}),
    "DELETE /v1/jobs/{id}": Sample("write"),
    "POST /v1/jobs/{id}/pause": Sample("write"),
    "POST /v1/jobs/{id}/resume": Sample("write"),
    "POST /v1/jobs/{id}/run": Sample("write", {"input": "text"}),
    "GET /v1/jobs/{id}/runs": Sample("read"),
    "GET /v1/jobs/{id}/runs/last": Sample("read"),
    "GET /v1/jobs/{id}/runs/last/output": Sample("read"),
    "GET /v1/jobs/{id}/explain": Sample("read", query={"at": RANGE["from"]}),
    "POST /v1/jobs/{id}/backfill": Sample("write", RANGE),
    "POST /v1/jobs/{id}/ping/renew": Sample("write"),
    "POST /v1/preview": Sample("read", {"cron": "0 9 * * *", "count": 3}),
    "POST /v1/batch": Sample("write", [{"id": "job", **JOB}, JOB]),
    "GET /v1/sets": Sample("read"),
    "GET /v1/sets/{name}": Sample("read"),
    "PUT /v1/sets/{name}": Sample("write", {"jobs": [{"id": "member", **JOB}]}),
    "DELETE /v1/sets/{name}": Sample("write"),
    "GET /v1/runs": Sample("read"),
    "GET /v1/jobs/{id}/neighbours": Sample("read"),
    "GET /v1/runs/{id}/items": Sample("read"),
    "GET /v1/runs/{id}": Sample("read"),
    "GET /v1/runs/{id}/output": Sample("read"),
    "POST /v1/runs/{id}/cancel": Sample("write"),
    "POST /v1/runs/{id}/retry": Sample("write"),
    "POST /v1/bulk/cancel": Sample("write", query=BY_LABEL),
    "POST /v1/bulk/pause": Sample("write", query=BY_LABEL),
    "POST /v1/bulk/resume": Sample("write", query=BY_LABEL),
    "POST /v1/bulk/purge": Sample("write", query=BY_LABEL),
    "POST /v1/bulk/retry": Sample("write", query=BY_LABEL),
    "GET /v1/pools": Sample("read"),
    "GET /v1/pools/{name}": Sample("read"),
    "PUT /v1/pools/{name}": Sample("admin", {"kind": "external", "max": 4, "rate": "100/s"}),
    "PATCH /v1/pools/{name}": Sample("admin", {"per_key": {"concurrency": 2}}),
    "DELETE /v1/pools/{name}": Sample("admin"),
    "POST /v1/pools/{name}/pause": Sample("admin"),
    "POST /v1/pools/{name}/resume": Sample("admin"),
    "POST /v1/pools/{name}/shutdown": Sample("admin", {"mode": "drain"}),
    "GET /v1/pools/{name}/backlog": Sample("read"),
    "GET /v1/pools/{name}/keys/{key}": Sample("read"),
    "PUT /v1/pools/{name}/keys/{key}": Sample("admin", {"concurrency": 1, "paused": False}),
    "DELETE /v1/pools/{name}/keys/{key}": Sample("admin"),
    "DELETE /v1/pools/{name}/keys/{key}/hold": Sample("admin"),
    "POST /v1/pools/{name}/lease": Sample("worker", {"worker": "w", "wait": "0s", "max": 2}),
    "POST /v1/leases/{lease}/complete": Sample("worker", {"output": "done"}),
    "POST /v1/leases/{lease}/fail": Sample("worker", {"error": "no", "retry": False}),
    "POST /v1/leases/{lease}/release": Sample("worker", {"in": "1s"}),
    "POST /v1/leases/{lease}/extend": Sample("worker", {"ttl": "1m"}),
    "POST /v1/pools/{name}/agents/{agent}/poll": Sample(
        "agent", {"id": "a", "boot": "b", "version": "1", "slots": 1, "running": [], "wait": "0s"}),
    "POST /v1/pools/{name}/agents/{agent}/report": Sample(
        "agent", {"id": "a", "lease": "lse_000000010000000000-1", "outcome": "succeeded"}),
    "POST /v1/pools/{name}/agents/{agent}/leave": Sample("agent", {"id": "a"}),
    "GET /v1/alerts": Sample("owner"),
    "GET /v1/alerts/{name}": Sample("owner"),
    "PUT /v1/alerts/{name}": Sample(
        "owner", {"on": ["failed"], "labels": {"no": "job"}, "http": {"secret": "x"}}),
    "DELETE /v1/alerts/{name}": Sample("owner"),
    "POST /v1/alerts/{name}/test": Sample("owner"),
    "GET /v1/calendars": Sample("read"),
    "GET /v1/calendars/{name}": Sample("read"),
    "PUT /v1/calendars/{name}": Sample(
        "owner", {"except": ["2027-01-01/2027-01-02"], "timezone": "UTC", "labels": {"team": "a"}}),
    "DELETE /v1/calendars/{name}": Sample("owner"),
    "GET /ping/{key}": Sample("key"),
    "POST /ping/{key}": Sample("key"),
    "GET /ping/{key}/{signal}": Sample("key"),
    "POST /ping/{key}/{signal}": Sample("key"),
    "GET /v1/secrets": Sample("owner"),
    "PUT /v1/secrets/{name}": Sample(
        "owner", {"value": "hush", "origins": ["https://a.test"], "pools": ["tasks"]}),
    "DELETE /v1/secrets/{name}": Sample("owner"),
    "GET /v1/tokens": Sample("owner"),
    "POST /v1/tokens": Sample(
        "owner", {"name": "token", "role": "read", "pools": ["tasks"], "expires": "1d"}),
    "DELETE /v1/tokens/{name}": Sample("owner"),
    "GET /v1/audit": Sample("owner"),
    "POST /v1/clock": Sample("owner", {"advance": "1s"}),
    "GET /v1/events": Sample("read"),
    "GET /v1/activity": Sample("read"),
    "GET /v1/backup": Sample("owner"),
    "GET /v1/status": Sample("read"),
    "GET /metrics": Sample("metrics"),
    "GET /healthz": Sample("public"),
    "GET /readyz": Sample("public"),
    "GET /openapi.json": Sample("public"),
    "GET /set.schema.json": Sample("public"),
}


@dataclass(frozen=True)
class Route:
    method: str
    pattern: str

    def __str__(self):
        return f"{self.method} {self.pattern}"

    @property
    def sample(self):
        return SAMPLES[str(self)]

    @property
    def params(self):
        """The names of its query parameters."""
        operation = Client.description.document["paths"][self.pattern][self.method.lower()]
        return [each["name"] for each in operation["parameters"] if each["in"] == "query"]

    def path(self, **names):
        """Each name is for the segment after its keyword, as in jobs="nightly"; others are x."""
        return re.sub(r"(\w+)/{\w+}", lambda at: f"{at[1]}/{names.get(at[1], 'x')}",
                      self.pattern.replace("{signal}", "start"))

    def call(self, api, headers=None, **names):
        """Sends its sample. Of a stream, it reads only the head."""
        return api.glance(self.method, self.path(**names), self.sample.body, headers=headers,
                          **self.sample.query)


ROUTES = [Route(*name.split()) for name in SAMPLES]

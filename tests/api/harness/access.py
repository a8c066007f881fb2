"""What test_access_matrix.py tries: the callers, the subjects and the requests.

Nothing here knows what is allowed.
"""

from dataclasses import dataclass, field
from typing import Callable

from .api import WAIT
from .events import Events
from .routes import Route

NOW = "2026-01-01T03:00:00Z"  # Just after the range that the sample backfill takes.

# Names that start with "a" are the tokens' own, and those with "b" are not. The scopes also cover
# the job alert~chat and its pool, so that only the rule for alerts can keep a token from it.
_POOLS = {"pools": ["a-tasks", "a-threads", "a-spare", "alerts"]}
_PREFIX = {"prefix": "a"}
SCOPES = {"none": {}, "pools": _POOLS, "prefix": _PREFIX, "both": _POOLS | _PREFIX}
CALLERS = [("no token", "none")] + [
    (role, scope) for role in ("metrics", "read", "worker", "write", "admin") for scope in SCOPES
    if role not in ("metrics", "worker") or scope in ("none", "pools")] + [("agent", "pools")]

TASK = {"task": 1, "pool": "a-tasks"}
COMMAND = {"command": "exit 1", "pool": "a-threads"}


def _webhook(secret=None, **more):
    """Stage.job() fills in the URL."""
    headers = {"X-Key": {"secret": secret}} if secret else {}
    return {"http": {"url": None, "headers": headers, **more}, "pool": "a-threads"}


@dataclass(frozen=True)
class Subject:
    """What a request is about. A job differs from `task` in one way, so one rule decides."""

    steps: tuple = ()
    id: str = "a:job"
    set: str = "a:set"
    pool: str = "a-tasks"


def _job(*steps, **names):
    return Subject(steps, pool=steps[0]["pool"], **names)


JOBS = {
    "task": _job(TASK),
    "webhook": _job(_webhook()),
    "other pool": _job({**TASK, "pool": "b-tasks"}),
    "then other pool": _job(TASK, {**TASK, "pool": "b-tasks"}),
    "other prefix": _job(TASK, id="b:job", set="b:set"),
    "other prefix, own set": _job(TASK, id="b:job"),
    "command": _job(COMMAND),
    "then command": _job(TASK, COMMAND),
    "was command": _job(TASK),
    "granted": _job(_webhook("granted")),
    "then granted": _job(TASK, _webhook("granted")),
    "ungranted": _job(_webhook("ungranted")),
    "then ungranted": _job(TASK, _webhook("ungranted")),
    "unverified": _job(_webhook("granted", verify=False)),
}
SUBJECTS = JOBS | {
    "alert": Subject(id="alert~chat", pool="alerts"),
    "missing": Subject(),
    "own pool itself": Subject(pool="a-spare"),
    "other pool itself": Subject(pool="b-spare"),
    "server": Subject(),
}


class Stage:
    """A server that holds one subject. Its clock stands still and its thread pools are paused, so
    only a request changes its store."""

    def __init__(self, server, name):
        self.api, self.name, self.subject = server.api, name, SUBJECTS[name]
        self.api.description = None  # Other tests check the replies' shapes, which takes time.
        self.id, self.pool = self.subject.id, self.subject.pool
        self.nowhere = f"{server.url}/nowhere"
        self.state = self.run = self.lease = None
        for pool in "a-tasks", "b-tasks", "a-spare", "b-spare":
            self.api.make_pool(pool, "external")
        self.api.make_pool("a-threads", "cached")
        for pool in "a-threads", "alerts":
            self.api.post(f"/v1/pools/{pool}/pause")
        for secret, pool in ("granted", "a-threads"), ("ungranted", "b-tasks"):
            self.api.put(f"/v1/secrets/{secret}",
                         {"value": "hush-hush", "origins": [server.url], "pools": [pool]})
        self.tokens = {(role, scope): self.api.with_token(role, **SCOPES[scope]).token
                       for role, scope in CALLERS[1:]}

    def job(self, *steps, **more):
        """The subject as a body, or a job of its id with other steps."""
        steps = [step | {"http": step["http"] | {"url": self.nowhere}} if "http" in step else step
                 for step in steps or self.subject.steps]
        return {"id": self.id, "every": "1h", "overlap": "allow", "retry": {"attempts": 1},
                **(steps[0] if len(steps) == 1 else {"steps": steps}), **more}

    def harmless(self, **more):
        return self.job({**TASK, "task": "another"}, **more)

    def prepare(self, state):
        """Makes the subject anew, unless it is still in that state."""
        if state != self.state:
            self.api.post("/v1/bulk/purge", all="true")
            (self._make_job if self.name in JOBS else {
                "alert": self._make_alert, "missing": self._make_missing, "server": self._make_rest,
            }.get(self.name, self._make_pool))(state)
            self.state = state

    def send(self, request, caller):
        """Returns the reply, and whether it shows or counts the subject."""
        token = self.tokens.get(caller)
        api, route = self.api.using(token), Route(*request.route.split())
        if token and request.provoke:
            return self._watch(api, request)
        path = route.path(**{"jobs": self.id, "sets": self.subject.set, "pools": self.pool,
                             "runs": self.run, "leases": self.lease, **request.names})
        query = {"pool": self.pool} if "/bulk/" in path else route.sample.query
        reply = api.request(route.method, path,
                            request.body(self) if request.body else route.sample.body,
                            headers={} if token else {"Authorization": None},
                            **query, **request.query)
        return reply, reply.status < 300 and request.finds(self, reply)

    def _watch(self, api, request):
        reply = api.glance("GET", "/v1/events")
        if reply.status != 200:
            return reply, False
        with Events(api) as events:
            request.provoke(self)
            self.api.submit(**self.harmless(id="a:last"))
            seen = events.until(lambda _, data: data.get("id") == "a:last")
        return reply, any(self.id in data.values() or data.get("name") == self.pool
                          for _, data in seen)

    def _make_job(self, state):
        if state == "absent":
            return
        if state == "harmless":
            return self._put(self.harmless())
        earlier = None
        if self.name == "was command":
            self._put(self.job(COMMAND))
            earlier = self._start()
        self._put(self.job(paused=state == "paused"))
        if state in ("open", "leased", "failed"):
            self.run = self._start()
        if state == "open" and earlier:
            self.run = earlier
        if state == "leased":
            self.lease = self.api.await_lease(self.pool)["lease"]
        if state == "failed":
            self._fail()

    def _make_alert(self, state):
        self.api.put("/v1/alerts/chat", {"on": ["succeeded"], "fold": False, "http": self.nowhere})
        self.api.submit(id="b:cause", task=1)
        self.api.settle(self.api.await_lease(), "complete")
        self.run = self.api.get(f"/v1/jobs/{self.id}/runs/last")["id"]
        if state == "failed":
            self._fail()

    def _make_missing(self, _):
        """The ids are well formed, as they are those of a purged job."""
        self._put(self.harmless())
        self.run = self._start()
        self.lease = self.api.await_lease(self.pool)["lease"]
        self.api.settle({"lease": self.lease}, "complete")
        self.api.delete(f"/v1/jobs/{self.id}", purge="true")

    def _make_pool(self, _):
        self.api.put(f"/v1/pools/{self.pool}", {"kind": "external"})
        self.api.post(f"/v1/pools/{self.pool}/resume")
        self.api.put(f"/v1/pools/{self.pool}/keys/x", {"concurrency": 2})

    def _make_rest(self, _):
        """What the samples of routes.py name."""
        self.api.put("/v1/alerts/x", {"http": self.nowhere})
        self.api.post("/v1/pools/alerts/resume")
        self.api.put("/v1/calendars/x", {"except": [], "timezone": "UTC", "all": True})
        self.api.put("/v1/secrets/x", {"value": "hush"})
        self.api.request("DELETE", "/v1/tokens/token")
        self.api.request("POST", "/v1/tokens", {"name": "x", "role": "read"})

    def _put(self, job):
        self.api.put(f"/v1/sets/{self.subject.set}", {"jobs": [job]})

    def _start(self):
        return self.api.post(f"/v1/jobs/{self.id}/run")["id"]

    def _fail(self):
        if self.pool.endswith("tasks"):
            self.api.settle(self.api.await_lease(self.pool), "fail", error="no")
            return
        self.api.post(f"/v1/pools/{self.pool}/resume")
        assert self.api.get(f"/v1/runs/{self.run}", wait=WAIT)["state"] == "failed"
        self.api.post(f"/v1/pools/{self.pool}/pause")


@dataclass(frozen=True, eq=False)
class Request:
    """A route with its sample from routes.py, or with a `body` and a `query` of its own.

    `state` is what the job must be for the request to have an effect: absent, harmless (stored with
    another action), idle, paused, or with a run that is open, leased or failed.
    """

    route: str
    state: str = "idle"
    variant: str = ""
    body: Callable = None
    query: dict = field(default_factory=dict)
    names: dict = field(default_factory=dict)
    finds: Callable = lambda stage, reply: True
    provoke: Callable = None  # For a stream: what makes the event.

    def __str__(self):
        return " ".join([self.route, *(f"{name}={value}" for name, value in self.query.items()),
                         self.variant]).strip()

    @property
    def writes(self):
        return bool(self.provoke) or not (self.route.startswith("GET") or "dry_run" in self.query)

"""The calls that many tests make, in the service's own words."""

import uuid

from .client import Client
from .timing import PATIENCE, eventually

WAIT = f"{PATIENCE}s"


def fields(**named):
    """A body from keyword arguments, where `in_` stands for `in`."""
    return {name.rstrip("_"): value for name, value in named.items()}


class Api(Client):
    def with_token(self, role, **grant):
        """Makes a token, and returns a client that uses it."""
        body = {"name": uuid.uuid4().hex, "role": role, **grant}
        return self.using(self.request("POST", "/v1/tokens", body).expect(201).json["token"])

    def submit(self, **job):
        return self.request("POST", "/v1/jobs", fields(**job)).expect(201).json

    def put_job(self, job_id, **job):
        return self.put(f"/v1/jobs/{job_id}", fields(**job))

    def batch(self, jobs):
        return self.post("/v1/batch", list(jobs))

    def job(self, job_id):
        return self.get(f"/v1/jobs/{job_id}")

    def job_ids(self, **filters):
        return [job["id"] for job in self.items("/v1/jobs", **filters)]

    def run(self, run_id):
        return self.get(f"/v1/runs/{run_id}")

    def runs(self, job_id=None, **filters):
        """Of one job or of all, oldest first."""
        return self.items(f"/v1/jobs/{job_id}/runs" if job_id else "/v1/runs", **filters)[::-1]

    def output(self, run, **query):
        return self.request("GET", f"/v1/runs/{run['id']}/output", **query).expect(200).text

    def run_once(self, **job):
        """Submits a job and returns its first run, finished."""
        run = self.post("/v1/jobs", fields(**job), wait=WAIT)["last_run"]
        assert run and run["finished_at"], f"still unfinished: {run}"
        return self.run(run["id"])

    def run_now(self, job_id, **body):
        """Triggers an extra run and returns it, finished."""
        return self.post(f"/v1/jobs/{job_id}/run", body or None, wait=WAIT)

    def why(self, job_id):
        """What `explain` says of the job's oldest run."""
        return self.get(f"/v1/jobs/{job_id}/explain", at=self.runs(job_id)[0]["due_at"])["detail"]

    def make_pool(self, name, kind, **settings):
        body = {"kind": kind, **settings}
        return self.request("PUT", f"/v1/pools/{name}", body).expect(201).json

    def pool(self, name):
        return self.get(f"/v1/pools/{name}")

    def stats(self, pool):
        return self.pool(pool)["stats"]

    def lease(self, pool="tasks", **request):
        """What can be leased at once."""
        body = {"worker": "tester", "wait": "0s", **request}
        return self.post(f"/v1/pools/{pool}/lease", body)["items"]

    def await_lease(self, pool="tasks", **request):
        (lease,) = self.lease(pool, wait=WAIT, max=1, **request)
        return lease

    def settle(self, lease, verb, **body):
        return self.post(f"/v1/leases/{lease['lease']}/{verb}", fields(**body))

    def await_job(self, job_id, state):
        return eventually(lambda: self.job(job_id), lambda job: job["state"] == state)

    def await_runs(self, job_id, count, **filters):
        """The matching runs, once there are at least so many."""
        return eventually(lambda: self.runs(job_id, **filters), lambda runs: len(runs) >= count)

    def await_run(self, job_id, state):
        """The job's oldest run in that state, once there is one."""
        runs = eventually(lambda: self.runs(job_id), lambda runs: _in_state(runs, state))
        return _in_state(runs, state)[0]

    def await_stats(self, pool, **wanted):
        return eventually(lambda: self.stats(pool), lambda stats: wanted.items() <= stats.items())

    def fence(self, **schedule):
        """Returns when a sentinel job, due a little later or as `schedule` says, has run.

        Whatever was free to start before it has by then a stored attempt. It leaves no trace.
        """
        run = self.run_once(http=f"{self.server.url}/healthz", pool="parallel",
                            **(schedule or {"in": "100ms"}))
        assert run["state"] == "succeeded"
        self.delete(f"/v1/jobs/{run['job']}", purge="true")


def _in_state(runs, state):
    return [run for run in runs if run["state"] == state]

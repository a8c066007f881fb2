"""Clean-up by --keep and by a job's own keep."""

from harness import SECOND, WAIT, eventually, ms, now_ms


def await_gone(api, path):
    eventually(lambda: api.request("GET", path).status == 404)


def test_finished_jobs_go_and_failures_stay_four_times_as_long(new_server):
    api = new_server(keep="1s").start().api
    api.submit(id="live", in_="1h", command="true")
    api.run_once(id="treasured", command="true", keep="1d")
    failed, succeeded = (api.post("/v1/jobs", {"command": command}, wait=WAIT)["last_run"]
                         for command in ("false", "echo hello"))
    for run, kept_ms in ((succeeded, SECOND), (failed, 4 * SECOND)):
        await_gone(api, f"/v1/jobs/{run['job']}")
        assert now_ms() >= ms(run["finished_at"]) + kept_ms
        api.refused(404, "GET", f"/v1/runs/{run['id']}/output")
    assert api.job_ids() == ["treasured", "live"]
    assert [run["job"] for run in api.runs()] == ["treasured"]


def test_a_jobs_own_keep_may_be_shorter(api):
    api.run_once(id="usual", command="true")
    api.submit(id="brief", in_="1h", command="true", keep="1s")
    api.delete("/v1/jobs/brief")
    await_gone(api, "/v1/jobs/brief")
    assert api.job_ids() == ["usual"]


def test_a_live_job_keeps_its_ten_newest_runs(api, receiver):
    api.submit(id="live", every="1h", http=receiver.url, keep="1s")
    runs = [api.run_now("live") for _ in range(15)]
    api.submit(id="sentinel", http=receiver.url, keep="1s")
    await_gone(api, "/v1/jobs/sentinel")
    assert eventually(lambda: api.runs("live"), lambda kept: len(kept) <= 10) == runs[-10:]

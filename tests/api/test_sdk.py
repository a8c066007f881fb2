"""The libraries in sdk/, built as packages and installed outside the checkout."""

import base64
import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import HOLD, PATIENCE, WAIT, Answer, eventually, outcomes
from harness.clock import START, advance
from harness.relay import Relay

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
IDLE = {"manual": True, "task": {}}
INSTALL = """set -e
"$0/scripts/sdk" .
"$1" -m pip install --quiet --no-index --no-compile --target . ./*.whl &
echo '{"type":"module"}' > package.json
npm install --offline --no-audit --no-fund --loglevel=error ./*.tgz
wait $!
"""


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A user's folder with both packages in it. Parallel test processes share one."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "sdk-project"
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "sdk_user.mjs").exists():
            subprocess.run(["bash", "-c", INSTALL, ROOT, sys.executable], cwd=folder, check=True)
            for name in "sdk_user.py", "sdk_user.mjs":
                shutil.copy(HERE / name, folder)
    return folder


class Library:
    """Starts programs that use one library. They reach the server through `line`."""

    def __init__(self, language, project, server, line):
        self.language, self.project, self.server, self.line = language, project, server, line
        self.processes = []

    def start(self, name, *arguments, token=True):
        command = {"python": [sys.executable, f"{name}.py"], "js": ["node", f"{name}.mjs"]}
        env = {"PATH": os.environ["PATH"], "DUEWHEEL_URL": self.line.url,
               **({"DUEWHEEL_TOKEN": self.server.token} if token else {})}
        self.processes.append(subprocess.Popen(
            [*command[self.language], *arguments], cwd=self.project, env=env, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        return self.processes[-1]

    def worker(self, token=True, **settings):
        return self.start("sdk_user", "worker", json.dumps(settings), token=token)

    def client(self, token=True, **settings):
        """A function that calls a method by its name. An error comes back as {"raised": code}."""
        process = self.start("sdk_user", "client", json.dumps(settings), token=token)

        def call(name, *arguments, **options):
            print(json.dumps([name, arguments, options]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())
        return call

    def example(self, index):
        """Runs a block of the page, as written."""
        page = (ROOT / "docs/libraries.md").read_text()
        blocks = re.findall(rf"^```{self.language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
        suffix = {"python": "py", "js": "mjs"}[self.language]
        (self.project / f"example{index}.{suffix}").write_text(blocks[index])
        return self.start(f"example{index}")


@pytest.fixture
def server(request, new_server):
    return new_server(**getattr(request, "param", {})).start()


@pytest.fixture(params=["python", "js"])
def library(request, project, server):
    with Relay(server.url + "/", follow=server) as line:
        made = Library(request.param, project, server, line)
        yield made
        for process in made.processes:
            process.kill()
            process.communicate()


def finished(api, job_id):
    return api.get(f"/v1/jobs/{job_id}/runs/last", wait=WAIT)


def test_the_pages_examples_run(library):
    library.example(1)
    assert library.example(0).communicate(timeout=PATIENCE)[0] == "Hello, Ada\n"


def test_the_packages_carry_their_types(project):
    assert (project / "duewheel/py.typed").exists()
    (project / "typed.ts").write_text("""
        import { Client, Worker } from 'duewheel';
        const output: string = await new Client().output('a');
        // @ts-expect-error: an attempt is a number.
        new Worker(new Client(), output, (task) => task.attempt.length);""")
    subprocess.run([ROOT / "node_modules/.bin/tsc", "--noEmit", "--strict", "--skipDefaultLibCheck",
                    "--module", "node16", "--target", "es2022", "typed.ts"],
                   cwd=project, check=True)


def test_a_client_pages_quotes_ids_and_tells_what_was_refused(library, api):
    call, ids = library.client(), [f"a+b=c@d:{number}" for number in range(5)]
    for job_id in ids:
        assert call("put", job_id, {**IDLE, "labels": {"x": "1 +", "y": "2"}})["id"] == job_id
    api.submit(**IDLE, labels={"y": "2"})
    listed = call("jobs", limit=2, sort="id", label=["x=1 +", "y=2"])
    assert [job["id"] for job in listed] == ids

    assert call("pause", ids[0])["state"] == "paused"
    assert call("resume", ids[0])["state"] == "active"
    run = call("run", ids[0], input={"n": 1})
    (lease,) = call("lease", "tasks", wait=PATIENCE)
    assert (lease["run"], lease["input"]) == (run["id"], '{"n":1}')
    assert call("release", lease["lease"])["id"] == run["id"]
    assert call("cancel", ids[0], interrupt=True)["state"] == "cancelled"
    assert call("get_run", run["id"], wait=PATIENCE)["state"] == "cancelled"

    for suffix in "/runs", "?limit=1", "#x":
        assert call("get_job", ids[1] + suffix)["status"] == 404
    problem = api.refused(422, "POST", "/v1/jobs", {"task": 1, "evry": "1h"}).json
    assert call("submit", {"task": 1, "evry": "1h"}) == {
        "raised": "invalid", "status": 422, "detail": problem["detail"],
        "errors": problem["errors"]}


def test_a_client_repeats_only_what_is_safe_after_a_lost_reply(library, api):
    call = library.client()
    library.line.hang_up_after("POST /v1/jobs")
    job = call("submit", IDLE)
    library.line.hang_up_after("/run")
    run = call("run", job["id"])
    assert api.job_ids() == [job["id"]] and [run["id"]] == [one["id"] for one in api.runs()]
    assert len({call("submit", IDLE, idempotency_key="mine")["id"] for _ in range(2)}) == 1

    library.line.hang_up_after("PUT /v1/jobs")
    assert call("put", "same", IDLE)["id"] == "same"
    library.line.hang_up_after("PUT /v1/jobs")
    assert call("put", "debounce", {"in": "1h", "task": 1})["raised"] == "no_reply"


def test_a_client_obeys_retry_after_within_its_patience(library, listen, closed_address):
    proxy = listen(429, Answer(502, b"<html>"), Answer(503, headers={"Retry-After": 3600}), 200)
    call = library.client(url=f"{proxy.url}/under/")
    assert call("lease", "tasks") == {
        "raised": "http_502", "status": 502, "detail": "<html>", "errors": []}
    assert call("get_job", "a")["status"] == 503
    assert [request.path for request in proxy.requests] == [
        *["/under/v1/pools/tasks/lease"] * 2, "/under/v1/jobs/a"]
    call = library.client(url=f"http://{closed_address}", patience=0)
    assert call("get_job", "a")["raised"] == "unreachable"


def test_no_finished_task_is_repeated_through_a_crash(library, server, api, listen, background):
    work, call = listen(HOLD), library.client()
    job = {"task": {"fetch": work.url}}
    ids = [call("submit", job)["id"] for _ in range(5)]
    library.worker(concurrency=3, ttl=10 * PATIENCE)
    work.await_held(3)
    assert api.stats("tasks")["running"] == 3

    server.kill()
    before = library.line.connections
    work.script(Answer(body=b"done"))
    work.release(Answer(body=b"done"))
    late = background(call, "submit", job)
    eventually(lambda: library.line.connections >= before + 4)
    server.start()

    for job_id in [*ids, late.result(PATIENCE)["id"]]:
        run = api.await_run(job_id, "succeeded")
        assert (outcomes(run), api.output(run)) == (["succeeded"], "done")
    assert len(work.requests) == 6


def test_a_stop_waits_until_the_last_result_is_stored(library, server, api, listen):
    work = listen(HOLD)
    api.submit(id="begun", task={"fetch": work.url})
    worker = library.worker(ttl=10 * PATIENCE)
    work.await_held(1)
    api.submit(id="next", task={})

    worker.terminate()
    server.stop()
    library.line.hang_up_after("/complete")
    before = library.line.connections
    work.release()
    eventually(lambda: library.line.connections > before)
    server.start()

    assert worker.wait(PATIENCE) == 0
    assert outcomes(finished(api, "begun")) == ["succeeded"] and len(work.requests) == 1
    assert api.await_run("next", "queued")["attempts"] == []


def test_a_second_signal_or_a_refusal_ends_a_worker(library, api, listen):
    work = listen(HOLD)
    api.submit(task={"fetch": work.url})
    worker, tokenless = library.worker(), library.worker(token=False)
    work.await_held(1)
    assert eventually(lambda: worker.terminate() or worker.poll()) == -signal.SIGTERM
    assert tokenless.wait(PATIENCE) == 1


@pytest.mark.parametrize("server", [{"test_clock": START}], indirect=True, ids=["test clock"])
def test_heartbeats_keep_a_lease_and_notice_its_end(library, api):
    api.submit(id="slow", task={"await_loss": True})
    library.worker(ttl=0.06)
    run = api.await_run("slow", "running")
    for _ in range(3):
        advance(api, "40ms")
        # The first of these replies may be to a request from before.
        enough = library.line.round_trips + 2
        eventually(lambda: library.line.round_trips >= enough)
    assert outcomes(api.run(run["id"])) == [None]

    api.delete("/v1/jobs/slow", interrupt="true")
    api.submit(id="next", task={})
    api.await_run("next", "succeeded")


def test_what_a_handler_gives_becomes_the_result(library, api):
    library.worker()
    retry = {"attempts": 2, "backoff": "1ms"}
    api.submit(id="json", **IDLE)
    output = api.output(api.run_now("json", input="é"))
    assert json.loads(output) == {"job": "json", "attempt": 1, "input": "é"}
    for task, attempts, error in [({"crash": "oops"}, 2, "oops"), ({"fail": {}}, 2, "refused"),
                                  ({"fail": {"retry": False}}, 1, "refused"),
                                  ({"size": 1 << 20}, 1, "over 1 MiB")]:
        run = api.run_once(task=task, retry=retry)
        assert outcomes(run) == ["reported"] * attempts and error in run["error"]


def test_signatures_of_a_real_webhook(library, api, receiver):
    old, new, other = ("whsec_" + base64.b64encode(os.urandom(32)).decode() for _ in range(3))
    for key in old, new:
        api.put("/v1/secrets/hooks", {"value": key, "origins": [receiver.url]})
    api.run_once(http={"url": receiver.url, "body": "né", "sign": {"secret": "hooks"}})
    (request,), call = receiver.requests, library.client()
    headers, body = request.headers, request.body.decode()

    assert call("is_signed", old, headers, body) is True
    assert call("is_signed", new, {name.title(): headers[name] for name in headers}, body) is True
    assert call("is_signed", other, headers, body) is False
    assert call("is_signed", new, headers, body + " ") is False
    assert call("is_signed", new, headers, body, tolerance=-1) is False
    assert call("is_signed", new, {}, body) is False
    for name in "webhook-id", "webhook-timestamp", "webhook-signature":
        for value in "", "é", "9" * 400:
            assert call("is_signed", new, {**headers, name: value}, body) is False


def test_a_handler_gives_live_output_and_output_with_a_failure(library, api, listen):
    work = listen(HOLD)
    library.worker()
    api.submit(id="live", task={"log": "halfway\n", "fetch": work.url})
    work.await_held(1)
    assert api.output(api.await_run("live", "running")) == "halfway\n"
    work.release()
    failed = api.run_once(task={"fail": {"retry": False, "output": {"rows": 7}}})
    assert (failed["error"], api.output(failed)) == ("refused", '{"rows":7}')


def test_an_async_webhook_is_finished_without_a_token(library, api, listen):
    app, call = listen(202), library.client(token=False)
    for job_id in "good", "bad":
        api.submit(id=job_id, http={"url": app.url, "async": True})
    leases = {request.job: request.headers["duewheel-lease"] for request in app.await_requests(2)}

    assert "raised" not in call("extend", leases["good"], ttl=600, output="halfway\n")
    assert "raised" not in call("complete", leases["good"], output="done")
    assert "raised" not in call("fail", leases["bad"], "no", retry=False, output="why")

    good, bad = finished(api, "good"), finished(api, "bad")
    assert good["state"] == "succeeded" and api.output(good).endswith("done")
    assert (bad["state"], bad["error"], api.output(bad)) == ("failed", "no", "why")
    assert call("complete", leases["good"])["status"] == 409

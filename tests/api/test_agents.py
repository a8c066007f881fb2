"""Remote pools, and the agents that run their commands."""

import json
import os

import pytest

from harness import WAIT, ending, eventually, is_alive, outcomes
from harness.agent import agent_states

pytestmark = [pytest.mark.both_stores, pytest.mark.threads]

HELLO = {"id": "folder", "boot": "one", "version": "0", "slots": 4, "wait": "0s"}


@pytest.fixture
def server(new_server):
    started = new_server(allow_commands=None).start()
    started.api.make_pool("web", "remote")
    return started


@pytest.fixture
def agent(server, new_agent):
    return new_agent(server, "web", env={"HOST": "web-1", "OTHER": "x"}, pass_env="HOST").start()


class Impostor:
    """Speaks as an agent does, for tests that choose what it says."""

    def __init__(self, api, pool="web", name="fake"):
        self.api = api.with_token("agent", pools=[pool])
        self.path = f"/v1/pools/{pool}/agents/{name}"

    def poll(self, **more):
        return self.api.post(f"{self.path}/poll", HELLO | more)

    def await_order(self, **more):
        return eventually(lambda: self.poll(**more)["start"])[0]

    def report(self, lease, **more):
        body = {"id": "folder", "lease": lease, "outcome": "succeeded", "code": 0, **more}
        return self.api.request("POST", f"{self.path}/report", body)


def test_a_command_runs_in_the_agents_environment(api, agent):
    line = 'echo "$HOST ${OTHER-unset} ${DUEWHEEL_TOKEN-unset} $DUEWHEEL_JOB $PWD"; cat; exit 4'
    run = api.run_once(id="a", pool="web", command={"run": line, "stdin": "fed"})
    assert api.output(run) == f"web-1 unset unset a {agent.home}\nfed"
    assert (run["attempts"][0]["exit_code"], run["attempts"][0]["worker"]) == (4, "host")
    assert ending(api.run_once(pool="web", command=["no-such-program"])) == ("failed", "launch")
    run = api.run_once(pool="web", command="sleep 60", timeout="100ms")
    assert ending(run) == ("failed", "timeout")
    assert "commands" in api.refused(403, "POST", "/v1/jobs", {"command": "true"}).text


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may change user")
def test_it_runs_as_the_jobs_user(api, agent):
    run = api.run_once(pool="web", command={"run": "id -un", "user": "nobody", "cwd": "/"})
    assert api.output(run) == "nobody\n"


def test_output_is_live_and_a_cancel_is_prompt(api, agent, gate):
    api.submit(id="a", pool="web", command=f"trap 'echo bye; exit' TERM; echo hello; {gate.hold}")
    (pid,) = gate.await_pids(1)
    stream = api.open("GET", "/v1/jobs/a/runs/last/output", connection=api.connect(), follow="true")
    assert stream.readline() == b"hello\n"
    assert agent_states(api, "web") == {"host": "busy"}
    api.delete("/v1/jobs/a", interrupt="true")
    assert stream.read().endswith(b"bye\n")
    api.await_run("a", "cancelled")
    assert not is_alive(pid)


def test_long_and_binary_output_is_kept_as_a_local_commands_is(new_server, api, agent):
    job = {"command": r"printf '\377\000'; seq 400000"}
    outputs = [each.request("GET", f"/v1/runs/{each.run_once(**job, **pool)['id']}/output").body
               for each, pool in [(api, {"pool": "web"}), (new_server().start().api, {})]]
    assert outputs[0] == outputs[1] and outputs[0].endswith(b"\n400000\n")


def test_the_pool_shows_its_agents_and_explain_tells_of_none(server, api, new_agent):
    api.submit(id="a", pool="web", command="true")
    api.await_run("a", "queued")
    assert "duewheel agent --pool web" in api.why("a")
    agent = new_agent(server, "web").start()
    api.await_run("a", "succeeded")
    eventually(lambda: agent_states(api, "web"), {"host": "idle"}.__eq__)
    agent.stop()
    assert agent_states(api, "web") == {"host": "stopped"}


def test_agents_share_the_work_within_their_own_limits(server, api, new_agent, gate):
    for name in "ab":
        new_agent(server, "web", name, max_commands=2).start()
    api.batch([{"pool": "web", "command": gate.hold}] * 5)
    gate.await_pids(4)
    api.await_stats("web", running=4, queued=1)
    assert [each["running"] for each in api.pool("web")["agents"]] == [2, 2]
    gate.open()
    api.await_stats("web", succeeded=5)


@pytest.mark.parametrize("flags, cause", [
    ({"pool": "tasks"}, "pool"), ({"url": "localhost:1"}, "http://"), ({"name": "a b"}, "name"),
    ({"env": {"DUEWHEEL_TOKEN": "not-a-token-of-this-server"}}, "token")])
def test_a_mistake_in_its_setup_stops_it_with_the_cause(server, new_agent, flags, cause):
    agent = new_agent(server, "web", env=flags.get("env"))
    agent.flags.update({name: value for name, value in flags.items() if name != "env"})
    assert cause in agent.failed_start()


def test_on_start_means_once_for_each_boot_of_each_host(server, api):
    one, other = Impostor(api), Impostor(api, name="other")
    one.poll()
    api.submit(id="a", pool="web", on_start=True, command="true")
    server.restart()
    assert one.poll()["start"] == []
    for host, boot in (one, "two"), (other, "one"):
        host.report(host.await_order(boot=boot)["lease"]).expect(200)
        assert host.poll(boot=boot)["start"] == []
    assert [api.run(run["id"])["attempts"][0]["worker"] for run in api.runs("a")] == [
        "fake", "other"]


def test_silence_is_told_of_and_nobody_takes_over(api, agent, receiver, gate):
    api.put("/v1/alerts/ops", {"http": receiver.url, "silent_after": "1s"})
    api.submit(id="a", pool="web", command=f"{gate.hold}; echo late", on_interrupt="retry")
    gate.await_pids(1)
    agent.kill()
    assert b"silent" in eventually(lambda: receiver.requests)[0].body
    assert Impostor(api).poll()["start"] == []
    assert agent_states(api, "web")["host"] == "silent"
    assert "agent host has been silent" in api.why("a")
    gate.open()
    agent.start()
    run = api.await_run("a", "succeeded")
    assert (outcomes(run), api.output(run)) == (["succeeded"], "late\n")


def test_a_host_that_has_booted_since_has_lost_its_command(api):
    host = Impostor(api)
    api.submit(id="a", pool="web", command="true")
    host.await_order()
    assert host.poll(boot="two")["start"] == []
    assert ending(api.await_run("a", "failed")) == ("failed", "interrupted")


@pytest.mark.parametrize("role", ["worker", "write"])
def test_other_tokens_cannot_lease_forge_or_alter_an_agents_work(api, role):
    host, other = Impostor(api), api.with_token(role)
    api.batch({"id": name, "pool": "web", "command": "true"} for name in "ab")
    lease = host.await_order(slots=1)["lease"]
    before = api.runs()
    result = {"id": "folder", "lease": lease, "outcome": "succeeded"}
    for caller in other, api:
        for path, body in [
                ("/v1/pools/web/lease", {"worker": "fake", "wait": "0s"}),
                (f"{host.path}/poll", HELLO), (f"{host.path}/report", result),
                (f"{host.path}/leave", {"id": "folder"}), (f"/v1/leases/{lease}/complete", {}),
                (f"/v1/leases/{lease}/fail", {"error": "x"}), (f"/v1/leases/{lease}/extend", {})]:
            assert caller.request("POST", path, body).status in (403, 404, 409, 422), path
    for method, path, body in [
            ("POST", "/v1/jobs", {"pool": "web", "command": "id"}),
            ("PATCH", "/v1/jobs/b", {"command": "id"}), ("DELETE", "/v1/jobs/a", None),
            ("POST", "/v1/jobs/a/run", None), ("PUT", "/v1/pools/web", {"kind": "external"})]:
        other.refused(403, method, path, body)
    assert api.runs() == before
    host.report(lease).expect(200)


def test_an_agent_gets_no_job_or_secret_of_another_pool(api):
    api.make_pool("db", "remote")
    for name in "web", "db":
        api.put(f"/v1/secrets/{name}", {"value": f"key-of-{name}"})
        api.submit(id=name, pool=name, command={"run": "true", "env": {"K": {"secret": name}}})
    web, db = Impostor(api), Impostor(api, "db")
    theirs = db.await_order()["lease"]
    order = web.await_order()
    assert "key-of-web" in json.dumps(order) and "key-of-db" not in json.dumps(order)
    assert web.report(theirs).status in (403, 404, 409)
    assert Impostor(api, "db", "neighbour").report(theirs).status in (403, 404, 409)
    web.api.refused(403, "POST", f"{db.path}/poll", HELLO)
    for path in "/v1/jobs", "/v1/jobs/web", "/v1/secrets", "/v1/events", "/v1/pools/web":
        web.api.refused(403, "GET", path)
    assert api.runs("db")[0]["state"] == "running"


@pytest.mark.postgres
def test_an_agent_on_one_node_runs_what_another_was_given(cluster, new_agent, gate):
    first, second = cluster.add("first"), cluster.add("second")
    first.api.make_pool("web", "remote")
    new_agent(first, "web").start()
    second.api.submit(id="a", pool="web", command=f"echo hello; {gate.hold}")
    gate.await_pids(1)
    eventually(lambda: second.api.output(second.api.runs("a")[0]), "hello\n".__eq__)
    assert agent_states(second.api, "web") == {"host": "busy"}
    second.api.delete("/v1/jobs/a", interrupt="true")
    second.api.await_run("a", "cancelled")
    run = second.api.post("/v1/jobs", {"pool": "web", "command": "true"}, wait=WAIT)["last_run"]
    assert run["state"] == "succeeded"


def test_under_another_name_it_still_reports_what_it_has(api, agent, gate):
    api.submit(id="a", pool="web", command=f"{gate.hold}; echo done")
    gate.await_pids(1)
    agent.crash_and_restart(name="renamed")
    gate.open()
    assert api.output(api.await_run("a", "succeeded")) == "done\n" and len(gate.pids()) == 1
    eventually(agent.spools, [].__eq__)
    agent.restart()
    assert agent_states(api, "web") == {"host": "stopped", "renamed": "idle"}


def test_a_restart_is_no_boot_even_if_it_stops_its_commands(api, agent):
    api.submit(id="a", pool="web", on_start=True, command="true")
    agent.restart(stop_commands=True)
    api.run_once(pool="web", command="true")
    assert api.runs("a") == []

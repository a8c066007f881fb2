"""A command goes on while its server or its agent is away, and its result is not lost."""

import os
import resource
import signal

import pytest

from harness import ending, eventually, is_alive, outcomes, size
from harness.processes import children
from harness.store_files import traces

pytestmark = [pytest.mark.both_stores, pytest.mark.threads]


@pytest.fixture
def server(new_server):
    return new_server(shutdown_grace="0s").start()


@pytest.fixture(params=["server", "server of an agent", "agent"])
def absentee(request, server, new_agent):
    """What the test stops. The pool `work` runs its commands, locally or on an agent."""
    if request.param == "server":
        server.api.make_pool("work", "cached")
        return server
    server.api.make_pool("work", "remote")
    agent = new_agent(server, "work", shutdown_grace="0s").start()
    return agent if request.param == "agent" else server


def start(api, gate, command, **job):
    api.submit(id="a", pool="work", command=command, **job)
    (pid,) = gate.await_pids(1)
    return pid


def test_a_command_ends_with_all_of_its_output_across_a_restart(api, absentee, gate):
    lines = size(3, 30)
    start(api, gate, f"{gate.note()}; for n in $(seq {lines}); do echo $n; sleep {size(0.1, 1)}; "
                     f"done; {gate.wait}; echo end >&2")
    absentee.restart()
    assert api.runs("a")[0]["state"] == "running"
    gate.open()
    run = api.await_run("a", "succeeded")
    assert outcomes(run) == ["succeeded"]
    assert api.output(run).split() == [*map(str, range(1, lines + 1)), "end"]


def test_one_that_ends_after_a_kill_is_recorded_by_the_next_start(api, absentee, gate):
    start(api, gate, f"echo before; {gate.hold}; echo after; exit 3")
    absentee.kill()
    gate.open()
    gate.await_deaths()
    absentee.start()
    run = api.await_run("a", "failed")
    assert (ending(run), run["attempts"][0]["exit_code"]) == (("failed", "exit_code"), 3)
    assert api.output(run) == "before\nafter\n"
    eventually(absentee.spools, [].__eq__)


def test_overlap_holds_meanwhile_and_a_cancel_reaches_it(api, absentee, gate):
    pid = start(api, gate, f"echo up; {gate.hold}", every="100ms", overlap="skip")
    absentee.crash_and_restart()
    skips = len(api.runs("a", state="skipped"))
    api.await_runs("a", max(skips, 1), state="skipped")
    run = api.await_run("a", "running")
    eventually(lambda: api.output(run), "up\n".__eq__)
    api.delete("/v1/jobs/a", interrupt="true")
    api.await_run("a", "cancelled")
    assert gate.pids() == [pid] and not is_alive(pid)


def test_its_timeout_holds_while_nobody_watches(api, absentee, gate):
    start(api, gate, gate.hold, timeout="1s")
    absentee.kill()
    gate.await_deaths()
    absentee.start()
    assert api.await_run("a", "failed")["reason"] == "timeout"


def test_the_next_step_is_handed_its_output_and_no_file_shows_a_secret(api, absentee, gate):
    api.put("/v1/secrets/key", {"value": "s3cret-value", "pools": ["work"]})
    first = {"run": f'echo "$KEY"; {gate.hold}', "env": {"KEY": {"secret": "key"}}}
    api.submit(id="a", pool="work", steps=[{"command": first}, {"command": "wc -c"}])
    gate.await_pids(1)
    eventually(lambda: api.output(api.runs("a")[0]))
    assert not traces(absentee, b"s3cret-value")
    absentee.crash_and_restart()
    gate.open()
    run = api.await_run("a", "succeeded")
    assert api.output(run) == "13\n" and "s3cret" not in api.output(run, attempt=1)


def test_on_start_does_not_double_a_run_that_lives_on(server, api, gate):
    api.submit(id="a", on_start=True, overlap="allow", command=gate.hold)
    server.restart()
    gate.await_pids(1)
    server.restart()
    api.fence()
    assert len(api.runs("a")) == len(gate.pids()) == 1


def test_what_was_shown_is_kept_if_the_keeper_is_killed_too(server, api, gate):
    api.submit(id="a", command=f"echo shown; {gate.hold}")
    gate.await_pids(1)
    eventually(lambda: api.output(api.runs("a")[0]))
    (keeper,) = children(server.process.pid)
    server.kill()
    os.kill(keeper, signal.SIGKILL)
    gate.await_deaths()
    run = server.start().api.await_run("a", "failed")
    assert (run["reason"], api.output(run)) == ("interrupted", "shown\n")
    assert api.run_once(command="true")["state"] == "succeeded"


def test_a_command_that_its_keeper_cannot_take_waits_and_spends_no_attempt(server, api):
    api.run_once(command="true")
    (keeper,) = children(server.process.pid)
    usual = resource.prlimit(keeper, resource.RLIMIT_NOFILE)
    resource.prlimit(keeper, resource.RLIMIT_NOFILE, (3, usual[1]))
    due = api.submit(id="a", command="true")["created_at"]
    eventually(lambda: "could not take it" in api.get("/v1/jobs/a/explain", at=due)["detail"])
    eventually(lambda: "could not take it" in server.stderr)
    resource.prlimit(keeper, resource.RLIMIT_NOFILE, usual)
    assert outcomes(api.await_run("a", "succeeded")) == ["succeeded"]


def test_an_agent_says_that_its_keeper_cannot_take_a_command_and_asks_again(server, api, new_agent):
    api.make_pool("work", "remote")
    agent = new_agent(server, "work").start()
    api.run_once(command="true", pool="work")
    (keeper,) = children(agent.process.pid)
    usual = resource.prlimit(keeper, resource.RLIMIT_NOFILE)
    resource.prlimit(keeper, resource.RLIMIT_NOFILE, (3, usual[1]))
    api.submit(id="a", command="true", pool="work")
    # Left to the end of each long poll, five tries would outlast the patience.
    eventually(lambda: agent.stderr.count("could not take it") >= 5)
    resource.prlimit(keeper, resource.RLIMIT_NOFILE, usual)
    assert outcomes(api.await_run("a", "succeeded")) == ["succeeded"]


@pytest.mark.postgres
def test_no_other_node_takes_over_a_command_that_lives_on(cluster, gate):
    first = cluster.add("first")
    first.api.submit(id="a", command=f"{gate.hold}; echo done", on_interrupt="retry")
    gate.await_pids(1)
    second = cluster.add("second")
    first.restart(shutdown_grace="0s")
    first.stop()
    eventually(lambda: second.api.runs("a")[0].get("silent_since"))
    assert "node first has been silent" in second.api.why("a")
    gate.open()
    first.start()
    run = second.api.await_run("a", "succeeded")
    assert (outcomes(run), second.api.output(run)) == (["succeeded"], "done\n")
    assert len(gate.pids()) == 1

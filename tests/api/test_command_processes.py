"""What a command inherits from the server, and what ends with it."""

import os
import resource
import shlex
import signal
from contextlib import suppress

import pytest

from harness import ending, eventually, is_alive


def in_own_group(gate, before=""):
    """GNU timeout makes a process group for itself and its child."""
    return f"timeout 600 sh -c {shlex.quote(before + gate.hold)}"


@pytest.mark.parametrize("end", ["timeout", "cancel", "stop", "kill"])
def test_a_child_in_a_group_of_its_own_ends_with_the_command(new_server, gate, end):
    server = new_server(shutdown_grace="0s", stop_commands=True).start()
    server.api.submit(id="a", command=f"{in_own_group(gate)}; echo done",
                      timeout="2s" if end == "timeout" else "1h")
    (pid,) = gate.await_pids(1)
    if end in ("stop", "kill"):
        getattr(server, end)()
        gate.await_deaths()
    else:
        if end == "cancel":
            server.api.delete("/v1/jobs/a", interrupt="true")
        server.api.await_run("a", "failed" if end == "timeout" else "cancelled")
    assert not is_alive(pid)


def test_a_command_that_is_being_started_dies_with_the_server(shimmed, system, gate):
    api = shimmed.start().api
    api.post("/v1/pools/commands/pause")
    api.submit(command=gate.hold)
    system.dies_at_spawn = True
    with suppress(ConnectionError):
        api.post("/v1/pools/commands/resume")
    shimmed.await_exit(-signal.SIGKILL)
    eventually(lambda: system.orphan_pid and not is_alive(system.orphan_pid))


def test_a_child_in_a_group_of_its_own_may_tidy_up(api, gate):
    tidy = "trap 'sleep 0.1; echo tidied; exit' TERM; "
    api.submit(id="a", command=f"{in_own_group(gate, tidy)}; echo done")
    gate.await_pids(1)
    api.delete("/v1/jobs/a", interrupt="true")
    assert "tidied" in api.output(api.await_run("a", "cancelled"))


def test_a_command_that_a_signal_ends_leaves_nothing_behind(api, gate):
    run = api.run_once(command=f"({gate.wait}) & {gate.note('$!')}; kill -KILL $$")
    assert (ending(run), run["attempts"][0]["signal"]) == (("failed", "signal"), 9)
    assert not is_alive(*gate.pids())


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may use su without a password")
@pytest.mark.parametrize("end", ["cancel", "kill"])
@pytest.mark.parametrize("switch", ["su", "/sbin/runuser"])
def test_what_su_has_started_ends_with_the_command(new_server, switch, end):
    server = new_server(stop_commands=True).start()
    api = server.api
    api.submit(id="a", command=f"{switch} nobody -s /bin/sh -c 'sleep 300 & echo $!; wait'; true")
    run = api.await_run("a", "running")
    pid = int(eventually(lambda: api.output(run)))
    if end == "kill":
        server.kill()
        eventually(lambda: not is_alive(pid))
    else:
        api.delete("/v1/jobs/a", interrupt="true")
        api.await_run("a", "cancelled")
    assert not is_alive(pid)


def test_what_left_the_session_is_left_alone(api, gate):
    api.submit(id="a", command=f"setsid sh -c {shlex.quote(gate.hold)} & wait")
    (pid,) = gate.await_pids(1)
    api.delete("/v1/jobs/a", interrupt="true")
    api.await_run("a", "cancelled")
    assert is_alive(pid)


def test_it_gets_the_limit_on_descriptors_that_the_server_started_with(new_server):
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1000, usual[1]))
    try:
        api = new_server().start().api
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, usual)
    assert api.output(api.run_once(command="ulimit -Sn; ulimit -Hn")) == f"1000\n{usual[1]}\n"


def test_passed_variables_lie_between_the_defaults_and_the_jobs_own(new_server):
    env = {"A": "a=1", "B": "b", "EMPTY": "", "TZ": "Asia/Tokyo", "PGPASSWORD": "p", "OTHER": "x"}
    server = new_server(env=env, pass_env="A,B,EMPTY,TZ,PGPASSWORD,ABSENT", store=None).start()
    line = 'echo "$A $B ${EMPTY-unset} $TZ $PGPASSWORD ${OTHER-unset} ${ABSENT-unset}"'
    run = server.api.run_once(command={"run": line, "env": {"B": "own"}})
    assert server.api.output(run) == "a=1 own  Asia/Tokyo p unset unset\n"
    assert "ABSENT: this process has no such variable" in server.stderr


@pytest.mark.parametrize("name", [f"DUEWHEEL_{end}" for end in ("TOKEN", "STORE", "PROXY", "SMTP")])
def test_the_servers_own_credentials_are_not_passed(new_server, name):
    assert "credential" in new_server(pass_env=name).failed_start()

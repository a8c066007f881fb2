"""How a command is started, ended and recorded."""

import os
import pwd
import signal

import pytest

from harness import SECOND, ending, is_alive, ms

KIB = 1024


def output_of(api, command, **job):
    run = api.run_once(command=command, **job)
    assert run["state"] == "succeeded", (run, api.output(run))
    return api.output(run)


@pytest.mark.parametrize("command, output", [
    ("echo $((6 * 7)) | tr 4 X", "X2\n"),
    (["printf", "%s|", "$HOME", "a b", "*", ""], "$HOME|a b|*||"),
    ({"run": ["echo", "$HOME"]}, "$HOME\n"),
    ({"run": "echo ${BASH_VERSION:+bash}", "shell": "/bin/bash"}, "bash\n"),
    ({"run": 'echo "$NOTE"', "env": {"NOTE": "$HOME `id` é"}}, "$HOME `id` é\n"),
    ({"run": "pwd", "cwd": "/usr"}, "/usr\n"),
    ({"run": 'test . -ef "$HOME/.." && echo above', "cwd": "~/.."}, "above\n"),
    ({"run": "cat", "stdin": "two\nlines"}, "two\nlines"),
    ({"run": "wc -c", "stdin": "x" * 500_000}, "500000\n"),
    ({"run": "echo unread", "stdin": "x" * 500_000}, "unread\n"),
    ("cat", ""),
    ("echo problem >&2", "problem\n"),
    ("ls /proc/$$/fd; true", "0\n1\n2\n"),
], ids=lambda value: str(value)[:40])
def test_ways_to_run(shared_api, command, output):
    assert output_of(shared_api, command) == output


def test_the_environment_is_clean(new_server):
    api = new_server(env={"CLOUD_PASSWORD": "private", "DUEWHEEL_KEEP": "1d"}).start().api
    run = api.run_once(command={"run": ["env"], "env": {"MINE": "1"}}, every="1h", in_="0s",
                       timezone="Asia/Tokyo")
    env = dict(line.split("=", 1) for line in api.output(run).splitlines())
    assert all(env.pop(name) for name in ("PATH", "HOME", "LOGNAME", "LANG"))
    assert env == {"TZ": "Asia/Tokyo", "MINE": "1", "DUEWHEEL_JOB": run["job"],
                   "DUEWHEEL_RUN": run["id"], "DUEWHEEL_DUE": run["due_at"],
                   "DUEWHEEL_ATTEMPT": "1"}


def test_a_program_is_looked_up_in_the_jobs_own_path(shared_api, tmp_path):
    (tmp_path / "greet").write_text("#!/bin/sh\necho found\n")
    (tmp_path / "greet").chmod(0o755)
    assert output_of(shared_api, {"run": ["greet"], "env": {"PATH": str(tmp_path)}}) == "found\n"


def test_it_leads_its_own_group(shared_api):
    pid, _, _, _, group, *_ = output_of(shared_api, ["cat", "/proc/self/stat"]).split()
    assert pid == group


def test_no_signal_is_blocked_or_ignored(shared_api):
    lines = output_of(shared_api, ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"])
    ordinary_signals = (1 << 31) - 1
    assert [int(mask, 16) & ordinary_signals for mask in lines.split()[1::2]] == [0, 0]


def test_the_servers_own_user_may_be_named(shared_api):
    name = pwd.getpwuid(os.geteuid()).pw_name
    assert output_of(shared_api, {"run": "id -un", "user": name}) == f"{name}\n"


def test_another_user_needs_a_root_server(shared_api):
    run = shared_api.run_once(command={"run": "id -un", "user": "daemon", "cwd": "/"})
    if os.geteuid() == 0:
        assert shared_api.output(run) == "daemon\n"
    else:
        assert ending(run) == ("failed", "launch")


@pytest.mark.parametrize("command, state, code", [
    ("exit 0", "succeeded", 0),
    ("exit 3", "failed", 3),
    ("no-such-program", "failed", 127),
    ({"run": "exit 3", "ok": [0, 3]}, "succeeded", 3),
    ({"run": "exit 0", "ok": [3]}, "failed", 0),
], ids=str)
def test_the_exit_code_decides(shared_api, command, state, code):
    run = shared_api.run_once(command=command)
    assert ending(run) == (state, "exit_code" if state == "failed" else None)
    assert [attempt["exit_code"] for attempt in run["attempts"]] == [code]


def test_death_by_a_signal_is_recorded(shared_api):
    run = shared_api.run_once(command="kill -KILL $$")
    assert ending(run) == ("failed", "signal")
    assert run["attempts"][0]["signal"] == signal.SIGKILL


@pytest.mark.parametrize("command, words", [
    (["no-such-program"], "no-such-program"),
    (["/dev/null"], "/dev/null"),
    ({"run": "true", "cwd": "/no/such/folder"}, "/no/such/folder"),
    ({"run": "true", "shell": "/no/such/shell"}, "/no/such/shell"),
    ({"run": "true", "user": "no-such-user"}, "no-such-user"),
], ids=str)
def test_a_failed_launch_names_the_cause(shared_api, command, words):
    run = shared_api.run_once(command=command)
    assert ending(run) == ("failed", "launch")
    assert words in run["attempts"][0]["error"]


@pytest.mark.parametrize("command, pointer", [
    ("", "/command"), ([], "/command"), (5, "/command"), (["echo", 5], "/command"),
    ({"cwd": "/"}, "/command"),
    ({"run": "true", "env": {"A=B": "x"}}, "/command/env"),
    ({"run": "true", "env": {"A": 1}}, "/command/env"),
    ({"run": "true", "ok": [256]}, "/command/ok"),
    ({"run": "true", "cwd": "relative"}, "/command/cwd"),
], ids=str)
def test_a_faulty_command_is_refused(shared_api, command, pointer):
    reply = shared_api.refused(422, "POST", "/v1/jobs", {"command": command})
    assert reply.pointers[0].startswith(pointer)


def test_a_timeout_ends_the_whole_group_and_keeps_the_output(api, gate):
    script = f"trap 'echo tidied; exit 0' TERM; ({gate.wait}) & {gate.note('$!')}; wait"
    run = api.run_once(command=script, timeout="2s")
    assert ending(run) == ("failed", "timeout")
    assert "tidied\n" in api.output(run)
    assert len(gate.pids()) == 1
    gate.await_deaths()


def test_what_ignores_term_is_killed_five_seconds_later(api, gate):
    api.submit(id="a", command=f"trap '' TERM; {gate.hold}")
    (pid,) = gate.await_pids(1)
    cancelled = api.delete("/v1/jobs/a", interrupt="true")
    run = api.await_run("a", "cancelled")
    assert ms(run["finished_at"]) >= ms(cancelled["updated_at"]) + 5 * SECOND - 1
    assert not is_alive(pid)


def test_what_it_leaves_in_the_background_is_left_alone(server, gate):
    output = output_of(server.api, f"({gate.wait}) & {gate.note('$!')}; echo done")
    assert output == "done\n"
    server.crash_and_restart()
    server.api.fence()
    assert is_alive(*gate.pids())


def test_output_up_to_a_mebibyte_is_whole(shared_api):
    assert output_of(shared_api, f"yes | head -c {1024 * KIB}") == "y\n" * (512 * KIB)


def test_longer_output_keeps_its_first_and_last_512_kib(shared_api):
    whole = "".join(f"{number}\n" for number in range(1, 1_000_001))
    output = output_of(shared_api, "seq 1000000")
    assert output.startswith(whole[:512 * KIB]) and output.endswith(whole[-512 * KIB:])
    assert len(output) < 1025 * KIB


def test_output_that_is_not_text_breaks_nothing(shared_api):
    run = shared_api.run_once(command=r"printf 'a\377\000z'")
    reply = shared_api.request("GET", f"/v1/runs/{run['id']}/output").expect(200)
    assert reply.body.startswith(b"a") and reply.body.endswith(b"z")

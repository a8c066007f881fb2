"""The client: each subcommand against a real server, as typed in a terminal."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

import pytest

from harness import HOUR, MINUTE, PATIENCE, Answer, eventually, run_program
from harness.clock import START, advance, at
from harness.server import binary, environment

TOKYO = {"TZ": "Asia/Tokyo"}  # The start is 09:00 there.
ROOT = Path(__file__).parents[2]
COMPLETION = ROOT / "packaging/duewheel.bash"


@pytest.fixture
def server(new_server, tmp_path):
    """In the usual folder, where the client looks."""
    return new_server(test_clock=START, data=tmp_path / ".local/state/duewheel").start()


@pytest.fixture
def client(server, tmp_path):
    def run(*arguments, status=0, **env):
        done = run_program(tmp_path, *arguments, env=TOKYO | env)
        assert done.returncode == status, done.stderr
        return done
    return run


@pytest.fixture
def launch(server, tmp_path):
    """Starts the client, and does not wait for it."""
    started = []

    def start(*arguments, **streams):
        started.append(subprocess.Popen(
            [binary(), *arguments], env=environment(tmp_path, TOKYO), text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def cells(text):
    return [re.split(r"\s{2,}", line) for line in text.splitlines()]


def test_add_takes_the_place_of_at(api, client, tmp_path):
    done = client("add", "--in", "10m", "--", "sh", "-c", 'echo "$1" in $PWD', "--help", "a  b")
    assert "2027-01-04 09:10:00" in done.stderr
    advance(api, "10m")
    assert client("logs", done.stdout.strip()).stdout == f"a  b in {tmp_path}\n"


@pytest.mark.parametrize("typed, offset", [
    ("18:30", 570 * MINUTE), ("8:00", 23 * HOUR), ("2027-01-04 10:00", HOUR), ("2h", 2 * HOUR),
    ("2027-01-04T03:00Z", 3 * HOUR)])
def test_a_typed_time_is_the_terminals(client, typed, offset):
    job = json.loads(client("add", "--at", typed, "--json", "--", "true").stdout)
    assert job["at"] == at(offset)


def test_add_ls_and_show(api, client):
    client("add", "--id", "a", "--cron", "30 2 * * *", "--timezone", "Europe/Berlin", "--label",
           "team=db", "tier=1=2", "--", "echo hi | wc")
    api.put("/v1/jobs/b", '{"in":"1h","task":{"price":1.10}}')
    header, b, a = cells(client("ls").stdout)
    assert header == ["ID", "STATE", "NEXT RUN", "LAST RUN", "SCHEDULE"]
    assert a == ["a", "active", "2027-01-04 10:30:00", "-", api.job("a")["summary"]]
    assert client("ls", "-q", "--label", "tier=1=2").stdout == "a\n"
    assert '"run":"echo hi | wc"' in client("show", "a").stdout
    for arguments in ["ls", "--json"], ["show", "b"], ["show", "b", "--json"]:
        assert '{"price":1.10}' in client(*arguments).stdout


def test_a_list_goes_through_its_pages_and_says_where_it_stops(api, client):
    api.batch([{"in": "1h", "task": 1}] * 1200)
    assert len(json.loads(client("ls", "--limit", "5000", "--json").stdout)) == 1200
    done = client("ls", "-q")
    assert len(done.stdout.split()) == 100 and "--limit" in done.stderr


def test_a_jobs_text_sends_the_terminal_no_control_code(api, client):
    evil = "a\x1b[2J\x9b31m\r\nb\u202e\x07"
    api.put_job("j", task=evil, description=evil, labels={"x": evil}, retry={"attempts": 1})
    run = api.settle(api.await_lease(), "fail", error=evil)
    for arguments in ["ls"], ["runs"], ["show", "j"], ["show", run["id"]], ["why", "j"]:
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", client(*arguments).stdout)
    assert "a\ufffd[2J" in client("runs").stdout and len(client("runs").stdout.splitlines()) == 2


def test_a_table_fits_the_terminal(api, launch):
    api.put_job("j", task=1, retry={"attempts": 1})
    api.settle(api.await_lease(), "fail", error="字" * 100)
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    assert launch("runs", "j", stdout=theirs).wait(PATIENCE) == 0
    os.close(theirs)
    shown = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while part := terminal.read(4096):
            shown += part
    row = shown.decode().splitlines()[1]
    assert row.endswith("字…") and len(row) + row.count("字") in (79, 80)


@pytest.mark.parametrize("command, status", [
    ("echo out", 0), ("echo out; exit 3", 3), ("echo out; kill -9 $$", 137)])
def test_run_follows_and_exits_as_the_run_did(api, client, command, status):
    api.put_job("j", manual=True, command=command)
    assert client("run", "j", "-f", status=status).stdout == "out\n"


def test_run_follows_through_steps_and_retries(api, launch, listen):
    app = listen(Answer(500, b"no\n"), Answer(200, b"yes\n"))
    api.put_job("j", manual=True, steps=[{"command": "cat"}, {"http": app.url}])
    follower = launch("run", "j", "--input", "hello\n", "-f")
    assert "500; the next attempt is at" in follower.stderr.readline()
    advance(api, "1m")
    assert follower.communicate(timeout=PATIENCE)[0] == "hello\nno\nyes\n"
    assert follower.returncode == 0


def test_logs_follows_a_run_that_is_under_way_until_it_is_cancelled(api, client, launch, gate):
    api.put_job("j", command=f"echo first; {gate.hold}")
    run = api.await_run("j", "running")
    follower = launch("logs", "-f", "j")
    assert follower.stdout.readline() == "first\n"
    client("cancel", run["id"])
    assert "cancelled" in follower.communicate(timeout=PATIENCE)[1]


def test_following_outlasts_a_restart_of_the_server(server, api, launch):
    api.post("/v1/pools/commands/pause")
    api.put_job("j", manual=True, command="echo after")
    follower = launch("run", "j", "-f")
    api.await_run("j", "queued")
    server.restart()
    api.post("/v1/pools/commands/resume")
    assert follower.communicate(timeout=PATIENCE)[0] == "after\n" and follower.returncode == 0


def test_runs_why_and_retry(api, client, tmp_path):
    api.put_job("j", cron="0 * * * *", command=f"test -e {tmp_path}/there && echo found")
    assert "upcoming" in client("why", "j").stdout
    advance(api, "2h")
    run = api.runs("j")[-1]["id"]
    assert cells(client("runs", "--since", "30m").stdout)[1:] == [
        [run, "j", "failed", "2027-01-04 11:00:00", "0s", "the command exited with code 1"]]
    assert run in client("why", "j").stdout
    assert "not_due" in client("why", "j", "--at", "10:30").stdout
    assert "exit code 1" in client("show", run).stdout
    (tmp_path / "there").touch()
    assert client("retry", "j", "-f").stdout == "found\n"
    assert api.run(run)["state"] == "succeeded"


def test_pause_resume_and_cancel_one_job_or_many(api, client):
    api.batch({"id": name, "every": "1h", "task": 1} for name in ("a:1", "a:2", "b"))
    assert client("pause", "b", "--until", "2h").stdout == "Paused b until 2027-01-04 11:00:00\n"
    assert client("pause", "--prefix", "a:").stdout == "Paused 2 jobs\n"
    assert client("resume", "--all").stdout == "Resumed 3 jobs\n"
    assert client("cancel", "--all", "--dry-run").stdout == "That would cancel 3 jobs\n"
    reader = api.with_token("read").token
    assert client("cancel", "--all", "--dry-run", DUEWHEEL_TOKEN=reader).stdout == (
        "That matches 3 jobs, and would be refused: that needs the role write\n")
    for arguments in [], ["b", "--all"], ["--interrupt"]:
        assert "either an id" in client("cancel", *arguments, status=1, DUEWHEEL_ALL="true").stderr
    assert "takes no id" in client("cancel", "b", "--dry-run", status=1).stderr
    client("cancel", "b")
    assert api.job_ids(state="cancelled") == ["b"]


def test_apply_shows_the_differences_and_each_fault(api, client, tmp_path):
    def apply(*jobs, flags=(), status=0):
        (tmp_path / "shop.json").write_text(json.dumps({"jobs": jobs}, indent=1))
        return client("apply", "shop.json", *flags, status=status)

    a, b, c = ({"id": name, "every": "1h", "task": 1} for name in "abc")
    apply(a, b)
    changed = [a | {"every": "5m"}, c]
    assert apply(*changed, flags=["--dry-run"]).stdout.splitlines() == [
        "+ c", "~ a", '    every: "1h" -> "5m"', "- b",
        "Set shop: 1 created, 1 changed, 1 removed, 0 unchanged (a dry run: nothing was changed)"]
    assert api.job_ids(set="shop") == ["b", "a"]
    faults = apply(a | {"every": "x"}, b | {"evry": "1h"}, status=1).stderr
    assert len(re.findall(r"^line \d+: ", faults, re.MULTILINE)) == 2


def test_apply_takes_a_crontab_from_stdin(api, launch):
    applier = launch("apply", "-", "--set", "mine", "--paused", stdin=subprocess.PIPE)
    assert "At 03:00 every day" in applier.communicate("0 3 * * * true\n", PATIENCE)[0]
    assert len(api.job_ids(set="mine", state="paused")) == 1


def test_status(server, api, client):
    api.submit(in_="1h", task=1)
    shown = client("status").stdout
    assert server.url in shown and re.search(r"Jobs: +1 active\n", shown)


def test_a_token_from_the_disk_goes_only_to_its_own_server(server, client, listen):
    stranger = listen()
    assert "DUEWHEEL_TOKEN" in client("ls", status=1, DUEWHEEL_URL=stranger.url).stderr
    client("ls", http_proxy=stranger.url)
    server.kill()
    squatter = listen(address=("127.0.0.1", int(server.address.rpartition(":")[2])))
    assert "no server is running" in client("ls", "--data", server.data, status=1).stderr
    assert stranger.requests == squatter.requests == []


def test_another_server_is_named_by_its_folder_or_by_url_and_token(new_server, client, tmp_path):
    (tmp_path / "token").write_text("\ufeffa-token-of-my-own\r\n")
    other = new_server(token_file=tmp_path / "token").start()
    other.token = "a-token-of-my-own"
    other.api.put_job("theirs", manual=True, task=1)
    remote = {"DUEWHEEL_URL": other.url + "/", "DUEWHEEL_TOKEN": other.api.with_token("read").token}
    assert client("ls", "-q", "--data", other.data).stdout == "theirs\n"
    assert client("ls", "-q", **remote).stdout == "theirs\n"
    assert "role" in client("pause", "theirs", status=1, **remote).stderr


def test_what_is_not_duewheel_is_not_believed(client, listen):
    for answer in Answer(200, b"<html>"), Answer(302, headers={"Location": "/elsewhere"}):
        other = listen(answer)
        said = client("ls", status=1, DUEWHEEL_URL=other.url, DUEWHEEL_TOKEN="t").stderr
        assert "other than duewheel" in said and len(eventually(lambda: other.requests)) == 1


@pytest.mark.parametrize("words, offers", [
    (["show", "sh"], ["shop:a", "shop:b"]), (["why", "shop", ":", "a"], ["a"]),
    (["run", "--fo"], ["--follow"])])
def test_completion_knows_job_ids(api, tmp_path, words, offers):
    api.batch({"id": name, "manual": True, "task": 1} for name in ("shop:a", "shop:b", "other"))
    script = '''source "$1"; COMP_LINE=$2; COMP_POINT=${#2}; COMP_WORDS=("${@:3}")
                COMP_CWORD=$(($# - 3)); _duewheel "$3" "${@: -1}"; echo "${COMPREPLY[@]}"'''
    line = f"duewheel {words[0]} {''.join(words[1:])}"
    offered = subprocess.check_output(
        ["bash", "-c", script, "-", COMPLETION, line, binary(), *words],
        env=environment(tmp_path, {}), text=True)
    assert offered.split() == offers


def paste(page, home, prelude="", section=""):
    """The page's commands that use the client. The server is running already."""
    text = (ROOT / page).read_text().partition(section or "#")[2]
    blocks = re.findall(r"```sh\n(.*?)```", text.split("\n## ")[0] if section else text, re.DOTALL)
    script = "".join(block for block in blocks
                     if "duewheel " in block and not re.search("serve|curl|docker|scripts/", block))
    return subprocess.check_output(
        ["bash", "-ec", f'duewheel() {{ {binary()} "$@"; }}\n{prelude}\n{script}'], cwd=home,
        env=environment(home, {}), text=True)


def test_the_readmes_first_job_and_the_page_on_the_client(api, tmp_path):
    assert "good morning\n" in paste("README.md", tmp_path)
    assert "tidied up\n" in paste("docs/client.md", tmp_path)
    assert api.job("tidy")["state"] == "cancelled"


def test_the_cut_over_from_cron_and_back(api, client, tmp_path):
    line = "0 3 * * * echo swept"
    (tmp_path / "mine.cron").write_text(line + "\n")
    job_id = client("apply", "mine.cron", "--dry-run").stdout.split()[1]
    printed = paste("docs/from-cron.md", tmp_path, f"ID={job_id}; crontab() {{ echo '{line}'; }}",
                    "## The cut-over")
    assert "swept\n" in printed and "Resumed 1 job\n" in printed
    assert api.job(job_id)["state"] == "paused"


def test_the_cut_over_of_three_hosts(api, client, tmp_path):
    """Each host is a folder, and its `ssh` runs there."""
    hosts = "web-1", "web-2", "db"
    for host in hosts:
        (tmp_path / host).mkdir()
        (tmp_path / host / "cron").write_text("0 3 * * * pwd\n")
    prelude = f"""
        export PATH={Path(binary()).parent}:$PATH
        crontab() {{ if [ "$1" = -l ]; then cat cron; else rm cron; fi; }}
        ssh() {{ (cd "$1"; HOME=$PWD; shift; eval "$*"); }}
        start_agent() {{
            HOME=$PWD/$1 env $(cat "$1.agent") --name "$1" >/dev/null 2>&1 &
            agents="$agents $!"
        }}
        trap 'kill $agents; wait' EXIT
        duewheel() {{
            command duewheel "$@"
            if [ "$1" = add-agent ]; then start_agent "$2"; fi
        }}"""
    printed = paste("docs/from-cron.md", tmp_path, prelude, "## Several hosts")
    for host in hosts:
        (job,) = api.items("/v1/jobs", set=host)
        assert (job["state"], job["last_run"]["pool"]) == ("active", host)
        assert f"{tmp_path / host}\n" in printed and not (tmp_path / host / "cron").exists()
    assert re.search(r"web-2 +web-2 +stopped", client("status").stdout)
    assert "not remote" in client("add-agent", "http", status=1).stderr


def test_the_page_on_sets(api, tmp_path):
    assert "Set shop: 5 created" in paste("docs/sets.md", tmp_path)
    assert api.job("shop:backup")["effective"]["timezone"] == "Europe/Berlin"


def test_following_goes_on_after_a_restart_when_the_middle_was_dropped(server, api, launch, gate):
    server.flags["shutdown_grace"] = "0s"
    server.restart()
    api.submit(id="a", manual=True, command="for n in 1 2 3 4; do seq 70000; sleep 0.2; done; "
                                            f"echo mark; {gate.wait}; echo after")
    follower = launch("run", "a", "-f")
    assert "mark\n" in iter(follower.stdout.readline, "")
    server.restart()
    gate.open()
    assert follower.stdout.read() == "after\n"


def test_a_command_for_an_agent_gets_no_folder_and_following_it_says_why_it_waits(
        api, client, launch):
    api.make_pool("web", "remote")
    client("add", "--id", "a", "--in", "1h", "--pool", "web", "--", "pwd")
    assert api.job("a")["command"] == {"run": "pwd"}
    assert "has no agent" in launch("run", "a", "-f").stderr.readline()
    assert "no set" in client("resume", "--set", "typo", status=1).stderr


def test_it_shows_items_and_neighbours(api, client):
    api.submit(id="a", manual=True, steps=[{"command": "seq 3"},
                                           {"command": "grep -v 2", "each": {"lines": True}}])
    client("add", "--id", "b", "--follows", "a", "--", "true")
    run = api.run_now("a")
    assert "of 3 in step 2, 2 succeeded and 1 failed" in client("show", run["id"]).stdout
    assert "a (active, last run failed; it is waited for)" in client("show", "b").stdout
    assert "1 of 3 items failed" in client("why", "b").stdout

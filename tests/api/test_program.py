"""The command line, the variables, the data folder and the ways in which a start is refused."""

import re
import stat
import subprocess

import pytest

from harness import PATIENCE, run_program

TOKEN = "a-token-that-the-operator-chose-0123456789"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_version_is_the_one_that_status_reports(api, tmp_path):
    done = run_program(tmp_path, "--version")
    assert done.returncode == 0
    assert done.stdout == f"duewheel {api.get('/v1/status')['version']}\n"


@pytest.mark.parametrize("arguments, words", [
    (["--help"], ["serve", "health"]),
    (["serve", "--help"], ["--listen", "--data", "--allow-commands", "--keep", "--max-workers"]),
])
def test_help(tmp_path, arguments, words):
    done = run_program(tmp_path, *arguments)
    assert done.returncode == 0
    assert [word for word in words if word not in done.stdout] == []


def test_an_unknown_command_is_named(tmp_path):
    done = run_program(tmp_path, "srve")
    assert done.returncode != 0
    assert "srve" in done.stderr


@pytest.mark.parametrize("flag, value, words", [
    ("lissen", "1", "--lissen"),
    ("listen", "127.0.0.1:99999", "--listen"),
    ("keep", "5", "--keep"),
    ("shutdown_grace", "soon", "--shutdown-grace"),
    ("timezone", "Mars/Olympus", "Mars/Olympus"),
    ("max_workers", "0", "--max-workers"),
    ("max_connections", "many", "--max-connections"),
    ("token_file", "missing/token", "missing/token"),
])
def test_a_bad_flag_stops_the_start(new_server, flag, value, words):
    assert words in new_server(**{flag: value}).failed_start()


def test_a_bad_variable_is_named(new_server):
    server = new_server(allow_commands=None, env={"DUEWHEEL_ALLOW_COMMANDS": "perhaps"})
    assert "DUEWHEEL_ALLOW_COMMANDS" in server.failed_start()


def test_the_ready_line_is_followed_by_a_curl_line_that_works(server):
    ready, curl = server.stdout.splitlines()
    assert re.fullmatch(r"duewheel listening on http://127\.0\.0\.1:[1-9]\d*", ready)
    assert server.token not in server.stdout + server.stderr
    assert re.findall(r"https?://[^/\s]+", curl) == [server.url]
    pasted = subprocess.run(curl, shell=True, cwd=server.home, env={"HOME": server.home},
                            capture_output=True, text=True, timeout=PATIENCE, check=True)
    assert pasted.stdout.startswith("{") and '"code"' not in pasted.stdout


@pytest.mark.sqlite_only
def test_the_data_folder_is_private_and_keeps_its_token(server):
    assert mode(server.data) == 0o700
    assert mode(server.data / "token") == 0o600
    assert (server.data / "duewheel.db").is_file()
    token = server.token
    server.restart()
    assert server.token == token


def test_each_data_folder_gets_its_own_token(new_server):
    first, second = new_server().start(), new_server().start()
    assert first.token != second.token and len(first.token) >= 32


@pytest.mark.sqlite_only
def test_data_goes_to_the_state_folder_by_default(new_server, tmp_path):
    plain = new_server(data=None).start()
    assert (plain.home / ".local/state/duewheel/duewheel.db").is_file()
    new_server(data=None, env={"XDG_STATE_HOME": tmp_path / "state"}).start()
    assert (tmp_path / "state/duewheel/duewheel.db").is_file()


@pytest.mark.sqlite_only
def test_each_flag_is_also_a_variable(new_server, tmp_path):
    server = new_server(listen=None, data=None, allow_commands=None, env={
        "DUEWHEEL_LISTEN": "127.0.0.1:0", "DUEWHEEL_DATA": tmp_path / "elsewhere",
        "DUEWHEEL_ALLOW_COMMANDS": "true", "DUEWHEEL_TOKEN": TOKEN}).start()
    server.token = TOKEN
    assert server.api.run_once(command="true")["state"] == "succeeded"
    assert (tmp_path / "elsewhere/duewheel.db").is_file()
    assert TOKEN not in server.stdout + server.stderr


def test_a_flag_wins_over_its_variable(new_server, tmp_path):
    server = new_server(env={"DUEWHEEL_DATA": tmp_path / "unused",
                             "DUEWHEEL_ALLOW_COMMANDS": "false"}).start()
    assert server.api.run_once(command="true")["state"] == "succeeded"
    assert not (tmp_path / "unused").exists()


@pytest.mark.parametrize("saved", ["{}", "{}\n", "\ufeff{}\r\n", " {} \n\n"])
def test_a_token_file_is_read_as_editors_save_it(new_server, tmp_path, saved):
    (tmp_path / "token").write_bytes(saved.format(TOKEN).encode())
    server = new_server(token_file=tmp_path / "token").start()
    server.token = TOKEN
    assert server.api.job_ids() == []


def test_an_empty_token_file_stops_the_start(new_server, tmp_path):
    (tmp_path / "blank").write_text("\n")
    assert str(tmp_path / "blank") in new_server(token_file=tmp_path / "blank").failed_start()


def test_a_port_in_use_is_named_with_the_fix(new_server, receiver):
    message = new_server(listen=f"127.0.0.1:{receiver.port}").failed_start()
    assert str(receiver.port) in message and "in use" in message and "--listen" in message


def test_a_second_server_is_kept_out_of_the_data_folder(server, new_server):
    server.api.submit(id="kept", in_="1h", command="true")
    message = new_server(data=server.data).failed_start()
    assert str(server.data) in message and "--data" in message
    assert server.api.job_ids() == ["kept"]
    assert server.api.run_once(command="true")["state"] == "succeeded"


def test_a_file_is_no_data_folder(new_server):
    server = new_server()
    server.data.write_text("mine")
    assert str(server.data) in server.failed_start()
    assert server.data.read_text() == "mine"


def test_health_passes_while_the_server_is_up(server, tmp_path):
    assert run_program(tmp_path, "health", "--listen", server.address).returncode == 0
    assert run_program(tmp_path, "health", env={"DUEWHEEL_LISTEN": server.address}).returncode == 0


def test_health_fails_when_nothing_listens(closed_address, tmp_path):
    done = run_program(tmp_path, "health", "--listen", closed_address)
    assert done.returncode == 1
    assert closed_address in done.stderr


def test_health_fails_on_an_error_reply(listen, tmp_path):
    sick = listen(503)
    assert run_program(tmp_path, "health", "--listen", f"127.0.0.1:{sick.port}").returncode == 1
    assert len(sick.requests) == 1

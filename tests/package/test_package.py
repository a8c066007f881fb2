"""The Debian package that DUEWHEEL_PACKAGE names, unpacked into a folder of its own."""

import json
import os
import re
import socket
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

ROOT = Path(__file__).parents[2]
PATIENCE = 60


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def package():
    return os.environ["DUEWHEEL_PACKAGE"]


@pytest.fixture(scope="module")
def installed(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    output("dpkg-deb", "--extract", package, folder)
    return folder


@pytest.fixture(scope="module")
def program(installed):
    return installed / "usr/bin/duewheel"


@pytest.fixture(scope="module")
def flags(program):
    found = set(re.findall(r"^  (--[a-z-]+)", output(program, "--help"), re.MULTILINE))
    assert "--listen" in found
    return found - {"--help", "--version"}


def test_depends_on_its_libraries_and_data(package):
    depends = output("dpkg-deb", "--field", package, "Depends")
    for name in "libmicrohttpd12", "libsqlite3-0", "libcurl4", "tzdata", "ca-certificates":
        assert name in depends


def test_keeps_the_users_settings_on_upgrade(package, installed):
    files = output("dpkg-deb", "--info", package, "conffiles").split()
    assert files == ["/etc/default/duewheel", "/etc/default/duewheel-agent"]
    assert {(installed / name[1:]).stat().st_mode & 0o777 for name in files} == {0o600}


def test_systemd_accepts_the_units_and_the_servers_as_hardened(installed, program, tmp_path):
    for name in "duewheel-agent", "duewheel":
        text = (installed / f"usr/lib/systemd/system/{name}.service").read_text()
        assert {f"User={name}", "KillMode=process"} <= set(text.splitlines())
        unit = tmp_path / f"{name}.service"
        unit.write_text(text.replace("ExecStart=duewheel", f"ExecStart={program}"))
        assert output("systemd-analyze", "verify", "--man=no", unit) == ""
    output("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)


def test_the_unit_outlives_a_commands_lack_of_memory_and_any_number_of_failed_starts(installed):
    lines = (installed / "usr/lib/systemd/system/duewheel.service").read_text().splitlines()
    assert {"OOMPolicy=continue", "StartLimitIntervalSec=0"} <= set(lines)


def test_the_man_page_and_the_manual_name_every_flag(installed, flags):
    source = output("gzip", "-dc", installed / "usr/share/man/man1/duewheel.1.gz")
    page = output("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", input=source)
    manual = "".join((installed / f"usr/share/doc/duewheel/docs/{name}.md").read_text()
                     for name in ("configuration", "client", "agents"))
    for text in page, manual:
        assert flags - set(re.findall(r"--[a-z-]+", text)) == set()


@pytest.mark.parametrize("words, offers", [
    (["se"], ["serve"]),
    (["serve", "--allow-c"], ["--allow-commands"]),
    (["next", "--c"], ["--count"]),
    (["check", "--d"], ["--data"]),
    (["serve", "--data", ""], []),
    (["validate", ""], []),
    (["res"], ["resume", "restore"]),
    (["restore", ""], []),
    (["rekey", "--n"], ["--new-key-file"]),
])
def test_completion(installed, program, words, offers):
    script = '''source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2))
                _duewheel "$2"; echo "${COMPREPLY[@]}"'''
    completion = installed / "usr/share/bash-completion/completions/duewheel"
    offered = output("bash", "-c", script, "-", completion, program, *words).split()
    assert offered == offers


def test_reports_readiness_then_runs_a_job_and_serves_the_dashboard(program, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(PATIENCE)
        variables = {"NOTIFY_SOCKET": systemd.getsockname(), "DUEWHEEL_DATA": tmp_path / "data",
                     "DUEWHEEL_LISTEN": "127.0.0.1:0", "DUEWHEEL_ALLOW_COMMANDS": "true"}
        with subprocess.Popen([program, "serve"], env=variables, cwd="/", text=True,
                              stdout=subprocess.PIPE) as server:
            try:
                while (state := systemd.recv(100)) != b"READY=1":
                    assert state.startswith(b"EXTEND_TIMEOUT_USEC=")
                url = server.stdout.readline().split()[-1]
                headers = {"X-Api-Key": (tmp_path / "data/token").read_text().strip()}
                fetch = build_opener(ProxyHandler({})).open
                job = json.load(fetch(Request(f"{url}/v1/jobs?wait=60s", b'{"command":"true"}',
                                              headers)))
                assert job["state"] == "succeeded"
                assert fetch(url).read() == (ROOT / "web/index.html").read_bytes()
            finally:
                server.terminate()
            assert systemd.recv(100) == b"STOPPING=1"
        assert server.returncode == 0

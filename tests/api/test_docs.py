"""The README and docs/: their links lead somewhere, and the commands to paste work as written."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from harness import DAY, PATIENCE, eventually
from harness.clock import START, advance_to, at
from harness.server import binary

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PRELUDE = """set -euo pipefail
curl() { command curl --silent --show-error --fail-with-body "$@"; }
python3() { exec /usr/bin/python3 "$@"; }
"""


def blocks(text):
    return re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def recipes():
    sections = (ROOT / "docs/recipes.md").read_text().split("\n## ")[1:]
    return {section.partition("\n")[0]: "".join(blocks(section)) for section in sections}


@pytest.fixture
def server(new_server, tmp_path):
    return new_server(data=tmp_path / "state/duewheel").start()


@pytest.fixture
def paste(server, tmp_path):
    """Runs commands as if in the checkout, with only the ports changed. Gives what they print."""
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    shells = []

    def run(commands, receiver_port):
        commands = commands.replace("localhost:8421", server.address)
        commands = f'duewheel() {{ {binary()} "$@"; }}\n{commands}'
        variables = {"PATH": os.environ["PATH"], "XDG_STATE_HOME": tmp_path / "state",
                     "PYTHONPATH": ROOT / "sdk/python",
                     "AUTH": f"Authorization: Bearer {server.token}"}
        with open(tmp_path / "printed", "w") as printed:
            shells.append(subprocess.Popen(
                ["bash", "-c", PRELUDE + re.sub(r"\b9000\b", str(receiver_port), commands)],
                cwd=tmp_path, env=variables, stdout=printed, stderr=printed,
                start_new_session=True))
        status = shells[-1].wait(2 * PATIENCE)
        assert status == 0, (tmp_path / "printed").read_text()
        return (tmp_path / "printed").read_text()

    yield run
    for shell in shells:
        try:
            os.killpg(shell.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass


@pytest.fixture
def cook(paste, receiver):
    def run(title):
        """A block that needs the lease waits until the receiver has one."""
        first, lease, rest = recipes()[title].partition('curl "localhost:8421/v1/leases/$LEASE')
        printed = paste(first, receiver.port)
        if lease:
            header = eventually(lambda: receiver.requests)[0].headers["duewheel-lease"]
            printed += paste(f"LEASE={header}\n{lease}{rest}", receiver.port)
        return printed
    return run


def test_the_first_jobs(paste, api):
    (commands,) = [block for block in blocks(PAGES[0].read_text()) if "receiver.py" in block]
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        printed = paste(commands.replace("AUTH=", "unset AUTH; AUTH=", 1),
                        reserved.getsockname()[1])
    assert 'trial-ends:42: {"user":42}\n' in printed and "thanks\n" in printed
    assert api.runs("clock")[0]["started_at"]
    assert api.job_ids(state="cancelled") == ["trial-ends:42", "clock"]


def test_the_guide_for_developers(paste, api, receiver):
    commands = "".join(blocks((ROOT / "docs/for-developers.md").read_text()))
    printed = paste(commands.replace("python3 docs/receiver.py 9000 &", ""), receiver.port)
    assert [request.json for request in receiver.requests] == [{"user": 7}]
    assert '"verdict":"upcoming"' in printed and '"token":"dw_' in printed
    assert api.job_ids(state="cancelled") == ["trial-ends:7"]


@pytest.mark.sqlite_only
def test_the_guide_for_operators(paste, api, receiver, tmp_path):
    printed = paste("".join(blocks((ROOT / "docs/for-operators.md").read_text())), receiver.port)
    assert "Mounted on" in printed and '"delivered":true' in printed
    assert api.job("disk-report")["set"] == "ops"
    assert (tmp_path / "backup.db").read_bytes().startswith(b"SQLite format 3")


def test_each_recipe_has_a_test():
    tested = re.findall(r'cook\("([^"]+)"\)', Path(__file__).read_text())
    assert tested == list(recipes())


def test_reminders(cook, api):
    assert '{"matched":1}' in cook("A reminder for each user")
    assert api.job("trial-ends:42")["at"] == "2035-06-01T13:00:00.000Z"
    assert api.job_ids(state="cancelled") == ["digest:42", "trial-ends:42"]


def test_debounce(cook, api, receiver):
    cook("A debounce")
    assert api.await_job("index:doc-7", "succeeded")["version"] == 3
    assert receiver.requests[-1].body == b'{"doc":7,"edit":3}'


def test_tenant_webhooks(cook, receiver):
    assert '"reason":"denied"' in cook("Webhooks for many tenants")
    (request,) = eventually(lambda: receiver.requests)
    assert request.body == b'{"paid":1041}' and request.headers["webhook-signature"]


def test_schedules_in_git(cook, api):
    assert cook("Schedules in git").count('{"every":{"from":"15m","to":"5m"}}') == 2
    assert api.job("shop:carts")["every"] == "5m"


def test_a_worker(cook):
    assert cook("A worker of your own").endswith("Hello, Ada")


def test_a_drip_over_14_days_survives_a_kill_at_every_step(cook, server, api, receiver):
    server.stop()
    server.start(test_clock=START, data=server.home / "other", store=None)
    cook("A drip campaign")
    for day, path in (0, "/welcome"), (3, "/tips"), (14, "/offer"):
        if day:
            assert api.runs("drip:42")[0]["waiting_until"] == at(day * DAY)
            advance_to(api, at(day * DAY - 1))
            assert receiver.requests[-1].path != path
        advance_to(api, at(day * DAY))
        server.crash_and_restart(test_clock=at(day * DAY))
    assert [request.path for request in receiver.requests] == ["/welcome", "/tips", "/offer"]
    assert api.job("drip:42")["state"] == "succeeded"


def test_a_slow_job(cook, api, receiver):
    receiver.script(202)
    cook("A slow job")
    assert api.output(api.await_run("export", "succeeded")) == "half done\nexported"


def test_an_approval(cook, api, receiver):
    receiver.script(202, 200)
    cook("An approval")
    api.await_job("refund:7", "succeeded")
    assert receiver.requests[1].json == {"refund": 7, "approved_by": "finance"}


def test_a_fan_out(cook, receiver):
    assert '"state":"succeeded"' in cook("A fan-out")
    *reports, summary = receiver.requests
    assert sorted(request.json for request in reports) == list(range(1, 201))
    assert summary.json == [{"state": "succeeded", "output": ""}] * 200


def test_backup_verify_upload(cook, api):
    cook("Backup, verify, upload")
    assert api.output(api.await_run("upload", "succeeded")) == "uploading\n"


def test_tokens_and_the_audit_log(paste, api):
    page = blocks((ROOT / "docs/security.md").read_text())
    printed = paste("".join(block for block in page if block.startswith("curl")), 0)
    assert printed.count('"token":"dw_') == 1 and '"action":"token.revoke"' in printed
    assert api.items("/v1/tokens") == []


def anchors(page):
    titles = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_pages_on_alerts_and_heartbeats(paste, api, receiver):
    def paste_page(name):
        commands = "".join(blocks((ROOT / f"docs/{name}.md").read_text()))
        return paste(re.sub(r"^AUTH=.*", "", commands), receiver.port)

    assert '"delivered":true' in paste_page("alerts")
    paste_page("heartbeats")
    (run,) = api.runs("offsite-copy")
    assert (run["state"], api.output(run)) == ("succeeded", "copied 7 files")

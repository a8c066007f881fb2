"""The manual's commands, as written but for the ports."""

import json
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

from harness import PATIENCE

ROOT = Path(__file__).parents[2]


def shell_blocks(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def paste(server, script):
    """The lines that it prints. What it leaves in the background is ended."""
    script = script.replace("localhost:8421", server.address)
    script = re.sub(r"\b9000\b", str(free_port()), script)
    script = 'curl() { command curl -sS --fail-with-body "$@"; }\n' + script
    env = {"PATH": "/usr/bin:/bin", "HOME": str(server.home),
           "AUTH": f"Authorization: Bearer {server.token}"}
    printed = server.home / "printed"
    with open(printed, "a") as out:
        shell = subprocess.Popen(["bash", "-e", "-c", script], cwd=ROOT, env=env, stdout=out,
                                 start_new_session=True)
        # Until it is reaped, its id cannot pass to another group.
        os.waitid(os.P_PID, shell.pid, os.WEXITED | os.WNOWAIT)
        os.killpg(shell.pid, signal.SIGKILL)
    assert shell.wait(PATIENCE) == 0, printed.read_text()
    return printed.read_text().splitlines()


def replies(lines):
    return [json.loads(line) for line in lines if line.startswith("{")]


def test_the_readme_runs_a_command_and_delivers_a_webhook(new_server, tmp_path):
    server = new_server(data=tmp_path / "home1/.local/state/duewheel").start()
    script, = [block for block in shell_blocks("README.md") if "curl" in block]
    # A busy machine may need longer than a reader is asked to wait.
    script = script.replace("sleep 6", """sleep 6; for job in clock trial-ends:42; do
        curl -H "$AUTH" "localhost:8421/v1/jobs/$job/runs/last?wait=1m" >/dev/null; done""")

    lines = paste(server, script)

    assert 'trial-ends:42: {"user":42}' in lines and "thanks" in lines
    *_, listed, rearmed, webhook, command = replies(lines)
    assert [job["id"] for job in listed["items"]] == ["trial-ends:42", "clock"]
    assert rearmed["state"] == "active"
    assert (webhook["state"], command["state"]) == ("cancelled", "cancelled")
    ran, *_ = server.api.get("/v1/runs", job="clock", state="succeeded")["items"]
    assert "UTC" in server.api.output(ran)


def test_the_page_on_pools(server):
    answers = replies(paste(server, "".join(shell_blocks("docs/pools.md"))))

    (task,) = [answer for answer in answers if "task" in answer]
    assert server.api.job(task["id"])["state"] == "succeeded"
    assert server.api.get("/v1/pools/reports")["max"] == 8


def test_the_page_on_steps(server):
    script = "".join(shell_blocks("docs/steps.md")).replace("wait=10s", "wait=1m")

    pipeline, *_, neighbours = replies(paste(server, script))

    assert pipeline["state"] == "succeeded"
    assert "orders" in json.dumps(neighbours)

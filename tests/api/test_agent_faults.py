"""Three hosts' crontabs, through kills of the server and the agents, and cut connections."""

import random
import time
from collections import Counter

import pytest

from harness import eventually, size

pytestmark = pytest.mark.both_stores

HOSTS = ["web", "db", "mail"]


def crontab(host, ledger):
    note = f'echo "{{}} {host} $HOST $DUEWHEEL_JOB $DUEWHEEL_RUN" >> {ledger}'
    return "".join(f"* * * * * {note.format('start')}; sleep {seconds}; echo $DUEWHEEL_RUN; "
                   f"{note.format('end')}\n" for seconds in (0, 0.1, 0.6))


def import_and_hasten(api, host, ledger):
    """Cron's shortest period is a minute, so the imported jobs are given a shorter one."""
    api.make_pool(host, "remote")
    for job_id in api.put(f"/v1/sets/{host}", crontab(host, ledger), format="crontab",
                          pool=host)["created"]:
        api.patch(f"/v1/jobs/{job_id}", {"cron": None, "every": "150ms", "overlap": "skip"})


def wreak_havoc(server, agents, dice):
    for _ in range(size(5, 100)):
        server.crash_and_restart()
        for _ in range(3):
            time.sleep(dice.uniform(0, 0.5))
            agent = dice.choice(agents)
            dice.choice([agent.line.cut, lambda: (agent.kill(), agent.launch()),
                         lambda: agent.line.hang_up_after(dice.choice(["/poll", "/report"]))])()


def test_nothing_runs_twice_or_on_another_host_and_no_result_is_lost(
        server, api, new_agent, tmp_path):
    ledger = tmp_path / "ledger"
    for host in HOSTS:
        import_and_hasten(api, host, ledger)
    agents = [new_agent(server, host, host, env={"HOST": host}, pass_env="HOST").start()
              for host in HOSTS]
    wreak_havoc(server, agents, random.Random(17))
    for job_id in api.job_ids():
        api.await_run(job_id, "succeeded")
    api.post("/v1/bulk/pause", all="true")
    eventually(lambda: api.runs(state="running"), [].__eq__)

    notes = [line.split() for line in ledger.read_text().splitlines()]
    assert {(meant, actual) for _, meant, actual, _, _ in notes} == set(zip(HOSTS, HOSTS))
    started = Counter(run for event, *_, run in notes if event == "start")
    assert set(started.values()) == {1}
    for job_id in api.job_ids():
        events = [(event, run) for event, _, _, job, run in notes if job == job_id]
        assert events == [(event, run) for _, run in events[::2] for event in ("start", "end")]
    runs = {run["id"]: run for run in api.runs()}
    for run_id in started:
        assert (runs[run_id]["state"], api.output(runs[run_id])) == ("succeeded", run_id + "\n")
    assert {name for name, run in runs.items() if run["state"] == "succeeded"} == set(started)
    print(len(started), "commands;", Counter(run["state"] for run in runs.values()))

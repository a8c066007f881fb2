"""/v1/status and the page at /."""

import re
from urllib.parse import urljoin

from harness import HOUR, iso, ms, now_ms


def nonzero(counts):
    return {state: count for state, count in counts.items() if count}


def test_status_tells_the_time(api):
    before_ms = now_ms()
    assert before_ms <= ms(api.get("/v1/status")["time"]) <= now_ms()


def test_counts_by_state_follow_writes_and_survive_a_crash(server):
    api = server.api
    for command in ("true", "true", "false"):
        api.run_once(command=command)
    api.submit(task=1, every="1h", paused=True)
    for name in ("queued", "cancelled", "purged"):
        api.submit(id=name, task=1)
        api.await_run(name, "queued")
    api.delete("/v1/jobs/cancelled")
    api.delete("/v1/jobs/purged", purge="true")
    ended = {"succeeded": 2, "failed": 1, "cancelled": 1}
    for _ in range(2):
        status = api.get("/v1/status")
        assert nonzero(status["jobs"]) == {"active": 1, "paused": 1, **ended}
        assert nonzero(status["runs"]) == {"queued": 1, **ended}
        server.crash_and_restart()


def test_lateness_is_measured(api, receiver):
    for hours in (1, 1, 1, 3):
        api.run_once(at=iso(now_ms() - hours * HOUR), http=receiver.url)
    lateness = api.get("/v1/status")["lateness"]
    assert HOUR <= lateness["p50_ms"] < 2 * HOUR
    assert lateness["p50_ms"] <= lateness["p99_ms"] <= lateness["max_ms"]
    assert lateness["max_ms"] >= 3 * HOUR


def test_the_page_and_its_files_are_served_by_relative_links(api):
    anonymous = {"Authorization": None}
    page = api.request("GET", "/", headers=anonymous).expect(200)
    assert page.headers.get_content_type() == "text/html"
    assert "duewheel" in page.text and api.server.token not in page.text
    links = re.findall(r'(?:src|href)="(?!data:|#)([^"]+)"', page.text)
    assert links and not [link for link in links if re.match(r"/|\w+:", link)]
    for link in links:
        file = api.request("GET", urljoin("/", link), headers=anonymous).expect(200)
        assert file.body
        if link.endswith(".js"):
            assert file.headers.get_content_type() == "text/javascript"

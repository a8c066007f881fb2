"""The schedulers that keep their jobs in PostgreSQL. One server, on its defaults, has them all."""

import atexit
import functools
import os
import secrets
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from systems.duewheel import Duewheel
from systems.node import NodePeer
from systems.system import System
from tools import read_line
from work import Job

STARTER = Path(__file__).parents[2] / "api" / "postgres_server.py"


@functools.cache
def server_url() -> str:
    """The server lasts as long as this process. Its folder is on a disk, as /tmp may not be."""
    holder = subprocess.Popen(
        [sys.executable, STARTER, "sh", "-c", 'echo "$DUEWHEEL_TEST_POSTGRES"; cat'],
        bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        env={"PATH": os.environ["PATH"], "TMPDIR": "/var/tmp"})
    atexit.register(holder.communicate)
    return read_line(holder)


def sql(url: str, statement: str) -> str:
    return subprocess.check_output(["psql", "-XAtq", "-d", url, "-c", statement], text=True).strip()


@functools.cache
def server_pid() -> str:
    return sql(server_url(), "SELECT pg_read_file('postmaster.pid')").split()[0]


def server_cpu_seconds() -> float:
    """Of its processes, living and ended."""
    pid, ticks = server_pid(), 0
    for each in pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with suppress(FileNotFoundError, ProcessLookupError):
            fields = Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


class OnPostgres(System):
    """It gets a new database, in which text sorts by its bytes, since that is fastest."""

    loads_per_second = 6_000
    added_round_trip_us = 0
    url: str

    @contextmanager
    def running(self) -> Iterator[None]:
        name, server = f"bench_{secrets.token_hex(8)}", urlsplit(server_url())
        sql(server_url(),
            f"CREATE DATABASE {name} TEMPLATE template0 LOCALE_PROVIDER libc LOCALE 'C'")
        self.url = server._replace(path=f"/{name}").geturl()
        with ExitStack() as stack:
            stack.callback(sql, server_url(), f"DROP DATABASE {name} WITH (FORCE)")
            if self.added_round_trip_us:
                relay = stack.enter_context(
                    self.tools.serve("relay", server.port, self.added_round_trip_us))
                self.url = self.url.replace(f":{server.port}/", f":{read_line(relay)}/")
            with super().running():
                yield

    def cpu_seconds(self) -> float:
        return super().cpu_seconds() + server_cpu_seconds()


class OneNode(OnPostgres, Duewheel):
    """Like the peers, it may have many jobs under way: a step then claims many in one commit."""

    nodes = 1
    http_pool = b'{"per_key":{"concurrency":768}}'

    def flags(self) -> list[object]:
        name = f"node-{len(self.processes) + 1}"
        return ["--listen", "127.0.0.1:0", "--data", self.data / name, "--node", name,
                "--secret-key-file", self.data / "secret.key", "--store", self.url]

    def start(self) -> None:
        self.ports = []
        for _ in range(self.nodes):
            super().start()
            self.ports.append(self.port)
        self.request("PATCH", "/v1/pools/http", self.http_pool)

    def send_singly(self, requests: Iterable[str]) -> float:
        return self.tools.send_requests(self.ports, self.token, requests)


class ThreeNodes(OneNode):
    nodes = 3


class UntunedNode(OneNode):
    http_pool = b"{}"


class PostgresPeer(OnPostgres, NodePeer):
    ms_to_begin_loading = 1000
    waiting_sql: str

    def environment(self) -> dict[str, str]:
        return super().environment() | {"BENCH_DATABASE": self.url}

    def start(self) -> None:
        self.produce("install", [])

    def load(self, jobs: Iterable[Job]) -> float:
        """Autovacuum would gather the planner's statistics too, but only within a minute."""
        seconds = self.produce("load", jobs)
        sql(self.url, "ANALYZE")
        return seconds

    def count_waiting(self) -> int:
        return int(sql(self.url, self.waiting_sql))


class PgBoss(PostgresPeer):
    script = "pg-boss.js"
    waiting_sql = "SELECT count(*) FROM pgboss.job WHERE name = 'hook' AND state = 'created'"


class GraphileWorker(PostgresPeer):
    script = "graphile-worker.js"
    waiting_sql = "SELECT count(*) FROM graphile_worker.jobs"


def afar(kind: type[OnPostgres]) -> type[OnPostgres]:
    """The same, with a millisecond more in each round trip to the database."""
    return type(kind.__name__, (kind,), {"added_round_trip_us": 1000})

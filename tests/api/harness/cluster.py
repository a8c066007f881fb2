"""Several servers on one PostgreSQL store, with one token and one secret key."""

import signal
from contextlib import contextmanager

from .postgres import sql
from .timing import eventually

TOKEN = "the-token-that-all-nodes-share-0123456789"


class Cluster:
    def __init__(self, new_server, store):
        self.store = store
        self._new_server = new_server

    def prepare(self, name, key="1", **flags):
        """A node that has not started."""
        node = self._new_server(**{"store": self.store, "node": name, **flags})
        node.data.mkdir(mode=0o700)
        for file, text in ("token", TOKEN), ("secret.key", key * 64):
            (node.data / file).touch(mode=0o600)
            (node.data / file).write_text(text)
        return node

    def add(self, name, **flags):
        return self.prepare(name, **flags).start()


def node_states(api):
    return {node["name"]: node["state"] for node in api.get("/v1/status")["nodes"]}


def attempts_by_node(store):
    rows = sql(store, "SELECT node, count(*) FROM attempt GROUP BY node").splitlines()
    return {node: int(count) for node, count in (row.split("|") for row in rows)}


def await_ready(node):
    eventually(lambda: node.api.request("GET", "/readyz").status == 200)


@contextmanager
def frozen(node):
    node.signal(signal.SIGSTOP)
    try:
        yield
    finally:
        node.signal(signal.SIGCONT)


@contextmanager
def cut_off(relay):
    relay.silence()
    try:
        yield
    finally:
        relay.mend()

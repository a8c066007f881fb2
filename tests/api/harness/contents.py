"""What a running server has stored, to show that a request has changed none of it."""

import sqlite3
from contextlib import closing, contextmanager

from .postgres import session

# Not `head`, nor the server's own lease, which change with time alone.
_SOURCES = ["job", "spec", "label", "run", "attempt", "input", "receipt", "audit",
            "setting WHERE kind <> 'node'"]
_QUERIES = [f"SELECT * FROM {source} ORDER BY 1, 2;" for source in _SOURCES]


@contextmanager
def contents_reader(server):
    """Gives a function that reads them anew at each call, on one connection."""
    if server.flags["store"]:
        with session(server.flags["store"]) as ask:
            yield lambda: ask("".join(_QUERIES))
    else:
        with closing(sqlite3.connect(f"file:{server.store}?mode=ro", uri=True)) as store:
            yield lambda: [store.execute(query).fetchall() for query in _QUERIES]


def contents(server):
    with contents_reader(server) as read:
        return read()

"""What a running server has stored, to show that a request has changed none of it."""

import sqlite3
from contextlib import closing

from .postgres import sql

# Not `head`, nor the server's own lease, which change with time alone.
_SOURCES = ["job", "spec", "label", "run", "attempt", "input", "receipt", "audit",
            "setting WHERE kind <> 'node'"]
_QUERIES = [f"SELECT * FROM {source} ORDER BY 1, 2;" for source in _SOURCES]


def contents(server):
    if server.flags["store"]:
        return sql(server.flags["store"], "".join(_QUERIES))
    with closing(sqlite3.connect(f"file:{server.store}?mode=ro", uri=True)) as store:
        return [store.execute(query).fetchall() for query in _QUERIES]

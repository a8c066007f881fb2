"""The store's files, as an operator or an accident gets at them."""

import re
import sqlite3
from contextlib import closing, suppress

PAGE = 4096
MIB = 2**20
# The cheapest way to a large store.
MIB_OF_OUTPUT = {"command": ["head", "-c", "1M", "/dev/zero"]}


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def store_bytes(server):
    return sum(path.stat().st_size for path in server.data.glob("duewheel.db*"))


def traces(server, pattern=rb"PRIVATE"):
    """How often it is in each file that has it."""
    counts = {}
    for path in server.data.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            counts[path.name] = len(re.findall(pattern, path.read_bytes()))
    return {name: count for name, count in counts.items() if count}


def store_files(server):
    return {path.name: path.read_bytes() for path in server.data.glob("duewheel.db*")}


def store_more_than_a_socket_holds(api):
    api.batch([MIB_OF_OUTPUT] * 10)
    api.await_stats("commands", succeeded=10)


def overwrite(path, offset, content):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(content)


def spoil_table(path, name):
    [(page,)] = run_sql(path, f"SELECT rootpage FROM sqlite_schema WHERE name = '{name}'")
    overwrite(path, (page - 1) * PAGE, b"\xa5" * PAGE)


def as_first_release_left_it(path, deleted):
    """A file that cannot shrink, with these bytes in its free pages."""
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA auto_vacuum = NONE; VACUUM; PRAGMA secure_delete = FAST")
        database.execute("INSERT INTO long_output VALUES (0, 0, ?)", [deleted])
        database.execute("DELETE FROM long_output WHERE run_id = 0")

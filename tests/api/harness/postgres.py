"""Stores in PostgreSQL."""

import atexit
import functools
import os
import re
import subprocess
import uuid
from contextlib import contextmanager

from postgres_server import PASSWORD, Postgres, program

from .timing import PATIENCE

__all__ = ["PASSWORD", "Postgres", "default_store", "dump", "is_default", "new_database",
           "new_store", "session", "shared_url", "sql"]

# Other stages do not install PostgreSQL, so a test without its mark would fail on a fresh machine.
is_expected = True


def _psql(url):
    return [program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", url]


def sql(url, statements):
    """What psql prints: a line for each row, with | between the values."""
    done = subprocess.run(_psql(url), input=statements, capture_output=True, text=True,
                          timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@contextmanager
def session(url):
    """Gives a function that runs statements as sql() does, without a new login for each call."""
    end = uuid.uuid4().hex

    def ask(statements):
        print(statements, f"\\echo {end}", sep="\n", file=psql.stdin, flush=True)
        lines = []
        while (line := psql.stdout.readline()) != f"{end}\n":
            assert line, "psql has ended"
            lines.append(line)
        return "".join(lines).strip()

    pipe = subprocess.PIPE
    with subprocess.Popen(_psql(url), stdin=pipe, stdout=pipe, text=True) as psql:
        yield ask


def new_store(url=None):
    """The URL of an empty store. It is a schema, which costs far less than a database."""
    url = url or shared_url()
    schema = f"s{uuid.uuid4().hex}"
    sql(url, f"CREATE SCHEMA {schema}")
    return f"{url}?options=-csearch_path%3D{schema}"


def new_database():
    name = f"d{uuid.uuid4().hex}"
    sql(shared_url(), f"CREATE DATABASE {name}")
    return f"{shared_url().rpartition('/')[0]}/{name}"


def dump(url):
    """As plain SQL, without comments and psql's own commands."""
    text = subprocess.check_output([program("pg_dump"), "--no-owner", "--inserts", url], text=True)
    return re.sub(r"^(--.*|\\(un)?restrict .*)\n+", "", text, flags=re.MULTILINE)


def shared_url():
    """One server for this process and those that it starts. No test may disturb it."""
    assert is_expected, "give this test the mark `postgres`"
    if "DUEWHEEL_TEST_POSTGRES" not in os.environ:
        shared = Postgres()
        atexit.register(shared.close)
        os.environ["DUEWHEEL_TEST_POSTGRES"] = shared.start().url
    return os.environ["DUEWHEEL_TEST_POSTGRES"]


def is_default():
    return os.environ.get("DUEWHEEL_TEST_STORE") == "postgres"


@functools.cache
def default_store(data_folder):
    """--store for the servers of a data folder, unless their test names one."""
    return new_store() if is_default() else None

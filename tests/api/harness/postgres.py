"""Debian's PostgreSQL, run unprivileged in a temporary folder, on a free loopback port."""

import atexit
import functools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

from .timing import PATIENCE, eventually

PASSWORD = "sesame-4-tests"


def _program(name):
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    assert found, "install Debian's postgresql"
    return found[-1]


def sql(url, statements):
    """What psql prints: a line for each row, with | between the values."""
    done = subprocess.run([_program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", url],
                          input=statements, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def new_store(url=None):
    """The URL of an empty store. It is a schema, which costs far less than a database."""
    url = url or shared_url()
    schema = f"s{uuid.uuid4().hex}"
    sql(url, f"CREATE SCHEMA {schema}")
    return f"{url}?options=-csearch_path%3D{schema}"


def shared_url():
    """One server for this process and those that it starts. No test may disturb it."""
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


class Postgres:
    """A server of a test's own. Keyword arguments are its settings."""

    def __init__(self, **settings):
        self.folder = Path(tempfile.mkdtemp(prefix="duewheel-postgres-"))
        self.process = None
        # Bound but not listening, it keeps the port ours while the server is down.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port = self._reservation.getsockname()[1]
        self.url = f"postgresql://duewheel:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        self._settings = {"listen_addresses": "127.0.0.1", "port": self.port,
                          "unix_socket_directories": "", "max_connections": 200, **settings}
        self._as_owner = {"cwd": self.folder, "env": {}}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._as_owner.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        # Its text sorts as in a dictionary, like that of most real servers, and not by bytes.
        subprocess.run([_program("initdb"), "data", "--username=duewheel", "--pwfile=password",
                        "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8",
                        "--locale-provider=icu", "--icu-locale=en", "--no-sync"],
                       stdout=subprocess.DEVNULL, check=True, timeout=PATIENCE, **self._as_owner)

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def start(self):
        options = [f"--{name}={value}" for name, value in self._settings.items()]
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen([_program("postgres"), "-D", "data", *options],
                                            stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                            **self._as_owner)
        eventually(self._is_ready)
        return self

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.wait(PATIENCE)
        self.process = None

    def crash(self):
        """Ends it without a checkpoint, so that the next start recovers from the log."""
        self.stop(signal.SIGQUIT)

    def close(self):
        if self.process:
            self.crash()
        self._reservation.close()
        shutil.rmtree(self.folder)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _is_ready(self):
        assert self.process.poll() is None, self.log
        return "ready to accept connections" in self.log

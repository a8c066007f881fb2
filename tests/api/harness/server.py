"""The real binary, named by DUEWHEEL_BINARY, in a home folder of its own."""

import os
import re
import signal
import struct
import subprocess
from contextlib import suppress
from pathlib import Path

from .api import Api
from .postgres import default_store
from .timing import PATIENCE, eventually

_READY = re.compile(r"duewheel listening on (https?://(\S+))\n.+\n")
_SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")


def binary():
    assert "DUEWHEEL_BINARY" in os.environ, "set DUEWHEEL_BINARY to the program to test"
    return os.path.abspath(os.environ["DUEWHEEL_BINARY"])


def environment(home, extra):
    """Nothing of the caller's reaches the program but the path and the sanitizers' settings."""
    kept = {name: value for name, value in os.environ.items()
            if name == "PATH" or name.endswith("SAN_OPTIONS")}
    merged = {**kept, "HOME": str(home), "TZ": "UTC", "G_SLICE": "always-malloc",
              "G_DEBUG": "fatal-criticals", **extra}
    return {name: str(value) for name, value in merged.items() if value is not None}


def run_program(home, *arguments, env=None):
    """Runs a command that ends by itself."""
    done = subprocess.run([binary(), *map(str, arguments)], env=environment(home, env or {}),
                          cwd=home, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode >= 0 and not _SANITIZER_REPORT.search(done.stderr), done.stderr
    return done


class Program:
    """A subcommand that stays. Among `flags`, True is a bare one, and None leaves one out."""

    subcommand = None

    def __init__(self, home, env, flags):
        self.home = Path(home)
        self.home.mkdir(exist_ok=True)
        self.data = Path(flags.get("data") or self.home / "data")
        self.env = env or {}
        self.flags = {"data": self.data, "shutdown_grace": "2s", **flags}
        self.process = None
        (self.home / "stderr").touch()

    @property
    def stdout(self):
        return (self.home / "stdout").read_text()

    @property
    def stderr(self):
        """Of all its lives so far."""
        return (self.home / "stderr").read_text(errors="replace")

    def spools(self):
        """The files of commands that run, or whose results are not stored yet."""
        return list(self.data.glob("**/commands/*"))

    def launch(self):
        """Does not wait for it to be ready."""
        with open(self.home / "stdout", "w") as out, open(self.home / "stderr", "a") as err:
            self.process = subprocess.Popen(
                [binary(), *self._arguments()], env=environment(self.home, self.env),
                cwd=self.home, stdin=subprocess.DEVNULL, stdout=out, stderr=err)

    def failed_start(self):
        """What it says when it refuses to start."""
        done = run_program(self.home, *self._arguments(), env=self.env)
        assert done.returncode != 0 and "listening" not in done.stdout
        return done.stderr

    def signal(self, number=signal.SIGTERM):
        self.process.send_signal(number)

    def await_exit(self, status=0):
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            ended, self.process = self.process.wait(), None
        assert not _SANITIZER_REPORT.search(self.stderr), self.stderr
        assert ended == status, self.stderr

    def stop(self):
        self.signal()
        self.await_exit()

    def kill(self):
        self.signal(signal.SIGKILL)
        self.await_exit(-signal.SIGKILL)

    def restart(self, **flags):
        self.stop()
        self.start(**flags)

    def crash_and_restart(self, **flags):
        self.kill()
        self.start(**flags)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Requires a clean exit. pytest shows what is printed here if the test has failed."""
        try:
            if self.process:
                self.stop()
        finally:
            self._end_commands()
            print(f"stderr in {self.home}:\n{self.stderr[-20_000:]}")

    def _end_commands(self):
        """They would outlive the test. A spool starts with the time at which to kill its own."""
        for path in self.spools():
            with suppress(OSError), open(path, "r+b") as spool:
                spool.write(struct.pack("q", 1))

    def _arguments(self):
        arguments = [self.subcommand]
        for name, value in self.flags.items():
            if value is not None:
                arguments += ["--" + name.replace("_", "-")] + [str(value)] * (value is not True)
        return arguments


class Server(Program):
    """Keyword arguments are its flags."""

    subcommand = "serve"

    def __init__(self, home, env=None, **flags):
        super().__init__(home, env, {"listen": "127.0.0.1:0", "allow_commands": True, **flags})
        self.flags.setdefault("store", default_store(self.data))
        self.store = self.data / "duewheel.db"
        self.url = self.address = self.token = None
        self.api = Api(self)

    def start(self, **flags):
        self.flags.update(flags)
        self.data = Path(self.flags["data"] or self.data)
        self.launch()
        self.url, self.address = eventually(self._ready_line).groups()
        token_file = self.data / "token"
        self.token = token_file.read_text().strip() if token_file.exists() else None
        return self

    def check(self):
        return run_program(self.home, "check", "--data", self.data)

    def assert_sound(self):
        done = self.check()
        assert done.returncode == 0, done.stdout + done.stderr

    def await_exit(self, status=0):
        try:
            super().await_exit(status)
        finally:
            self.api.close()

    def _ready_line(self):
        assert self.process.poll() is None, f"it exited at start: {self.stderr}"
        return _READY.match(self.stdout)

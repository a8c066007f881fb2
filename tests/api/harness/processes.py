"""Processes as /proc shows them, and a gate that holds commands."""

import os
import shlex
from pathlib import Path

from .timing import eventually


def _read(path):
    """Empty if the process or thread has gone."""
    try:
        return Path(path).read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def _status_fields(pid):
    """State, parent, group and so on."""
    return _read(f"/proc/{pid}/stat").rpartition(")")[2].split()


def _pids():
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def is_alive(pid):
    return _status_fields(pid)[:1] not in ([], ["Z"], ["X"])


def children(pid):
    """Those that wait to be reaped included."""
    return {child for child in _pids() if _status_fields(child)[1:2] == [str(pid)]}


def thread_names(pid, prefix=""):
    names = (_read(task / "comm").strip() for task in Path(f"/proc/{pid}/task").iterdir())
    return sorted(name for name in names if name and name.startswith(prefix))


def descriptors(pid):
    """What each one points to. PermissionError unless root: the server is not dumpable."""
    links = Path(f"/proc/{pid}/fd").iterdir()
    return sorted(os.path.basename(os.path.realpath(link)) for link in links)


class Gate:
    """Shell lines for commands: `wait` blocks until open(), and note() records a process id."""

    def __init__(self, folder):
        folder.mkdir()
        self._closed, self._notes = folder / "closed", folder / "pids"
        self._closed.touch()
        self._notes.touch()
        self.wait = f"while [ -e {shlex.quote(str(self._closed))} ]; do sleep 0.05; done"

    def note(self, pid="$$"):
        return f"echo {pid} >> {shlex.quote(str(self._notes))}"

    @property
    def hold(self):
        return f"{self.note()}; {self.wait}"

    def pids(self):
        return [int(line) for line in self._notes.read_text().split()]

    def await_pids(self, count):
        return eventually(self.pids, lambda pids: len(pids) >= count)

    def await_deaths(self):
        eventually(lambda: list(filter(is_alive, self.pids())), lambda living: not living)

    def open(self):
        self._closed.unlink(missing_ok=True)

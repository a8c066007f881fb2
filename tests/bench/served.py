"""A server for limits.py and soak.py, and what the kernel says about its process."""

import http.client
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from systems.duewheel import Duewheel
from tools import Tools
from work import PATIENCE_SECONDS


def encode(body: Any) -> Any:
    """Bytes go as they are, an iterator of them in chunks, and all else as JSON."""
    return body if body is None or isinstance(body, bytes | Iterator) else json.dumps(body).encode()


class Served(Duewheel):
    more_flags: tuple[str, ...] = ()

    def flags(self) -> list[object]:
        return [*super().flags(), *self.more_flags]

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE_SECONDS)

    def send(self, link: http.client.HTTPConnection, method: str, path: str,
             body: Any = None) -> http.client.HTTPResponse:
        link.request(method, path, encode(body), {"X-Api-Key": self.token})
        return link.getresponse()

    def peak_resident_bytes(self) -> int:
        status = Path(f"/proc/{self.processes[0].pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def count_own(self, what: str) -> int:
        """`task` counts threads. `fd` takes root, since the server is not dumpable."""
        return len(os.listdir(f"/proc/{self.processes[0].pid}/{what}"))


@contextmanager
def serve(build: Path, *flags: str) -> Iterator[Served]:
    with TemporaryDirectory(prefix="served-", dir=build) as folder:
        server = Served(Tools(build), Path(folder))
        server.more_flags = flags
        with server.running():
            yield server

"""The network to a PostgreSQL or to a server, for a test to count on and to break."""

import select
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    """`url` leads through it to the target. `round_trips` counts the replies that were asked for.

    With `follow`, it leads to wherever that server listens at the time.
    """

    def __init__(self, target, follow=None):
        self._port, self._followed = urlsplit(target).port, follow
        self._clients = set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = target.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        self.round_trips = 0
        self._flows = threading.Event()
        self._flows.set()
        self._fatal_request = self._last_request = None
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def connections(self):
        """How many it has accepted, also while the target was down."""
        return len(self._clients)

    @property
    def is_silent(self):
        return not self._flows.is_set()

    def silence(self):
        """Holds back all that is sent, and closes nothing."""
        self._flows.clear()

    def silence_at(self, text):
        """The same, from the next request that holds the text."""
        self._last_request = text.encode()

    def mend(self):
        self._flows.set()

    def cut(self):
        """Ends the connections that are open."""
        for client in self._clients.copy():
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def hang_up_after(self, text):
        """Passes on the next request that holds the text, but cuts its sender off first."""
        self._fatal_request = text.encode()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.mend()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._carry, args=[client], daemon=True).start()

    def _connect(self):
        server = self._followed
        # While it is down, its last port may be another test's.
        if server and not (server.process and f"{server.url}\n" in server.stdout):
            raise ConnectionRefusedError
        port = urlsplit(server.url).port if server else self._port
        return socket.create_connection(("127.0.0.1", port))

    def _carry(self, client):
        self._clients.add(client)
        with suppress(OSError), client, self._connect() as far:
            ends = select.poll()
            for end in client, far:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                ends.register(end, select.POLLIN)
            has_asked = False
            while True:
                is_request = ends.poll()[0][0] == client.fileno()
                data = (client if is_request else far).recv(1 << 20)
                if is_request and self._last_request and self._last_request in data:
                    self._last_request = None
                    self.silence()
                self._flows.wait()
                if not data:
                    return
                self.round_trips += has_asked and not is_request
                has_asked = is_request
                if is_request and self._fatal_request and self._fatal_request in data:
                    self._fatal_request = None
                    client.shutdown(socket.SHUT_RDWR)
                    far.sendall(data)
                    far.recv(1 << 20)
                    return
                (far if is_request else client).sendall(data)

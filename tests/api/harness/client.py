"""A thin keep-alive HTTP client. Each thread gets a connection of its own."""

import copy
import http.client
import json
import select
import threading
from dataclasses import dataclass
from urllib.parse import urlencode

from .timing import PATIENCE


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @classmethod
    def read(cls, response):
        return cls(response.status, response.headers, response.read())

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def pointers(self):
        return [fault.get("pointer") for fault in self.json["errors"]]

    def expect(self, status):
        assert self.status == status, f"{self.status} instead of {status}: {self.body[:2000]}"
        if status >= 400:
            assert self.headers.get_content_type() == "application/problem+json"
            assert self.json["status"] == status
            assert self.json["code"] and self.json["detail"]
        return self


class Client:
    """Reads the server's address and token at each request, so it follows a restart.

    A body is sent as it is if it is text or bytes, else as JSON. Keyword arguments are the query.
    A header set to None is left out.
    """

    description = None  # Once conftest.py sets it, each whole reply is checked against it.

    def __init__(self, server):
        self.server = server
        self.token = None
        self._connections = {}

    def using(self, token):
        """The same client, with another token than the server's own."""
        other = copy.copy(self)
        other.token = token
        return other

    def connect(self):
        return http.client.HTTPConnection(self.server.address, timeout=2 * PATIENCE)

    def close(self):
        while self._connections:
            self._connections.popitem()[1].close()

    def open(self, method, path, body=None, headers=None, connection=None, **query):
        """Returns the response as soon as its headers are in."""
        if body is not None and not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        if query:
            path += "?" + urlencode(query, doseq=True)
        headers = {"Authorization": f"Bearer {self.token or self.server.token}", **(headers or {})}
        connection = connection or self._kept_connection()
        connection.request(method, path, body, {k: v for k, v in headers.items() if v is not None})
        return connection.getresponse()

    def request(self, method, path, body=None, **options):
        return self._read(method, path, self.open(method, path, body, **options))

    def glance(self, method, path, body=None, **options):
        """As request(), but hangs up on a stream, whose body is then empty."""
        response = self.open(method, path, body, **options)
        if not response.chunked:
            return self._read(method, path, response)
        response.close()
        self._kept_connection().close()
        return Reply(response.status, response.headers, b"")

    def refused(self, status, method, path, body=None, **options):
        return self.request(method, path, body, **options).expect(status)

    def get(self, path, **options):
        return self._succeed("GET", path, None, **options)

    def post(self, path, body=None, **options):
        return self._succeed("POST", path, body, **options)

    def put(self, path, body, **options):
        return self._succeed("PUT", path, body, **options)

    def patch(self, path, body, **options):
        return self._succeed("PATCH", path, body, **options)

    def delete(self, path, **options):
        return self._succeed("DELETE", path, None, **options)

    def pages(self, path, **query):
        while True:
            page = self.get(path, **query)
            yield page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def items(self, path, **query):
        return [item for page in self.pages(path, **{"limit": 1000, **query}) for item in page]

    def _read(self, method, path, response):
        reply = Reply.read(response)
        if self.description:
            self.description.check_reply(method, path, reply)
        return reply

    def _succeed(self, method, path, body, **options):
        reply = self.request(method, path, body, **options)
        assert 200 <= reply.status < 300, f"{method} {path}: {reply.status} {reply.body[:2000]}"
        return reply.json if reply.body else None

    def _kept_connection(self):
        owner = (threading.get_ident(), self.server.address)
        if owner not in self._connections:
            self._connections[owner] = self.connect()
        connection = self._connections[owner]
        if connection.sock and _was_closed_by_peer(connection.sock):
            connection.close()
        return connection


def _was_closed_by_peer(idle_socket):
    poller = select.poll()
    poller.register(idle_socket, select.POLLIN)
    return bool(poller.poll(0))

"""A reader of /v1/events."""

import json
import uuid


class Events:
    """It has joined by the time that it is made. Keyword arguments are the query."""

    def __init__(self, api, connection=None, **query):
        self.api = api
        self.connection = connection or api.connect()
        self.response = api.open("GET", "/v1/events", connection=self.connection, **query)
        assert self.response.status == 200, self.response.read()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.response.close()
        self.connection.close()

    def __iter__(self):
        """Gives (name, data) for each event."""
        for line in self.response:
            if line.startswith(b"event: "):
                data = self.response.readline().removeprefix(b"data: ")
                yield line[7:].strip().decode(), json.loads(data)

    def until(self, is_last):
        """The events before the first that is_last(name, data) accepts."""
        seen = []
        for event in self:
            if is_last(*event):
                return seen
            seen.append(event)
        raise AssertionError(f"the stream ended after {seen}")

    def so_far(self, **sentinel):
        """The events up to now. A sentinel job, with these further fields, marks the place."""
        job_id = uuid.uuid4().hex
        self.api.submit(id=job_id, manual=True, task=1, **sentinel)
        return self.until(lambda _, data: data.get("id") == job_id)

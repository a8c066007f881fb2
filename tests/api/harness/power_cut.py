"""A disk that keeps only what it has to: it replays the writes and syncs that the shim traced."""

import struct

_RECORD = struct.Struct("qqq32s")


class _File:
    def __init__(self):
        self.durable, self.unsynced = bytearray(), []

    def sync(self, survives=lambda: True):
        for offset, content in self.unsynced:
            if survives():
                self.durable += bytes(max(0, offset - len(self.durable)))
                # No content stands for a truncation.
                self.durable[offset:offset + len(content) if content else None] = content
        self.unsynced = []


class FragileDisk:
    """Make it before the server's first start. A file's name lasts once its folder is synced."""

    def __init__(self, server, system):
        system.traces = True
        self._trace, self._folder = server.home / "trace", server.data
        self._files, self._durable_files = {}, {}

    def cut_power(self, lucky=lambda: False):
        """For a server that is dead. lucky() says of each unsynced write whether it lands."""
        for record in self._records():
            self._replay(*record)
        self._trace.write_bytes(b"")
        for path in self._folder.glob("duewheel.db*"):
            path.unlink()
        self._files = dict(self._durable_files)
        for name, file in self._files.items():
            file.sync(lucky)
            (self._folder / name).write_bytes(file.durable)

    def _records(self):
        with open(self._trace, "rb") as trace:
            while len(head := trace.read(_RECORD.size)) == _RECORD.size:
                event, offset, size, name = _RECORD.unpack(head)
                if len(content := trace.read(size)) == size:
                    yield chr(event), name.rstrip(b"\0").decode(), offset, content

    def _replay(self, event, name, offset, content):
        if not name:
            if event == "s":
                self._durable_files = dict(self._files)
        elif event == "u":
            self._files.pop(name, None)
        elif event == "r":
            self._files[content.decode()] = self._files.pop(name)
        elif event == "s":
            self._files.get(name, _File()).sync()
        elif event == "f":
            # Linux forgets the writes that a sync has failed on, so the next sync leaves them out.
            self._files.get(name, _File()).sync(lambda: False)
        else:
            self._files.setdefault(name, _File()).unsynced.append((offset, content))

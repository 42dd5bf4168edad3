"""Messages over a pair of pipes: a length, a `marshal` record, and then the raw bytes of any large arrays."""

from __future__ import annotations

import _thread
import marshal
import os
from collections import deque
from typing import Any

# Every CPython that can be the companion reads this version.
MARSHAL_VERSION = 4
PIPE_SIZE = 1 << 20


class Channel:
    def __init__(self, reading: int, writing: int) -> None:
        self.reading, self.writing = reading, writing
        self.source = open(reading, "rb", buffering=0)
        self.sink = open(writing, "wb", buffering=0)
        self.sending = _thread.allocate_lock()
        self.notices: deque[Any] = deque()

    def send(self, message: Any, buffers: list[Any]) -> None:
        with self.sending:
            while self.notices:
                self._write_record(self.notices.popleft())
            self._write_record(message)
            for buffer in buffers:
                self._write(buffer)

    def notify(self, *notice: Any) -> None:
        """Sends what needs no answer. Any thread or finaliser may, even in the middle of a message."""
        self.notices.append(notice)
        if self.sending.acquire(False):
            try:
                while self.notices:
                    self._write_record(self.notices.popleft())
            finally:
                self.sending.release()

    def receive(self) -> Any:
        return marshal.loads(self._read(int.from_bytes(self._read(8), "little")))

    def fill(self, buffer: Any) -> None:
        done = 0
        while done < len(buffer):
            count = self.source.readinto(buffer[done : done + PIPE_SIZE])
            if not count:
                raise EOFError
            done += count

    def close(self) -> None:
        self.source.close()
        self.sink.close()

    def _read(self, size: int) -> bytes:
        data = os.read(self.reading, size)
        if len(data) == size:
            return data
        rest = bytearray(size - len(data))
        self.fill(memoryview(rest))
        return data + rest

    def _write_record(self, message: Any) -> None:
        data = marshal.dumps(message, MARSHAL_VERSION)
        data = len(data).to_bytes(8, "little") + data
        done = self.sink.write(data)
        if done < len(data):
            self._write(memoryview(data)[done:])

    def _write(self, buffer: Any) -> None:
        done = 0
        while done < len(buffer):
            done += self.sink.write(buffer[done : done + PIPE_SIZE])

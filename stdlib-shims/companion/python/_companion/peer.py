"""One end of the conversation. The two take turns, and calls nest as on one stack: whoever waits also answers."""

from __future__ import annotations

import _thread
import os
from types import ModuleType
from typing import Any

from _companion import operations
from _companion.channel import Channel
from _companion.values import Values

NO_KEYWORDS: dict[str, Any] = {}


class Peer:
    # Whether named tuples cross by value. A library's have methods and fields that a copy would lose.
    copies_records = False
    # Real NumPy would take such a copy in place of the shared array.
    copies_buffers = False

    def __init__(self, channel: Channel, first_twin: int) -> None:
        self.channel = channel
        self.values = Values(self, first_twin)
        self.turn = _thread.RLock()
        self.is_talking = False
        self.folder = _current_folder()
        self.freed: list[Any] = []

    def call(self, operation: str, args: tuple[Any, ...], kwargs: dict[str, Any] = NO_KEYWORDS) -> Any:
        """Runs a function of `operations` on the other side."""
        with self.turn:
            if self.is_talking:
                raise RuntimeError(
                    "a finaliser or signal handler cannot cross between pyp and CPython during a crossing"
                )
            self.is_talking = True
            try:
                self.send(operation, [*args, *kwargs.values()], tuple(kwargs))
                kind, items, names = self.receive()
                while kind != "return" and kind != "raise":
                    self.answer(kind, items, names)
                    kind, items, names = self.receive()
            except BaseException as error:
                # The two sides may no longer agree on anything.
                raise self.abandon(error) from None
            finally:
                self.is_talking = False
            self.freed.clear()
        if kind == "raise":
            raise items.pop()
        return items[0]

    def answer(self, operation: str, items: list[Any], names: tuple[str, ...]) -> None:
        """It leaves no reference to the arguments or the result, so that `send` sees which are still in use."""
        self.is_talking = False
        try:
            self.freed.clear()
            count = len(items) - len(names)
            kwargs = {name: items[count + at] for at, name in enumerate(names)} if names else NO_KEYWORDS
            kind, outcome = "return", [self.perform(getattr(operations, operation), items[:count], kwargs)]
        except BaseException as error:
            kind, outcome = "raise", [error]
        self.is_talking = True
        items.clear()
        kwargs = NO_KEYWORDS
        self.send(kind, outcome, ())

    def send(self, kind: str, items: list[Any], names: tuple[str, ...]) -> None:
        values = self.values
        nodes = values.encode_all(items)
        items.clear()
        if values.buffers:
            # They go ahead, since they refer to their arrays, which would then seem to be in use.
            self.channel.send(("ahead", nodes), values.buffers)
            values.buffers.clear()
            nodes = ()
        changes = values.twins.collect(values.encode_contents) if values.twins.by_number else None
        released = values.handles.collect() if values.handles.dead else None
        folder = _current_folder()
        moved, self.folder = folder if folder != self.folder else None, folder
        self.channel.send((kind, nodes, names, changes, released, moved), values.buffers)
        values.buffers.clear()

    def receive(self) -> tuple[str, list[Any], tuple[str, ...]]:
        values, items = self.values, []
        message = self.channel.receive()
        while message[0] == "notice" or message[0] == "ahead":
            if message[0] == "notice":
                self.heed(*message[1:])
            else:
                items += values.decode_all(message[1])
            message = self.channel.receive()
        kind, nodes, names, changes, released, moved = message
        items += values.decode_all(nodes)
        if values.twins.by_number:
            changed, ended = changes or ([], [])
            values.twins.settle(changed, ended, values.decode_contents)
        if released:
            self.freed += values.handles.release(released)
        if moved:
            os.chdir(moved)
            self.folder = moved
        return kind, items, names

    def perform(self, operation: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        raise NotImplementedError

    def abandon(self, error: BaseException) -> BaseException:
        """Ends the conversation, and gives what to raise."""
        raise NotImplementedError

    def heed(self, subject: str, *details: Any) -> None:
        raise NotImplementedError

    def encode_module(self, module: ModuleType) -> Any:
        raise NotImplementedError

    def decode_module(self, name: str) -> Any:
        raise NotImplementedError


def _current_folder() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None

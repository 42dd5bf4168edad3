"""CPython's end: it answers until pyp closes the pipe."""

from __future__ import annotations

import fcntl
import importlib.util
import io
import os
import signal
import sys
import threading
import traceback
import warnings
from types import FrameType, ModuleType
from typing import Any

from _companion import operations
from _companion.channel import Channel
from _companion.peer import Peer
from _companion.random_state import SharedStream


def main(reading: int, writing: int, lifeline: int) -> None:
    # When pyp ends, however it does, the kernel sends SIGIO, which kills even in the middle of C code.
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    for descriptor in (reading, writing, lifeline):
        os.set_inheritable(descriptor, False)
    signal.signal(signal.SIGINT, _interrupt)

    server = Server(Channel(reading, writing))
    server.channel.send(importlib.util.find_spec("numpy") is not None, [])
    sys.stdout, sys.stderr = Output(server, "stdout", 1), Output(server, "stderr", 2)
    # The script's filters decide.
    warnings.resetwarnings()
    warnings.simplefilter("always")
    stock_showwarning, warnings.showwarning = warnings.showwarning, server.show_warning

    def leave() -> None:
        server.channel.close()
        sys.stdout, sys.stderr, warnings.showwarning = sys.__stdout__, sys.__stderr__, stock_showwarning
        warnings.simplefilter("ignore", DeprecationWarning)

    os.register_at_fork(after_in_child=leave)
    server.serve()


def _interrupt(number: int, frame: FrameType | None) -> None:
    if operations.is_interruptible(frame):
        raise KeyboardInterrupt


class Server(Peer):
    def __init__(self, channel: Channel) -> None:
        super().__init__(channel, first_twin=0)
        self.depth = 0
        self.stream: SharedStream | None = None

    def serve(self) -> None:
        self.turn.acquire()
        self.is_talking = True
        try:
            while True:
                self.answer(*self.receive())
        except (EOFError, BrokenPipeError):
            # A library's own threads must not wait for a turn that will never come.
            self.turn.release()

    def perform(self, operation: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if self.stream is None and "numpy" in sys.modules:
            self.stream = SharedStream(self)
        # A library's threads may call back during the outermost call. In a nested one, they would upset the order.
        is_outermost = self.depth == 0
        self.depth += 1
        if is_outermost:
            self.turn.release()
        try:
            return operation(*args, **kwargs)
        except BaseException as error:
            # Its frames would keep the arguments in step for as long as the script keeps the exception.
            error.__traceback__ = None
            raise
        finally:
            if is_outermost:
                self.turn.acquire()
            self.depth -= 1

    def send(self, kind: str, items: list[Any], names: tuple[str, ...]) -> None:
        if self.stream is not None and self.stream.is_borrowed:
            self.stream.give_back()
        super().send(kind, items, names)

    def abandon(self, error: BaseException) -> BaseException:
        if not isinstance(error, (EOFError, BrokenPipeError)):
            traceback.print_exc(file=sys.__stderr__)
        os._exit(1)

    def encode_module(self, module: ModuleType) -> Any:
        return ("module", module.__name__) if sys.modules.get(module.__name__) is module else None

    def decode_module(self, name: str) -> Any:
        return operations.load(name)

    def may_call(self) -> bool:
        return self.depth > 0 and not self.is_talking and threading.current_thread() is threading.main_thread()

    def show_warning(self, message: Any, category: Any, filename: str, lineno: int, *rest: Any, **more: Any) -> None:
        # One that blames this package means the script's line.
        place = None if filename.startswith("<_companion") else (filename, lineno)
        if self.may_call():
            self.call("function", ("_companion.warning_relay", "warn", str(message), category, place))
        elif not issubclass(category, (DeprecationWarning, PendingDeprecationWarning, ResourceWarning)):
            sys.stderr.write(warnings.formatwarning(message, category, filename, lineno))


class Output(io.TextIOBase):
    """Text goes to the script's stream of the same name, wherever that leads."""

    encoding = "utf-8"

    def __init__(self, server: Server, name: str, descriptor: int) -> None:
        self.server, self.name, self.descriptor = server, name, descriptor
        self.buffer = open(descriptor, "wb", buffering=0, closefd=False)

    def write(self, text: str) -> int:
        self.server.channel.notify("notice", "text", self.name, str.__str__(text))
        # Waiting until it is written keeps it ahead of whatever C code prints next.
        if text.endswith("\n") and self.server.may_call():
            self.server.call("call", (int,))
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.descriptor

    def isatty(self) -> bool:
        return os.isatty(self.descriptor)

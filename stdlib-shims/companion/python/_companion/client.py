"""pyp's end: the life of the companion, its output, and Ctrl-C."""

import os
import select
import signal
import sys
import threading
import time
from contextlib import suppress
from subprocess import TimeoutExpired
from types import FrameType, ModuleType
from typing import Any

from _companion import EXPLAINS, launch, operations
from _companion.account import Account
from _companion.peer import NO_KEYWORDS, Peer
from _companion.values import COMMON

# `signal.signal` spends microseconds on enums.
_signal: Any = sys.modules["_signal"]
SECONDS_TO_END = 5.0

_current: Client | None = None
_starting = threading.Lock()


def connect() -> Client:
    global _current
    if _current is None:
        with _starting:
            _current = _current or Client()
    return _current


def finish() -> str:
    if _current is None:
        return ""
    _current.finish()
    return _current.account.explain(_current.python) if EXPLAINS else ""


class Client(Peer):
    copies_records = copies_buffers = True

    def __init__(self) -> None:
        self.account = Account()
        began = time.perf_counter()
        self.python = launch.find_python()
        self.process, channel, self.lifeline, has_numpy = launch.start(self.python)
        self.account.seconds += time.perf_counter() - began
        super().__init__(channel, first_twin=1)
        self.values.shares_arrays = has_numpy
        # A stream's error cannot be raised in the middle of a call.
        self.failures: list[Exception] = []
        self.ending: str | None = None
        self.interrupts = 0
        self.handler = self._interrupt
        os.register_at_fork(after_in_child=self._leave_to_parent)

    def call(self, operation: str, args: tuple[Any, ...], kwargs: dict[str, Any] = NO_KEYWORDS) -> Any:
        if self.ending is not None:
            raise ConnectionError(self.ending)
        _flush_output()
        holds_interrupts = self._hold_interrupts()
        entered = self.account.enter() if EXPLAINS else None
        try:
            return Peer.call(self, operation, args, kwargs)
        except KeyboardInterrupt:
            self.interrupts = 0
            raise
        finally:
            if entered is not None:
                self.account.leave(*entered)
            if holds_interrupts:
                _signal.signal(signal.SIGINT, _signal.default_int_handler)
            if self.interrupts and holds_interrupts:
                self._raise_interrupt()
            if self.failures:
                raise self.failures.pop()

    def perform(self, operation: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        self.account.callbacks += 1
        began = time.perf_counter() - self.account.in_callbacks
        try:
            if self.interrupts:
                self._raise_interrupt()
            return operation(*args, **kwargs)
        finally:
            _flush_output()
            self.account.in_callbacks = time.perf_counter() - began

    def heed(self, subject: str, *details: Any) -> None:
        try:
            if subject == "random":
                operations.set_random_state(*details)
            elif (stream := getattr(sys, details[0])) is not None:
                stream.write(details[1])
                stream.flush()
        except Exception as error:
            self.failures[:] = [error]

    def abandon(self, error: BaseException) -> BaseException:
        if self.ending is None:
            has_died = isinstance(error, (EOFError, BrokenPipeError))
            self._stop(1.0 if has_died else 0.0)
            status = self.process.returncode
            how = f"signal {-status}" if status < 0 else f"status {status}"
            if not has_died:
                self.ending = f"the companion CPython was ended after a {type(error).__name__} during a crossing"
                return error
            self.ending = f"the companion CPython ({self.python}) has ended with {how}"
        return ConnectionError(self.ending)

    def encode_module(self, module: ModuleType) -> Any:
        name = module.__name__
        is_there = name in COMMON or type(module).__name__ == "RemoteModule"
        return ("module", name) if is_there else None

    def decode_module(self, name: str) -> Any:
        return operations.load(name) if name in COMMON else operations.load("_companion.modules").stand_in(name)

    def finish(self) -> None:
        """Lets CPython run its own last code, which may flush files and print."""
        if self.ending is not None:
            return
        self.ending = "the companion CPython has ended with the program"
        deadline = time.monotonic() + SECONDS_TO_END
        # A daemon thread may be in the middle of a call.
        if self.turn.acquire(blocking=False):
            self.channel.sink.close()
            with suppress(EOFError):
                while select.select([self.channel.reading], [], [], max(0, deadline - time.monotonic()))[0]:
                    kind, *details = self.channel.receive()
                    if kind == "notice":
                        self.heed(*details)
            self.turn.release()
            self._stop(max(0, deadline - time.monotonic()))
        else:
            self.process.kill()

    def _stop(self, patience: float) -> None:
        with suppress(TimeoutExpired):
            self.process.wait(patience)
        self.process.kill()
        self.process.wait()
        self.channel.close()
        os.close(self.lifeline)

    def _leave_to_parent(self) -> None:
        global _current
        if self.ending is None:
            self.ending = "this object belongs to the companion CPython of the parent process"
            self.channel.close()
            os.close(self.lifeline)
        _current = None

    def _hold_interrupts(self) -> bool:
        """A `KeyboardInterrupt` in the middle of a message would end the companion, figures and all."""
        if _signal.getsignal(signal.SIGINT) is not _signal.default_int_handler:
            return False
        try:
            _signal.signal(signal.SIGINT, self.handler)
        except ValueError:
            return False
        return True

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        if operations.is_interruptible(frame):
            raise KeyboardInterrupt
        self.interrupts += 1
        # C code may never look at the first one.
        self.process.send_signal(signal.SIGINT if self.interrupts == 1 else signal.SIGKILL)

    def _raise_interrupt(self) -> None:
        self.interrupts = 0
        raise KeyboardInterrupt


def _flush_output() -> None:
    """C code over there writes straight to the descriptor. A stream that fails will say so when the script uses it."""
    try:
        sys.stdout.flush()
    except AttributeError, OSError, ValueError:
        pass

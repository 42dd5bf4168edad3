"""A signal handler runs while the main thread waits, and a wait that it does not end carries on."""

import queue
import signal
import threading
import time
from collections.abc import Callable
from types import FrameType


def interrupt(*_: object) -> None:
    raise KeyboardInterrupt


finished = threading.Event()
worker = threading.Thread(target=finished.wait)
worker.start()
held = threading.Lock()
held.acquire()

waits: list[Callable[[], object]] = [
    finished.wait,
    worker.join,
    held.acquire,
    held.__enter__,
    queue.Queue().get,
    queue.SimpleQueue().get,
    lambda: finished.wait(60),
    lambda: time.sleep(60),
]
signal.signal(signal.SIGALRM, interrupt)
for wait in waits:
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.03)
        wait()
    except KeyboardInterrupt:
        print("interrupted")

print(held.acquire(timeout=0.05), held.acquire(blocking=False), worker.is_alive())
signal.signal(signal.SIGALRM, lambda *_: held.release())
signal.setitimer(signal.ITIMER_REAL, 0.03)
print(held.acquire())
finished.set()
worker.join()
print(worker.is_alive())


def where(number: int, frame: FrameType | None) -> None:
    print("interrupted in", frame and frame.f_code.co_name)


signal.signal(signal.SIGUSR1, where)
signal.raise_signal(signal.SIGUSR1)
print(signal.getsignal(signal.SIGUSR1) is where, signal.signal(signal.SIGUSR1, signal.SIG_DFL) is where)

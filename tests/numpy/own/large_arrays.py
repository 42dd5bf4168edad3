"""Large arrays under forks, threads and signals, and sizes that no machine has room for."""

import os
import signal
import threading
import time

import numpy as np

a = np.arange(1_000_000) / 7
expected = (a * a + 1).sum()

child = os.fork()
if child == 0:
    os._exit(int((a * a + 1).sum() != expected))
assert os.waitpid(child, 0)[1] == 0
assert (a * a + 1).sum() == expected

totals = []


def work():
    own = a.copy()
    for _ in range(10):
        own[:] = own * 1 + 0
        totals.append((own * a + 1).sum())


threads = [threading.Thread(target=work) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
assert totals == [expected] * 40

# Pages of zeros are supplied only when they are used, and memory that is used again is cleared.
sparse = np.zeros(1 << 27)
sparse[-1] = 1
assert sparse[:: 1 << 20].sum() == 0
for size in [70_000, 1_000_000, 5_000_000]:
    np.ones(size)
    assert not np.zeros(size).any()

column = np.zeros((1 << 22, 1))
for make in [lambda: np.zeros(1 << 50), lambda: column + column.T, lambda: (column + column.T) * 2]:
    try:
        make()
    except MemoryError as error:
        assert str(error).startswith("Unable to allocate"), error
    else:
        raise AssertionError("it cannot fit")


def interrupt(*_):
    raise KeyboardInterrupt


signal.signal(signal.SIGALRM, interrupt)
signal.setitimer(signal.ITIMER_REAL, 0.05)
deadline = time.monotonic() + 60
try:
    while time.monotonic() < deadline:
        a[1:] = a[:-1] * 0.5 + a[1:] * 0.5
except KeyboardInterrupt:
    pass
else:
    raise AssertionError("the signal was not heard")

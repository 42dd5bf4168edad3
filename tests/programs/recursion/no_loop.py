"""Recursive functions are compiled with no loop around them, and stop for signals and other threads."""

import signal
import threading


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def ackermann(m, n):
    if m == 0:
        return n + 1
    return ackermann(m - 1, 1 if n == 0 else ackermann(m, n - 1))


def male(n):
    return 0 if n == 0 else n - female(male(n - 1))


def female(n):
    return 1 if n == 0 else n - male(female(n - 1))


def paths(size):
    def count(x, y):
        return 1 if size in (x, y) else count(x + 1, y) + count(x, y + 1)

    return count(0, 0)


def ring(*_):
    raise TimeoutError


print(fib(20), fib(12.0), fib(True), ackermann(2, 40), male(25), paths(7), paths(8))

signal.signal(signal.SIGALRM, ring)
signal.setitimer(signal.ITIMER_REAL, 0.1)
try:
    fib(80)
except TimeoutError:
    print("interrupted")

done = threading.Event()
other = threading.Thread(target=done.wait)
other.start()
print(fib(22))
done.set()
other.join()

"""The tests install this as `needs_c`. NumPy's extension keeps it from loading in pyp."""

import os
import signal
import time

import numpy._core._multiarray_umath  # noqa: F401


class Box:
    def __init__(self, value=None):
        self.value = value

    def put(self, at, item):
        self.value[at] = item

    def show(self):
        return repr(self.value)

    def window(self, start):
        return self.value[start:]


def same(value):
    return value


def apply(function, *args):
    return function(*args)


def speak():
    print("from Python")
    os.write(1, b"from the descriptor\n")


def grow(items, table, array):
    items[0].append(-0.0)
    table["new"] = items
    array *= 2


def wait():
    print("waiting in", os.getpid())
    time.sleep(1000)


def die():
    os.kill(os.getpid(), signal.SIGKILL)

"""Every kind of call recurses as deep as the limit allows, on any thread, and then raises RecursionError."""

import sys
import threading
from collections.abc import Iterator
from typing import Any


def keyword(n: int, step: int = 1) -> int:
    return step + keyword(n=n - 1) if n else 0


def through_a_generator(n: int) -> Iterator[int]:
    yield 1 + next(through_a_generator(n - 1)) if n else 0


def forever(*args: Any) -> None:
    forever(*args)


def report(depth: int) -> None:
    print(keyword(depth), next(through_a_generator(900)))
    try:
        forever()
    except RecursionError:
        print("RecursionError")


def on_a_thread(depth: int) -> None:
    thread = threading.Thread(target=report, args=(depth,))
    thread.start()
    thread.join()


on_a_thread(950)
sys.setrecursionlimit(30_000)
report(29_900)
on_a_thread(29_900)
print(threading.stack_size(1 << 22), threading.stack_size())

left: list[Any] = []
right: list[Any] = []
left.append(left)
right.append(right)
try:
    print(left == right)
except RecursionError:
    print("RecursionError")

for view in str, repr, lambda error: error.args, lambda error: error.__reduce__():
    try:
        forever()
    except RecursionError as error:
        print([view(error)])
        error.args = [1]
        print(error.args)

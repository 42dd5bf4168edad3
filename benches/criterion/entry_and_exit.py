"""Loops so short that getting into compiled code and out again is most of their time."""

from functools import partial


def returns(n: int) -> int:
    total = 0
    for i in range(n):
        total += i
    return total


def raises(n: int) -> int:
    total = 0
    try:
        for i in range(n):
            total += 100 // (n - 1 - i)
    except ZeroDivisionError:
        pass
    return total


def ratio(a: int, b: int) -> int:
    return a // b


def raises_in_a_call(n: int) -> int:
    total = 0
    try:
        for i in range(n):
            total += ratio(100, n - 1 - i)
    except ZeroDivisionError:
        pass
    return total


def asks_the_vm(table: dict[int, int], n: int) -> int:
    total = 0
    for i in range(n):
        total += table[i]
    return total


TRIPS = 32
CASES = {
    "a return": partial(returns, TRIPS),
    "an exception": partial(raises, TRIPS),
    "an exception in an inlined call": partial(raises_in_a_call, TRIPS),
    "a call into the VM in each iteration": partial(asks_the_vm, dict.fromkeys(range(TRIPS), 1), TRIPS),
}

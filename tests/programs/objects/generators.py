"""`yield from`, and generators that meet handlers."""

import sys


def attempt(function, *arguments):
    try:
        print(function.__name__, ascii(function(*arguments)))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, type(error.__context__).__name__, places)


def guarded(log, n):
    for i in range(n):
        try:
            yield 6 // (i % 3)
        except ZeroDivisionError:
            yield -1
        finally:
            log.append(i)


def failing(n):
    for i in range(n):
        yield {0: 1, 1: 2}[i]


def yields_in_handlers(n):
    log, out = [], []
    for i in range(n):
        for item in guarded(log, i):
            out.append((item, sys.exception()))
            if item == -1 and i > 4:
                break
    return out, log


def generator_dies(n):
    out = []
    for i in range(n):  # expect: compiled
        items = failing(i % 5)
        try:
            for item in items:
                out.append(item)
        except KeyError:
            out.append(next(items, -1))
    return out


def leaves_a_generator(n):
    log = []
    for i in range(n):
        try:
            for item in guarded(log, 3):
                if item == 6:
                    raise KeyError
        except KeyError:
            log.append(-i)
    return log


attempt(yields_in_handlers, 7)
attempt(generator_dies, 25)
attempt(leaves_a_generator, 25)


def inner(n):
    yield from range(n)
    yield from [10, 20][:n]
    yield from {"a": 1}
    return 12 // (n - 6)


def outer(n):
    first = yield from inner(n)
    second = yield from ()
    yield first, second


def flatten(tree):
    for node in tree:
        if isinstance(node, list):
            yield from flatten(node)
        else:
            yield node


def echo():
    got = yield 1
    while got:
        got = yield got * 2
    return "end"


def relay(log):
    try:
        log.append((yield from echo()))
    finally:
        log.append("closed")


def delegate(n):
    return [item for i in range(n) for item in outer(i)]  # expect: compiled


def stop_halfway(n):
    for i in range(n):  # expect: compiled
        rest = outer(i + 1)
        for item in rest:
            if item == 10:
                break
    return rest.gi_yieldfrom.__name__, list(rest)


def send_through(n):
    log = []
    for i in range(n):
        g = relay(log)
        for item in g:
            log.append(item)
            break
        log.append(g.send(i + 1))
        g.close()
    return log


attempt(delegate, 4)
attempt(delegate, 8)
attempt(stop_halfway, 4)
attempt(send_through, 3)
print(list(flatten([1, [2, [3, [], [4]], 5], [[6]]] * 3)))

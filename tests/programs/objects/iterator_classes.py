"""Classes with `__next__`, and where their `StopIteration` ends up."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Countdown:
    def __init__(self, n):
        self.n = n

    def __iter__(self):
        return self

    def __next__(self):
        if self.n == 0:
            raise StopIteration("done")
        self.n -= 1
        return 12 // (self.n - 7)


class Wrapped:
    def __init__(self, items):
        self.items = items

    def __iter__(self):
        return self

    def __next__(self):
        return next(self.items) * 2


class Yields:
    def __init__(self, n):
        self.n = n

    def __iter__(self):
        yield from range(self.n)
        got = yield from Countdown(self.n)
        yield got


class NotAnIterator:
    def __iter__(self):
        return [1, 2]


def consume(n):
    out = []
    for i in range(n):  # expect: compiled
        c = Countdown(i)
        for item in c:
            out.append(item)
            if item == -3:
                break
        else:
            out.append(100)
        out.append(sum(c) + next(Countdown(i), 50) + sum(Wrapped(Countdown(i))) + sum(Wrapped(iter([1, i]))))
    return out


def consume_with_builtins(n):
    out = []
    for i in range(n):  # expect: compiled
        out.append((list(Countdown(i)), list(zip(Countdown(i), "ab")), -2 in Countdown(i), list(Yields(i))))
        out.append((max(Countdown(i), default=0), sorted(Countdown(i)), list(map(abs, Countdown(i))), [*Countdown(i)]))
    return out


def stop_in_a_generator(n):
    return list(next(c) for c in [Countdown(n)] * 5)


def stop_in_a_loop_body(n):
    c = Countdown(n)
    for _ in Countdown(5):  # expect: compiled
        next(c)


def stop_in_a_map(n):
    return [list(map(next, [Countdown(i)] * 5)) for i in range(n)]  # expect: compiled


def unpack(n):
    for i in range(2, n):  # expect: compiled
        a, b = Countdown(i)
    return a, b


def over(kind):
    return [item for _ in range(3) for item in kind()]


attempt(consume, 7)
attempt(consume, 10)
attempt(consume_with_builtins, 5)
attempt(stop_in_a_generator, 3)
try:
    stop_in_a_loop_body(3)
except StopIteration:
    print("not the loop's own")
attempt(stop_in_a_map, 4)
attempt(unpack, 3)
attempt(unpack, 4)
attempt(over, NotAnIterator)

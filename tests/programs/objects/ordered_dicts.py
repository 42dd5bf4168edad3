"""An `OrderedDict` as a cache, and in the ways that are left to the VM."""

from collections import OrderedDict


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Cache:
    def __init__(self, size):
        self.size, self.entries = size, OrderedDict()

    def get(self, key):
        if key not in self.entries:
            return -1
        self.entries.move_to_end(key)
        return self.entries[key]

    def put(self, key, value):
        self.entries[key] = value
        self.entries.move_to_end(key)
        if len(self.entries) > self.size:
            self.entries.popitem(last=False)


def caching(n):
    cache, total = Cache(5), 0
    for i in range(n):  # expect: compiled
        total += cache.get(i * i % 11)
        cache.put(i * 7 % 13, i)
    return total, cache.entries, list(reversed(cache.entries))


def reordered_before(n):
    entries = OrderedDict((i, i) for i in range(6))
    entries.move_to_end(4, last=False)
    entries.move_to_end(1)
    for i in range(n):  # expect: compiled
        entries[i % 8] = entries.get(i % 5, 0) + entries.setdefault(9, 1)
    return entries, entries == OrderedDict(sorted(entries.items()))


def made_inside(n):
    out = []
    for i in range(n):  # expect: compiled
        entries = OrderedDict()
        for j in range(6):
            entries[str((i + j * j) % 7)] = j
        entries.pop("1", None)
        entries[2.0], entries[5] = 0, 1
        entries.move_to_end(2)
        del entries[5]
        out.append((entries.popitem(False), entries.popitem(), entries, dict(entries)))
    return out[-3:]


def walked(n):
    entries, out = OrderedDict(a=1, b=2, c=3), []
    for i in range(n):
        entries.move_to_end("abc"[i % 3], last=i % 2 == 0)
        out.append((next(iter(entries)), [value for value in entries.values()]))  # noqa: C416
    return out[-4:]


def changed_under_an_iterator(n):
    entries = OrderedDict(a=1, b=2, c=3)
    keys = iter(entries)
    next(keys)
    for i in range(n):
        entries["b"] = i
    first = next(keys)
    for _ in range(n):
        entries.move_to_end("a")
    print(first, entries)
    return next(keys)


def emptied(n):
    entries = OrderedDict.fromkeys(range(60))
    for i in range(n):
        entries.move_to_end(59)
        entries.popitem(last=i % 2 == 0 and i > 200)


for function in caching, reordered_before, made_inside, walked, changed_under_an_iterator, emptied:
    attempt(function, 100)

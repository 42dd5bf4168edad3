"""`heapq` and `bisect`, with ties and comparisons that fail."""

import bisect
import heapq


def attempt(function, *arguments):
    try:
        print(function.__name__, ascii(function(*arguments)))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, type(error.__context__).__name__, places)


class Task:
    def __init__(self, rank, name):
        self.rank, self.name = rank, name

    def __lt__(self, other):
        return self.rank < other.rank

    def __repr__(self):
        return self.name


def heaps(items):
    heap, out = items[:5], []
    heapq.heapify(heap)
    for i, item in enumerate(items):  # expect: compiled
        heapq.heappush(heap, item)
        if i % 3 == 0:
            out.append(heapq.heappop(heap))
        if i % 4 == 0:
            out.append(heapq.heappushpop(heap, item))
        if i % 5 == 0:
            out.append(heapq.heapreplace(heap, item))
    return heap, out


def push_all(heap, items):
    for item in items:  # expect: compiled
        heapq.heappush(heap, item)


def pop_all(heap):
    for _ in range(10):  # expect: compiled
        heapq.heappop(heap)


def searches(xs, low, high):
    return [(bisect.bisect_left(xs, x, low, high), bisect.bisect(xs, x / 2, lo=low, key=abs)) for x in range(-1, 6)]


def inserts(items):
    left, right = [], []
    for item in items:  # expect: compiled
        bisect.insort_left(left, item)
        bisect.insort(right, item, key=lambda x: -x)
    return left, right


attempt(heaps, [i * 7 % 5 if i % 2 else float(i * 7 % 5) for i in range(20)])
attempt(heaps, [Task(i * 7 % 5, f"t{i}") for i in range(20)])
attempt(heaps, [(i * 7 % 5, Task(i % 2, f"t{i}")) for i in range(20)])
attempt(heaps, [float("nan") if i % 4 == 0 else i * 7.0 % 5 for i in range(20)])
mixed = []
attempt(push_all, mixed, [(3, None), (2, None), (5, None), (4, None), (2, 1)])
print(mixed)
mixed = [(0, 0), (1, 0), (2, 0), (3, None), (3, 1), (4, 0), (5, 0)]
attempt(pop_all, mixed)
print(mixed)
attempt(pop_all, [1, 2, 3])
for low, high in (0, 5), (2, 1), (-1, 3), (0, -2), (1, 9), (7, 7), (2**62, 2**62 + 5):
    attempt(searches, [0, 1, 1, 2, 4], low, high)
attempt(inserts, [1, 1.0, 0, 2.0, 2, -0.0])

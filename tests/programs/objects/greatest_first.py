"""Heaps with their greatest item on top, and what is built on heaps."""

import heapq
from collections import Counter


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


def max_heap(n):
    heap, out = [i * 7 % 10 for i in range(12)], []
    for i in range(n):  # expect: compiled
        heapq.heapify_max(heap)
        heapq.heappush_max(heap, float(i * 13 % 11))
        out.append((heapq.heappushpop_max(heap, i % 12), heapq.heapreplace_max(heap, i % 9), heapq.heappop_max(heap)))
        heap[i % 12] = i % 10
    return heap, out[-6:]


def extremes(n):
    out = []
    for i in range(n):  # expect: compiled
        xs = [i * j * j % 7 for j in range(i % 12)]
        counts = Counter(xs)
        out.append((counts.most_common(1), counts.most_common(2), heapq.nsmallest(3, xs), heapq.nlargest(2, xs)))
    return out[-12:]


attempt(max_heap, 100)
attempt(extremes, 100)

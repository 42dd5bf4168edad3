"""Shortest paths from several sources in a road-like graph, using heapq."""

import heapq
import random
import zlib
from array import array

SIZES = {"small": (100, 10), "large": (350, 11)}


def setup(size):
    side, n_sources = size
    rng = random.Random(23)
    n = side * side
    graph = {node: [] for node in range(n)}

    def connect(u, v, weight):
        graph[u].append((v, weight))
        graph[v].append((u, weight))

    for node in range(n):
        if (node + 1) % side:
            connect(node, node + 1, 1.0 + 4.0 * rng.random())
        if node + side < n:
            connect(node, node + side, 1.0 + 4.0 * rng.random())
        if node % 97 == 0:
            connect(node, int(rng.random() * n), 60.0)
    return graph, [int(rng.random() * n) for _ in range(n_sources)]


def dijkstra(graph, source):
    dist = {source: 0.0}
    queue = [(0.0, source)]
    while queue:
        d, node = heapq.heappop(queue)
        if d > dist[node]:
            continue
        for neighbour, weight in graph[node]:
            candidate = d + weight
            if candidate < dist.get(neighbour, float("inf")):
                dist[neighbour] = candidate
                heapq.heappush(queue, (candidate, neighbour))
    return dist


def run(graph, sources):
    return [dijkstra(graph, source) for source in sources]


def digest(result):
    crc = 0
    for dist in result:
        crc = zlib.crc32(array("q", list(dist)).tobytes(), crc)
        crc = zlib.crc32(array("d", list(dist.values())).tobytes(), crc)
    return f"{crc:08x}"

"""Tables within instances and within other tables."""

import heapq


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__)


def digest(items):
    return len(items), int.from_bytes(repr(items).encode()) % 1000000007


class Trie:
    def __init__(self):
        self.children = {}
        self.count = 0


def add_words(root, words):
    for word in words:  # expect: compiled
        node = root
        for letter in word:
            if letter not in node.children:
                node.children[letter] = Trie()
            node = node.children[letter]
        node.count += 1


def listed(node):
    return node.count, {letter: listed(child) for letter, child in node.children.items()}


def nested_dicts(words):
    root = {}
    for word in words:  # expect: compiled
        node = root
        for letter in word:
            node = node.setdefault(letter, {})
        node["$"] = node.get("$", 0) + 1
    return root


def distances(graph):
    best, heap = {0: 0}, [(0, 0)]
    while heap:  # expect: compiled
        cost, here = heapq.heappop(heap)
        for there, step in graph[here].items():
            if cost + step < best.get(there, float("inf")):
                best[there] = cost + step
                heapq.heappush(heap, (cost + step, there))
    return digest(best)


root, some = Trie(), [format(i * 7919 % 1000, "o") for i in range(300)]
add_words(root, some)
add_words(root, ["é1", "12"])
print(digest(listed(root)), digest(nested_dicts(some)))
attempt(distances, {i: {(i * 3 + 1) % 99: i % 4, (i + 7) % 99: 1.5} for i in range(99)})

"""Recursive functions that make instances and strings."""

from collections import defaultdict


class Vec:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y)

    def __repr__(self):
        return f"Vec({self.x}, {self.y})"


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__)


def digest(items):
    return len(items), int.from_bytes(repr(items).encode()) % 1000000007


def build(depth):
    return Vec(None, None) if depth == 0 else Vec(build(depth - 1), build(depth - 1))


def size(tree):
    return 1 if tree.x is None else 1 + size(tree.x) + size(tree.y)


class Tree:
    def __init__(self, key):
        self.key, self.left, self.right = key, None, None


def insert(tree, key):
    if tree is None:
        return Tree(key * key // key)
    if key < tree.key:
        tree.left = insert(tree.left, key)
    else:
        tree.right = insert(tree.right, key)
    return tree


def in_order(tree):
    return [] if tree is None else in_order(tree.left) + [tree.key] + in_order(tree.right)


def grow(keys, holder):
    for key in keys:  # expect: compiled
        holder[0] = insert(holder[0], key)


class Nested:
    def __init__(self, depth):
        self.depth = depth
        self.children = [Nested(depth - 1) for _ in range(depth)]


def count_up(n):
    return Vec(0, 0) if n == 0 else count_up(n - 1) + Vec(n, 1)


def linked(n):
    return None if n == 0 else Vec(n, linked(n - 1))


def mark(tree, seen):
    if tree is None or tree in seen:
        return 0
    seen.add(tree)
    return 1 + mark(tree.left, seen) + mark(tree.right, seen) + mark(tree.left, seen)


def words(prefix, n, found):
    if n == 0:
        found[prefix[-3:]] += 1
        return
    words(prefix + "a", n - 1, found)
    words(f"{prefix}b", n - 1, found)


def careful(n):
    if n < 2:
        return 6 // n
    try:
        return careful(n - 1) + careful(n - 2)
    except ZeroDivisionError:
        return 1


print(size(build(12)))
holder = [None]
attempt(grow, [i * 37 % 101 + 1 for i in range(150)] + [2**40, 5, 0, 7], holder)
print(digest(in_order(holder[0])), mark(holder[0], set()))
print([len(child.children) for child in Nested(5).children], count_up(200), linked(5))
found = defaultdict(int)
words("", 11, found)
print(dict(found), careful(15))

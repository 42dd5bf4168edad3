"""A recursive function may walk linked instances. The loop is parallel unless it sets a field that is read."""


class Node:
    def __init__(self, value, left, right):
        self.value, self.left, self.right, self.total = value, left, right, 0

    def height(self):
        return 1 + max(self.left.height() if self.left else 0, self.right.height() if self.right else 0)


def build(low, high):
    middle = (low + high) // 2
    return Node(middle, build(low, middle), build(middle + 1, high)) if low < high else None


def weight(node):
    return 0 if node is None else node.value + weight(node.left) + weight(node.right)


def scale(node):
    if node is not None:
        node.value += 1
        scale(node.left)


def every(node):
    return [] if node is None else [node, *every(node.left), *every(node.right)]


def totals(nodes):
    for node in nodes:  # expect: threads parallel
        node.total = weight(node)


def values(nodes):
    for node in nodes:  # expect: compiled sequential
        node.value = weight(node) % 101


def scales(nodes):
    for node in nodes:  # expect: sequential
        scale(node)


root = build(0, 300)
nodes = every(root)
for run in totals, values, scales:
    run(nodes[::-1])
    print(weight(root), root.height(), sum(node.total for node in nodes))

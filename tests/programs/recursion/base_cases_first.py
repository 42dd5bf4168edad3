"""A recursion is compiled even if the first calls that are tried are base cases, which have nothing to compile."""


class Node:
    def __init__(self, rest):
        self.a, self.b, self.c, self.d, self.rest = None, None, None, None, rest


def size(node):  # expect: compiled
    if node is None:
        return 0
    return 1 + size(node.a) + size(node.b) + size(node.c) + size(node.d) + size(node.rest)


tree = None
for _ in range(40):
    tree = Node(tree)
print(size(tree))

"""Long chains, cycles and trees, relinked by compiled code, and what dies when they are."""

import weakref


class Node:
    def __init__(self, value, after=None):
        self.value, self.after = value, after


class Falsy(Node):
    def __bool__(self):
        return False


class Noisy:
    def __del__(self):
        log.append("finalised")


def chain(count):
    head = None
    for value in range(count):
        head = Node(value, head)
    return head


def reverse(node):
    before = None
    while node is not None:  # expect: compiled
        node.after, before, node = before, node, node.after
    return before


def total(node):
    result = 0
    while node:  # expect: compiled
        result = (result * 3 + node.value) % 1000003
        node = node.after
    return result


def eliminate(node):
    while node.after is not node:  # expect: compiled
        node = node.after.after
        node.after = node.after.after
    return node.value


def lengths(heads):
    for head in heads:  # expect: compiled
        count, node = 0, head.after
        while node:
            count, node = count + node.value, node.after
        head.value = count


def unlink(node):
    while node is not None:
        after, node.after = node.after, None
        node = after


def clear(nodes):
    for i, node in enumerate(nodes):
        node.value = None
        if i % 100 == 50:
            log.append(i)


head = reverse(chain(1000))
print(total(head))
head.after.after = Falsy(1, head.after.after)
print(total(head))
unlink(head)

head = chain(200)
last = head
while last.after:
    last = last.after
last.after = head
print(eliminate(head))

heads = [Node(0, chain(i % 9)) for i in range(300)]
lengths(heads)
print([head.value for head in heads[-10:]])

log = []
nodes = [Node(Node(i)) for i in range(400)]
nodes[120].value = Noisy()
nodes[220].value = Node(Noisy())
watcher = weakref.ref(nodes[320].value, lambda _: log.append("collected"))
clear(nodes)
print(log)

log = []
index = {i: Node(i, Node(Noisy() if i == 130 else i)) for i in range(300)}
for i in range(300):
    index[i].value = index[i].after is None
    del index[i]
    if i % 100 == 50:
        log.append(i)
print(log)

nan, pair = float("nan"), (1.5, 2.5)
nodes = [Node(nan, pair) for _ in range(300)]
for i, node in enumerate(nodes):
    if i % 2:
        node.value, node.after = nodes[i - 1].value, (0.5, 1.0)
print(nodes[-1].value is nan, nodes[-2].after is pair, nodes[-1].after)

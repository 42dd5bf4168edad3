"""Walking a linked list lets go of each node at once, and so of what only that node holds."""
log = []


class Resource:
    def __init__(self, number):
        self.number = number

    def __del__(self):
        log.append(self.number)


class Node:
    def __init__(self, following, resource):
        self.following, self.resource = following, resource


def build(count):
    head = None
    for number in range(count):
        head = Node(head, Resource(number))
    return head


def walk():
    node, seen = build(3000), 0
    while node:
        node = node.following
        seen += len(log)
    return seen


print(walk(), log[:3], log[-3:])

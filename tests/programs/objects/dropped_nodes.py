"""Nodes that a loop has left behind do not stay in memory."""

import resource


class Node:
    def __init__(self, value):
        self.value, self.next = value, None


def queue(n):
    head = tail = Node(0)
    for i in range(n):  # expect: compiled
        tail.next = Node(i)
        tail = tail.next
        head = head.next
    return head.value


def megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


queue(10)
before = megabytes()
print(queue(400_000), megabytes() - before < 200)

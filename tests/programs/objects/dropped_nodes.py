"""Nodes that a loop has left behind do not stay in memory."""

import resource
from collections import deque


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


def after_a_pop(n):
    for length in 0, n:  # expect: compiled
        q = deque([Node(0), Node(0)])
        last = q.pop()
        for i in range(length):
            last.next = Node(i)
            last = last.next
    return len(q)


def megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


queue(10)
before = megabytes()
print(queue(200_000), after_a_pop(200_000), megabytes() - before < 100)

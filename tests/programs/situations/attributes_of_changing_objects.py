"""A variable starts as one object and goes on to others. No store to the first may be lost."""
class Node:
    def __init__(self, value, after=None):
        self.value, self.after = value, after

def chain(length):
    head = None
    for value in range(length):
        head = Node(value, head)
    return head

def values(node):
    found = []
    while node and len(found) < 20_000:
        found.append(node.value)
        node = node.after
    return len(found), sum(found), found[:2], found[-2:]

def reverse(node):
    before = None
    while node:  # expect: compiled
        node.after, before, node = before, node, node.after
    return before

def bump(node):
    while node:  # expect: compiled
        node.value += 1
        node = node.after

def take_turns(first, second):
    current = first
    for _ in range(6000):  # expect: compiled
        current.value += 1
        current = second if current is first else first

def late_attributes(node):
    for i in range(6000):
        if i > 5000:
            node.last = i
        if i > 4000:
            node.earlier = i

head = reverse(chain(5000))
print(values(head))
bump(head)
print(values(head))
take_turns(a := Node(0), b := Node(0))
late_attributes(a)
print(vars(a), b.value)

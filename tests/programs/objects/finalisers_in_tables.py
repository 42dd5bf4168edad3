"""What a table drops is finalised at once."""

from collections import deque


class Noisy:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("gone", self.name)


def overwrite_values(d):
    for i in range(4):  # expect: compiled
        d[i] = None
        print("step", i)


def delete_values(d):
    for i in range(4):  # expect: compiled
        del d[i]
        print("step", i)


def push_out(q):
    for i in range(4):  # expect: compiled
        q.append(i)
        print("step", i)


def clear_rows(rows):
    for row in rows:
        row.clear()
        print("cleared")


def short_lives(n):
    d = {}
    for i in range(n):
        d[0] = Noisy(i)
        print("step", i)


overwrite_values({i: Noisy(i) for i in range(4)})
delete_values({i: [Noisy(i)] for i in range(4)})
push_out(deque([Noisy(i) for i in range(4)], 4))
clear_rows([{Noisy(i)} for i in range(3)])
clear_rows([{Noisy(i): 1} for i in range(3)])
short_lives(3)
print("end")

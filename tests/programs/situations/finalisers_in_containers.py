"""An object that a built-in container lets go of is finalised at once."""
from collections import deque

TRIPS = 4000
deaths = []

class Mortal:
    def __del__(self):
        deaths.append(1)

def evict():
    queue, total = deque((Mortal() for _ in range(TRIPS)), maxlen=TRIPS), 0
    for i in range(TRIPS):
        queue.append(i)
        total += len(deaths)
    return total

def pop():
    rows, total = [[Mortal()] for _ in range(TRIPS)], 0
    while rows:
        rows.pop()
        total += len(deaths)
    return total

def in_place():
    rows, sets = [[Mortal()] for _ in range(TRIPS)], [{Mortal()} for _ in range(TRIPS)]
    nothing, total = set(), 0
    for row in rows:
        row *= 0
        total += len(deaths)
    for members in sets:
        members &= nothing
        total += len(deaths)
    return total

for case in evict, pop, in_place:
    print(case.__name__, case(), len(deaths))
    deaths.clear()

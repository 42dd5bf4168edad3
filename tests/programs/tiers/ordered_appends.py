"""Appends are committed in order. A loop that reads what it appended is sequential."""
from imported.checks import digest

def select(n):
    out = []
    for i in range(n):  # expect: threads parallel
        if i * i % 7 < 2:
            out.append(i * 3)
    return out

def spaced(n):
    out = [0]
    for i in range(n):  # expect: native sequential
        if i * i % 7 < 2 and i * 3 > out[-1] + 10:
            out.append(i * 3)
    return out

print(digest(select(20_000)), digest(spaced(20_000)))

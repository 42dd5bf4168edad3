"""The first of equal arguments wins, and keeps its type."""
from imported.checks import digest

def work(n):
    out = []
    for i in range(n):  # expect: compiled
        out.append(min(i % 5, 2.0, abs(3 - i % 7)) + max([i % 3, 1, -i]))
    return out[:12], digest(out)

print(work(5000))

"""A comprehension is a parallel loop, unless it carries a variable along."""
from imported.checks import digest

def multiples(n):
    return [i * i % 101 for i in range(n) if i % 3]  # expect: threads parallel

def totals(n):
    total = 0
    return [total := total * 3 % 101 + i for i in range(n) if i % 3]  # expect: native sequential

print(digest(multiples(20_000)), digest(totals(20_000)))
print(digest([i / 3 for i in range(20_000)]))  # expect: threads parallel

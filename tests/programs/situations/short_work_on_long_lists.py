"""An operation that looks at little of a long list does not cost its length. If it did, this would take minutes."""
from bisect import bisect

def search(xs):
    total = 0
    for x in xs:
        total += bisect(xs, x)
    while xs != []:
        total -= xs.pop()
    return total

print(search(list(range(200_000))))

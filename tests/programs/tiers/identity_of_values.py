"""`is` tells an item of a list from its equals."""
def other_tuples(items):
    count = 0
    for a in items:  # expect: compiled
        for b in items:
            if a is not b:
                count += a[0]
    return count

def other_numbers(items):
    count = 0
    for a in items:
        for b in items:
            count += a is not b
    return count

def addresses(items):
    return len({id(item) for _ in range(50) for item in items})

points = [(i % 5, 2.0) for i in range(100)]
print(other_tuples(points), other_tuples(points[:50] * 2), other_tuples([(1, [])] + points), addresses(points))
print(other_numbers([i % 5 * 1.5 for i in range(100)]), other_numbers([i % 5 + 1000 for i in range(100)]))

"""Sum Euler's totient over batches of numbers in a functional style: map, filter, reduce and head/tail recursion."""

from functools import reduce

SIZES = {"small": 1200, "large": 4000}


def setup(limit):
    numbers = list(range(1, limit + 1))
    return ([numbers[start::20] for start in range(20)],)


def gcd(a, b):
    return a if b == 0 else gcd(b, a % b)


def totient(n):
    return len(list(filter(lambda k: gcd(n, k) == 1, range(1, n + 1))))


def sum_totients(numbers):
    if not numbers:
        return 0
    head, *tail = numbers
    return totient(head) + sum_totients(tail)


def run(batches):
    totals = list(map(sum_totients, batches))
    return reduce(lambda a, b: a + b, totals, 0), totals


def digest(result):
    total, totals = result
    return f"{total}-{reduce(lambda h, t: (h * 1_000_003 + int(t)) % (2**61 - 1), totals, 0):x}"

"""Folds by operators that are proved to be associative or affine, beside near twins that must keep their order."""

M = 1_000_000_007


def product(xs, m):
    p = 1
    for x in xs:  # expect: threads parallel
        p = p * x % m
    return p


def signed_product(xs, m):
    p = 1
    for x in xs:
        p = p * x % m
    return p


def times(a, b):
    return (
        (a[0] * b[0] + a[1] * b[2]) % M,
        (a[0] * b[1] + a[1] * b[3]) % M,
        (a[2] * b[0] + a[3] * b[2]) % M,
        (a[2] * b[1] + a[3] * b[3]) % M,
    )


def chain(matrices):
    total = (1, 0, 0, 1)
    for matrix in matrices:  # expect: threads parallel
        total = times(total, matrix)
    return total


def chain_from_right(matrices):
    return times(matrices[0], chain_from_right(matrices[1:])) if matrices else (1, 0, 0, 1)  # expect: threads parallel


def best_stretch(pieces):
    total = prefix = suffix = best = 0
    for t, p, s, b in pieces:  # expect: threads parallel
        total, prefix, suffix, best = total + t, max(prefix, total + p), max(s, suffix + t), max(best, b, suffix + p)
    return total, prefix, suffix, best


def flatten(rows):
    forward = backward = []
    for row in rows:  # expect: threads parallel
        forward = forward + row
        backward = row + backward
    return forward, backward


def horner(xs, h):
    for x in xs:  # expect: threads sequential
        h = (h * 31 + x) % M
    return h


def wide_horner(xs):
    h = 0
    for x in xs:  # expect: threads sequential
        if x % 3:
            h = (h * 6364136223846793005 + x) % (2**61 - 1)
    return h


def checksum(data):
    a, b = 1, 0
    for byte in data:  # expect: threads sequential
        a = (a + byte) % 65521
        b = (b + a) % 65521
    return b << 16 | a


def exact_product(xs):
    p = 1
    for x in xs:
        p *= x
    return p


def squares(xs):
    h = 1
    for x in xs:  # expect: compiled sequential
        h = (h * h + x) % M
    return h


def wraps_first(xs):
    h = 1
    for x in xs:  # expect: compiled sequential
        h = (h * 6364136223846793005 + x) % 2**64 % M
    return h


def averages(xs):
    mean = 0
    for x in xs:  # expect: compiled sequential
        mean = (mean + x) // 2
    return mean


def differences(xs):
    return xs[0] * xs[0] % (differences(xs[1:]) + 5) if xs else 0


def reuses_its_row(xs):
    row, joined = [0], []
    for x in xs:  # expect: compiled sequential
        row[0] = x
        joined = joined + row
    return joined


xs = [i * 7919 % 10007 + 1 for i in range(3000)]
matrices = [(x, x + 1, x % 7, 3) for x in xs]
pieces = [(x - 5000, max(x - 5000, 0), max(x - 5000, x % 5), max(x - 5000, 4)) for x in xs]
print(product(xs, M), product(xs, 10007), signed_product(xs, M), signed_product(xs, -M), signed_product([], 0))
print(chain(matrices), chain_from_right(matrices[:600]), best_stretch(pieces))
print([joined[::47] for joined in flatten([xs[i : i + i % 3] for i in range(500)])])
print(horner(xs, 0), horner(xs, -5 * M), horner(xs, 2**80), wide_horner(xs), checksum(bytes(x % 256 for x in xs)))
# The product outgrows 64 bits in a chunk, in the step between two, and only in order.
print(exact_product([1, -1] * 900 + xs[:40] + [1] * 900), exact_product(([1] * 400 + [9973]) * 8))
print(exact_product([2**40] + [1] * 900 + [2**40, 0] + [1] * 900))
print(squares(xs), wraps_first(xs), averages(xs), differences(xs[:600]), reuses_its_row(xs[:300])[::47])

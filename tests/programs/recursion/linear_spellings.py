"""Each way to write a map or a map-reduce as linear recursion becomes a parallel loop."""


def weigh(x):
    for turn in range(8):
        x = (x * x + turn) % 1013
    return x


def by_slices(xs):
    if not xs:
        return 0
    return weigh(xs[0]) + by_slices(xs[1:])  # expect: threads parallel


def by_star(xs):
    if len(xs) == 0:
        return []
    head, *tail = xs
    return [weigh(head)] + by_star(tail)  # expect: threads parallel


def by_pattern(xs):
    match xs:
        case []:
            return []
        case [head, *tail]:
            return [weigh(head), *by_pattern(tail)]  # expect: threads parallel


def by_index(xs, i=0):
    return 0 if i == len(xs) else weigh(xs[i]) / 7 + by_index(xs, i + 1)  # expect: threads parallel


def by_count(n):
    return by_count(n - 1) + [weigh(n)] if n else []  # expect: threads parallel


def by_accumulator(xs, done):
    return done if xs == [] else by_accumulator(xs[1:], done + [weigh(xs[0])])  # expect: threads parallel


def from_the_end(xs):
    return from_the_end(xs[:-1]) + weigh(xs[-1]) if xs else 0  # expect: threads parallel


def several(xs, ys):
    if not xs or not ys:
        return 0
    return xs[0] / 3 * ys[0] + several(xs[1:], ys[1:])  # expect: threads parallel


def kept(xs):
    if not xs:
        return ()
    rest = kept(xs[1:])  # expect: threads parallel
    return (xs[0],) + rest if weigh(xs[0]) % 3 == 0 else rest


def largest(xs):
    return xs[0] if len(xs) == 1 else max(weigh(xs[0]), largest(xs[1:]))  # expect: threads parallel


def backwards(text):
    return "" if text == "" else backwards(text[1:]) + text[0]  # expect: threads parallel


def fold_right(function, start, xs):
    def go(rest):
        return function(weigh(rest[0]), go(rest[1:])) if rest else start  # expect: threads parallel

    return go(xs)


def with_odd_items(xs):
    return weigh(xs[0]) + with_odd_items(xs[1:]) if xs else 0


def gcd(a, b):
    return a if b == 0 else gcd(b, a % b)  # expect: compiled sequential


def merge(left, right):
    if not left or not right:
        return left + right
    if left[0] <= right[0]:
        return [left[0]] + merge(left[1:], right)  # expect: compiled
    return [right[0]] + merge(left, right[1:])


numbers = list(range(5, 305))
print(by_slices(numbers), by_star(numbers)[::29], by_pattern(numbers)[::29], by_index(numbers))
print(by_count(300)[::29], by_accumulator(numbers, [-1])[::29], from_the_end(numbers))
print(several(numbers, numbers[40:]), kept(numbers)[::9], largest(numbers), backwards("recursion " * 20))
print(fold_right(lambda x, rest: x / 3 - rest, 0.0, numbers), gcd(832040 * 6, 514229 * 6))
print(merge(numbers[::2], numbers[::3])[::17])
print(by_star(tuple(numbers))[:3], by_star([]), by_pattern(None), with_odd_items([2.5, True, 2**70]))

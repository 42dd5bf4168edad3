"""Inner loops with lanes, where an iteration hands a value or an element on to the next."""

import math


def sums(xs, w):
    waves = [math.sin(w * x) for x in xs]
    return sum(math.cos(w * x) for x in xs), sum(abs(a - b) * 1e8 for a, b in zip(xs, waves))


def running(xs, w):
    total, product, out = 0.0, 1.0, []
    for x in xs:  # expect: threads lanes
        total += w / (x + 3.0)
        product *= 1.0 + math.sqrt(x) / 1024
        out.append(total / product)
    return total, product, out[-1], out[len(out) // 2]


def walk(xs, seed):
    hits, a, b = [], 1, 2
    for x in xs:
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
        a, b = b, (a ^ b << 1) & 0xFFFF
        if math.sqrt(seed / 2**31) / (x + 1.0) > 0.4:
            hits.append(b)
    return seed, a, b, sum(hits)


def overflowing(xs, n):
    scratch = [0.0] * len(xs)
    for i, x in enumerate(xs):
        n += n // 2
        scratch[i] = math.sqrt(x) / (n % 7 + 1)
    return n, scratch[-1]


def shifted(xs, w, gap, is_write_first):
    ys = [w * x for x in xs]
    for _ in range(3):
        for i in range(20, len(ys) - 20):
            ys[i] = 0.5 * ys[i + gap] + 0.25 * ys[i]
        for i in range(len(ys) - 21, 19, -1):
            ys[i] = 0.5 * ys[i - gap] - 0.25 * ys[i]
        if is_write_first:
            for i in range(20, len(ys) - 20):
                ys[i] = w * i
                ys[i + gap] += 1.0
    return math.fsum(y * i for i, y in enumerate(ys))


def show(results):
    print(results[0], results[len(results) // 3], results[-1], hash(tuple(results)))


def main():
    xs = [i * 0.37 % 2.1 for i in range(150)]
    rounds = range(1, 400)
    show([sums(xs[: k % 150 + 1], k / 7) for k in rounds])  # expect: threads parallel
    show([running(xs[: k % 150 + 1], k / 7) for k in rounds])
    show([walk(xs, k) for k in rounds])
    show([overflowing(xs[: 80 + k // 10], k + 1) for k in rounds])
    for gap in 1, 3, 0, -1, 17, -17:
        show([shifted(xs, k / 7, gap, k > 300) for k in rounds])


main()

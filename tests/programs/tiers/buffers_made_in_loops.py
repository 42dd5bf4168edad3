"""An iteration may make an `array.array` or a `bytearray` of its own, and sort a few integers."""

from array import array


def spins(n):
    cells = array("b", [1]) * n
    marks = bytearray(n)
    for i in range(0, n, 3):
        cells[i] = -cells[i]
        marks[i] = i % 256
    return sum(cells) + sum(marks) + sum(array("f", (i / 3 for i in range(n))))


def ranks(k):
    values = [(k * i * 7919) % 23 - 11 for i in range(k % 40)]
    return sum(i * v for i, v in enumerate(sorted(values))), sorted(values, reverse=True)[:2]


def kept(count):
    return [(array("h", range(k % 4)), array("d"), array("d", (k, 0.5)), bytearray()) for k in range(count)]


def fails(make):
    made = []
    try:
        for k in range(5000):
            made.append(make(k))
    except (OverflowError, TypeError, ValueError) as error:
        print(len(made), made[-1], type(error).__name__)


print(sum([spins(k % 90) for k in range(3000)]))  # expect: threads parallel
results = [ranks(k) for k in range(4000)]
print(sum(total for total, _ in results), results[-25:-15])
print(kept(3000)[-2:])
fails(lambda k: array("b", [0, k // 30]))
fails(lambda k: array("i", (x for x in [1, 2 if k < 4000 else 2.5])))
fails(lambda k: bytearray(3 - k // 1000))

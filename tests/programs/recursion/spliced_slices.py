"""A slice that goes straight into a list gives what its copy would, even where both are one list."""


def weave(left, right, depth):
    if depth == 0:
        return left
    middle, out = len(left) // 2, []
    out.extend(right[middle:])
    out.extend(left[:middle])
    out[1:3] = right[2:7]
    out[2:4] = out[0:3]
    out.extend(out[-2:])
    out.extend(left[len(left) :])
    right[:2] = out[4:6]
    return weave(out[:12], right, depth - 1) + weave(right[:], left, depth - 1)[:1]


def shuffle(rounds, items):
    other = items[::-1]
    for i in range(rounds):  # expect: compiled
        items[i % 5 : i % 7] = other[i % 3 : i % 11]
        items[:4] = items[3:7]
        other[1:4] = items[2:5]
        del items[20:]
    return items, other


for make in [int, float, lambda n: (n, n / 2), lambda n: [n]]:
    left, right = list(map(make, range(12))), list(map(make, range(50, 62)))
    print(weave(left, right, 11), left, right)
    print(shuffle(3000, list(map(make, range(20)))))

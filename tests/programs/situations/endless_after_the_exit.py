"""Lanes, stages and wavefronts begin iterations that the program never reaches, and that would never end."""


def steps(n):
    count = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        count += 1
    return count


def search(xs):
    for i in range(len(xs)):  # expect: compiled
        if steps(xs[i]) == 111:
            return i


def recurrence(xs, out):
    total = 0
    for i in range(len(xs)):  # expect: compiled
        total = total + steps(xs[i])
        out[i] = total // (xs[i] - 27)


def table(t, xs):
    for i in range(1, len(t)):  # expect: compiled
        for j in range(1, len(t[i])):
            t[i][j] = (t[i - 1][j] + t[i][j - 1] + steps(xs[i][j])) % 1009 // (xs[i][j] - 27)


xs = [7 + i % 9 for i in range(5003)] + [27] + [0] * 100
print(search(xs))
grid = [[7] * 60 for _ in range(42)] + [[7] * 55 + [27] * 5] + [[0] * 60 for _ in range(20)]
for function, result, data in ((recurrence, [0] * len(xs), xs), (table, [[1] * 60 for _ in grid], grid)):
    try:
        function(data, result) if function is recurrence else function(result, data)
    except ZeroDivisionError:
        print(hash(tuple(result if function is recurrence else map(tuple, result))))

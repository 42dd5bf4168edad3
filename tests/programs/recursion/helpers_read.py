"""A recursive function may read lists, globals and cells. The loop is parallel unless it writes what is read."""

SCALE = 3


def search(xs, x, low, high):
    if low >= high:
        return low
    middle = (low + high) // 2
    return search(xs, x, middle + 1, high) if xs[middle] < x else search(xs, x, low, middle)


def total(xs, i):
    return 0 if i < 0 else (xs[i] * SCALE + total(xs, i - 1)) % 1009


def nested(rows, i):
    return 0 if i < 0 else (rows[0][i] + nested(rows, i - 1)) % 1009


def from_table(i):
    return 0 if i < 0 else (TABLE[i] + from_table(i - 1)) % 1009


def other_list(xs, out):
    for i in range(len(out)):  # expect: threads parallel
        out[i] = search(xs, 7 * i, 0, len(xs)) + total(xs, i % 20)


def same_list(xs):
    for i in range(len(xs)):  # expect: compiled sequential
        xs[i] = total(xs, i)


def through_rows(rows, row):
    for i in range(len(row)):  # expect: compiled sequential
        row[i] = nested(rows, i)


def through_global(xs):
    for i in range(len(xs)):  # expect: compiled sequential
        xs[i] = from_table(i)


def growing(xs):
    def size(n):
        return len(xs) if n == 0 else size(n - 1)

    for _ in range(100):  # expect: compiled sequential
        xs.append(size(3))


def closure(n, step):
    def climb(k):
        return 0 if k == 0 else step + climb(k - 1)

    out = []
    for i in range(n):  # expect: compiled
        step = i % 7
        out.append(climb(i % 13))
    return out


class Walker:
    def __init__(self):
        self.stride = 1

    def walk(self, n):
        return 0 if n == 0 else self.stride + self.walk(n - 1)

    def run(self):
        result = 0
        for i in range(200):  # expect: compiled
            self.stride = i
            result += self.walk(5)
        return result


xs, out = list(range(0, 900, 3)), [0] * 200
other_list(xs, out)
print(out[::17])
same_list(xs)
print(xs[::23])
row = list(range(200))
through_rows([row], row)
print(row[::17])
TABLE = list(range(200))
through_global(TABLE)
print(TABLE[::17])
growing(row)
print(row[-3:], sum(closure(300, 0)), Walker().run())
answer = 0
for SCALE in range(100):  # expect: compiled
    answer += total(xs, 10)
print(answer)


def pairs(low, high):
    if high - low > 150:
        return pairs(low, (low + high) // 2) + pairs((low + high) // 2, high)
    count = 0
    for i in range(low, high):  # expect: threads parallel
        for j in range(40):
            count += i * j % 7
    return count


print(pairs(0, 2000))

"""Loops over private and shared tables, some of them parallel."""

from collections import Counter, defaultdict, deque


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__)


def digest(items):
    return len(items), int.from_bytes(repr(items).encode()) % 1000000007


N = 3000


def private_tables(n):
    out = [0] * n
    for i in range(n):  # expect: threads parallel
        seen, q = {}, deque([i])
        while q and len(seen) < 20:
            k = q.popleft()
            seen[k % 23] = seen.get(k % 23, 0) + 1
            if len(seen) % 7:
                q.append(k * 3 % 1001 + 1)
            if seen[k % 23] > 2:
                break
        out[i] = len(seen)
    return digest(out)


def read_shared(n, table):
    out = [0] * n
    for i in range(n):  # expect: compiled
        out[i] = table.get(str(i % 50), -1) + table["0"]
    return digest(out), len(table)


def count_into_shared(n):
    counts = Counter()
    for i in range(n):  # expect: compiled
        counts[i * i % 11] += 1
    return counts


def rows_of_tables(rows):
    for i in range(len(rows)):  # expect: compiled
        rows[i][i % 5] = rows[i].get(i % 5, 0) + 1000 // (i - 2500)


def rows_of_deques(rows):
    for i, row in enumerate(rows):  # expect: compiled
        row.append(i)
        row[0] += 1000 // (i - 2500)


def values_in_place(d):
    for key in d:  # expect: compiled
        d[key] = d[key] + d[key // 2]
    return digest(d)


def lists_in_values(d):
    for key, row in d.items():  # expect: compiled
        row[0] += key
    return digest(d)


def through_a_lookup(n, where):
    out = [0] * 100
    for i in range(n):  # expect: compiled
        out[where[i % 150]] = out[where[i % 150]] * 3 % 1009 + i
    return digest(out)


def scratch_table(n):
    out, seen = [0] * n, set()
    for i in range(n):  # expect: compiled
        seen.clear()
        for j in range(i % 9):
            seen.add(i * j % 7)
        out[i] = len(seen)
    return digest(out), sorted(seen)


def deque_slots(q):
    for i in range(1, len(q)):  # expect: compiled
        q[i] = (q[i] + q[i - 1]) % 1009
    return digest(q)


attempt(private_tables, N)
attempt(read_shared, N, {str(i): i for i in range(40)})
attempt(read_shared, N, defaultdict(int))
attempt(count_into_shared, N)
for rows in [{} for _ in range(N)], [{}, {}, {}] * (N // 3):
    attempt(rows_of_tables, rows)
    print(digest(rows[:3] + rows[2490:2510]))
for rows in [deque([0], 3) for _ in range(N)], [deque([0], 3), deque([1], 3)] * (N // 2):
    attempt(rows_of_deques, rows)
    print(digest(rows))
attempt(values_in_place, {i: i for i in range(N)})
attempt(lists_in_values, {i: [i] for i in range(N)})
attempt(lists_in_values, dict.fromkeys(range(N), [0]))
attempt(through_a_lookup, N, {i: i % 100 for i in range(150)})
attempt(scratch_table, N)
attempt(deque_slots, deque(range(N)))

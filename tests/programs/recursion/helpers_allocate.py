"""A recursive function may make sequences and change its own, and what it drops is collected while it runs."""


def merge_sort(xs):
    if len(xs) <= 1:
        return xs
    left, right = merge_sort(xs[: len(xs) // 2]), merge_sort(xs[len(xs) // 2 :])
    merged, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            merged.append(left[i])
            i += 1
        else:
            merged.append(right[j])
            j += 1
    return merged + left[i:] + right[j:]


def digits(n):
    if n < 10:
        return [n]
    front = digits(n // 10)
    front.append(n % 10)
    return front


def subsets(xs):
    if not xs:
        return [[]]
    rest = subsets(xs[1:])
    return rest + [[xs[0], *one] for one in rest]


def backwards(text):
    return text if len(text) < 2 else backwards(text[1:]) + text[0]


def passed_down(n, kept):
    """From the second level on, the list is the call's own, and a deeper call changes it."""
    if n == 0:
        kept[0] += 1
        kept.append(7)
        return 0
    own = [n]
    before = own[0] + len(own)
    return passed_down(n - 1, own) + 10 * (own[0] + len(own) - before)


def wasteful(depth, kept):
    if depth == 0:
        return kept
    junk = [depth] * 3000
    mine = [[depth, junk[-1]], kept[0]]
    left, right = wasteful(depth - 1, mine), wasteful(depth - 1, mine[::-1])
    return [[left[0][0] + right[1][0] + mine[0][1]], right[0]]


def sort_rows(rows):
    for i in range(len(rows)):  # expect: threads parallel
        rows[i] = merge_sort(rows[i])


def several(n):
    out = []
    for i in range(n):  # expect: threads parallel
        text = backwards("abcdefgh"[i % 8 :])
        out.append((digits(i * 7919), len(subsets(digits(i))), text, passed_down(2 + i % 3, [0])))
    return out


def collected(n):
    return [wasteful(7, [[i]]) for i in range(n)]  # expect: threads parallel


rows = [[(i * j * 31 + j) % 101 for j in range(i % 23)] for i in range(150)]
sort_rows(rows)
print(rows[-1], sum(k * x for row in rows for k, x in enumerate(row)))
print(several(200)[::33])
print(collected(20))
print(subsets([1, 2, 3]), wasteful(9, [[5]]))

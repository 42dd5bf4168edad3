"""Matrices multiplied with no loop, by dot products and by sums of rows."""


def dot(xs, ys):
    return xs[0] * ys[0] + dot(xs[1:], ys[1:]) if xs else 0


def each(function, items):
    match items:
        case []:
            return []
        case [head, *tail]:
            return [function(head)] + each(function, tail)


def transpose(rows):
    return [each(lambda row: row[0], rows)] + transpose(each(lambda row: row[1:], rows)) if rows[0] else []


def by_dots(a, columns):
    if not a:
        return []
    return [each(lambda column: dot(a[0], column), columns)] + by_dots(a[1:], columns)  # expect: threads parallel


def add_scaled(factor, xs, ys):
    return [factor * xs[0] + ys[0]] + add_scaled(factor, xs[1:], ys[1:]) if xs else []


def combine(row, b, done):
    return combine(row[1:], b[1:], add_scaled(row[0], b[0], done)) if row else done


def by_rows(a, b):
    if not a:
        return []
    first, *rest = a
    return [combine(first, b, [0.0] * len(b[0]))] + by_rows(rest, b)  # expect: threads parallel


def dot_of_both(xs, ys):
    match xs, ys:
        case [x, *x_tail], [y, *y_tail]:
            return x * y + dot_of_both(x_tail, y_tail)
    return 0


def split(rows):
    if rows == [] or rows[0] == []:
        return [], []
    (head, *tail), *rest = rows
    heads, tails = split(rest)
    return [head, *heads], [tail, *tails]


def columns_of(rows, done):
    heads, tails = split(rows)
    return columns_of(tails, done + [heads]) if heads else done  # expect: compiled


def row_times(row, columns):
    return [dot_of_both(row, columns[0]), *row_times(row, columns[1:])] if columns else []  # expect: threads lanes


def by_patterns(a, columns, done):
    return by_patterns(a[1:], columns, done + [row_times(a[0], columns)]) if a else done  # expect: threads parallel


a = [[(i * j % 11) / 7 for j in range(19)] for i in range(40)]
b = [[(i + j * j) / 3 for j in range(23)] for i in range(19)]
for product in by_dots(a, transpose(b)), by_rows(a, b), by_patterns(a, columns_of(b, []), []):
    print(len(product), product[1], product[-1])
print([dot_of_both(a[5][:i], b[5][:j]) for i in (19, 7, 0) for j in (19, 23, 3, 0)])
# A sum with no terms is the int that it starts from.
print([dot(a[i][: (39 - i) // 2], b[3]) for i in range(40)][-4:])
b[7].pop()
try:
    by_dots(a, b[:7] + [b[7][:5]])
except IndexError as error:
    print(error)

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


a = [[(i * j % 11) / 7 for j in range(19)] for i in range(40)]
b = [[(i + j * j) / 3 for j in range(23)] for i in range(19)]
for product in by_dots(a, transpose(b)), by_rows(a, b):
    print(len(product), product[1], product[-1])
b[7].pop()
try:
    by_dots(a, b[:7] + [b[7][:5]])
except IndexError as error:
    print(error)

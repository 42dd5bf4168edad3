"""`xs[0]` and `xs[1:]`, transposing by the heads and the tails of all rows."""

type Matrix = list[list[float]]


def dot(xs: list[float], ys: list[float]) -> float:
    if xs == [] or ys == []:
        return 0
    return xs[0] * ys[0] + dot(xs[1:], ys[1:])


def heads(rows: Matrix) -> list[float]:
    return [rows[0][0]] + heads(rows[1:]) if rows else []


def tails(rows: Matrix) -> Matrix:
    return [rows[0][1:]] + tails(rows[1:]) if rows else []


def transpose(rows: Matrix) -> Matrix:
    return [] if rows[0] == [] else [heads(rows)] + transpose(tails(rows))


def row_times(row: list[float], columns: Matrix) -> list[float]:
    return [dot(row, columns[0])] + row_times(row, columns[1:]) if columns else []


def rows_times(rows: Matrix, columns: Matrix) -> Matrix:
    return [row_times(rows[0], columns)] + rows_times(rows[1:], columns) if rows else []


def multiply(a: Matrix, b: Matrix) -> Matrix:
    return rows_times(a, transpose(b))

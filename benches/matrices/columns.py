"""`head, *tail`, with each column gathered by its index."""

type Matrix = list[list[float]]


def dot(xs: list[float], ys: list[float]) -> float:
    if not xs:
        return 0.0
    return xs[0] * ys[0] + dot(xs[1:], ys[1:])


def column(rows: Matrix, j: int) -> list[float]:
    return [rows[0][j]] + column(rows[1:], j) if rows else []


def transpose(rows: Matrix, j: int = 0) -> Matrix:
    return [] if j == len(rows[0]) else [column(rows, j)] + transpose(rows, j + 1)


def row_times(row: list[float], columns: Matrix) -> list[float]:
    if not columns:
        return []
    head, *tail = columns
    return [dot(row, head)] + row_times(row, tail)


def rows_times(rows: Matrix, columns: Matrix) -> Matrix:
    if not rows:
        return []
    head, *tail = rows
    return [row_times(head, columns)] + rows_times(tail, columns)


def multiply(a: Matrix, b: Matrix) -> Matrix:
    return rows_times(a, transpose(b))

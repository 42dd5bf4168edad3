"""`match`, with one pass that splits all rows into their heads and their tails."""

type Matrix = list[list[float]]


def dot(xs: list[float], ys: list[float]) -> float:
    match xs, ys:
        case [x, *x_tail], [y, *y_tail]:
            return x * y + dot(x_tail, y_tail)
        case _:
            return 0


def split(rows: Matrix) -> tuple[list[float], Matrix]:
    match rows:
        case [[head, *tail], *rest]:
            heads, tails = split(rest)
            return [head, *heads], [tail, *tails]
        case _:
            return [], []


def transpose(rows: Matrix) -> Matrix:
    heads, tails = split(rows)
    return [heads, *transpose(tails)] if heads else []


def row_times(row: list[float], columns: Matrix) -> list[float]:
    match columns:
        case [column, *rest]:
            return [dot(row, column), *row_times(row, rest)]
        case _:
            return []


def rows_times(rows: Matrix, columns: Matrix) -> Matrix:
    match rows:
        case [row, *rest]:
            return [row_times(row, columns), *rows_times(rest, columns)]
        case _:
            return []


def multiply(a: Matrix, b: Matrix) -> Matrix:
    return rows_times(a, transpose(b))

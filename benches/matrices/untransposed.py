"""Head and tail down a row and a column at once, with no transpose."""

type Matrix = list[list[float]]


def dot(row: list[float], b: Matrix, j: int) -> float:
    return row[0] * b[0][j] + dot(row[1:], b[1:], j) if row else 0


def row_times(row: list[float], b: Matrix, j: int = 0) -> list[float]:
    return [] if j == len(b[0]) else [dot(row, b, j)] + row_times(row, b, j + 1)


def multiply(a: Matrix, b: Matrix) -> Matrix:
    return [row_times(a[0], b)] + multiply(a[1:], b) if a else []

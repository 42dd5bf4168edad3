"""Tail recursion throughout, with each result passed down as it grows."""

type Matrix = list[list[float]]


def dot(xs: list[float], ys: list[float], total: float = 0) -> float:
    return dot(xs[1:], ys[1:], total + xs[0] * ys[0]) if xs else total


def heads(rows: Matrix, done: list[float]) -> list[float]:
    return heads(rows[1:], done + [rows[0][0]]) if rows else done


def tails(rows: Matrix, done: Matrix) -> Matrix:
    return tails(rows[1:], done + [rows[0][1:]]) if rows else done


def transpose(rows: Matrix, done: Matrix) -> Matrix:
    return transpose(tails(rows, []), done + [heads(rows, [])]) if rows[0] else done


def row_times(row: list[float], columns: Matrix, done: list[float]) -> list[float]:
    return row_times(row, columns[1:], done + [dot(row, columns[0])]) if columns else done


def rows_times(rows: Matrix, columns: Matrix, done: Matrix) -> Matrix:
    return rows_times(rows[1:], columns, done + [row_times(rows[0], columns, [])]) if rows else done


def multiply(a: Matrix, b: Matrix) -> Matrix:
    return rows_times(a, transpose(b, []), [])

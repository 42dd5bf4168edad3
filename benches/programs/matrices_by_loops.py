"""Multiplies matrices with three nested loops. The twin of `matrices_by_recursion.py`."""

type Matrix = list[list[float]]

SIZE = 240


def multiply(a: Matrix, b: Matrix) -> Matrix:
    product = [[0.0] * len(b[0]) for _ in a]
    for i in range(len(a)):
        for j in range(len(b[0])):
            total = 0.0
            for k in range(len(b)):
                total += a[i][k] * b[k][j]
            product[i][j] = total
    return product


# Each row sums to 1, so the powers stay in range.
step = [[(1 + (i * 7 + j) % 3) / (2 * SIZE) for j in range(SIZE)] for i in range(SIZE)]
power = step
for _ in range(60):
    power = multiply(power, step)
print(f"{sum(power[i][i] for i in range(SIZE)):.9f}")

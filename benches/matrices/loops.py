"""Three nested loops, which the others are measured against."""

type Matrix = list[list[float]]


def multiply(a: Matrix, b: Matrix) -> Matrix:
    product = [[0.0] * len(b[0]) for _ in a]
    for i in range(len(a)):
        for j in range(len(b[0])):
            total = 0.0
            for k in range(len(b)):
                total += a[i][k] * b[k][j]
            product[i][j] = total
    return product

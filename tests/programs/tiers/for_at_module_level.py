"""Loops over globals are compiled too, and leave the globals as the interpreter would."""
from imported.checks import digest

n = 20_000
squares = [0] * n
for i in range(n):  # expect: threads parallel
    square = i * i
    squares[i] = square % 1009
print(i, square, digest(squares))

for i in range(n):  # expect: native sequential
    square = square * square % 1009 + i
    squares[i] = square
print(i, square, digest(squares))

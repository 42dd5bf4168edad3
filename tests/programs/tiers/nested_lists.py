"""Rows of any length are independent, unless two of them are one list."""
from imported.checks import digest

def distinct(rows):
    for i in range(len(rows)):  # expect: threads parallel
        for j in range(len(rows[i])):  # expect: threads
            rows[i][j] = rows[i][j] * 0.5 + i - j

def repeated(rows):
    for i in range(len(rows)):  # expect: compiled sequential
        for j in range(len(rows[i])):
            rows[i][j] = rows[i][j] * 0.5 + i - j

rows = [[1.0] * (i % 40) for i in range(1000)]
distinct(rows)
print(digest(rows))
rows[901] = rows[30]
repeated(rows)
print(digest(rows))

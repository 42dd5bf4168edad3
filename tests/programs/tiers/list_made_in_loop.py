"""Lists made in a loop may die there or be kept."""
from imported.checks import digest

def work(n):
    kept = []
    for i in range(n):  # expect: compiled
        row = [i, i + 1] + [0] * (i % 3)
        row.append(len(row))
        if row[-1] == 4:
            kept.append(row)
    return kept[:2], digest(kept)

print(work(5000))

"""Halves round to even, and `int` truncates."""
def work(n):
    whole, part = 0, 0.0
    for i in range(-n, n, 3):  # expect: compiled
        whole += round(i / 2) * 3 + int(i / 7)
        part += round(i / 800, 2) + float(i)
    return whole, part

print(work(5000))

"""Arguments are matched by position, by keyword and from defaults."""
def line(x, slope=2, *, offset=0.5):
    return x * slope + offset

def work(n):
    total = 0.0
    for i in range(n):  # expect: compiled
        total += line(i) - line(i, 3) + line(offset=1.0, x=i) / line(i, slope=0.25)
    return total

print(work(5000))

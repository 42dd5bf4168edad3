"""An inner loop starts straight from the header of the loop around it, and both have kernels."""
def steps(count):
    for step in range(count):  # noqa: UP028
        yield step

def work(rest, n):
    for epoch in range(3):  # expect: compiled
        for i, m in zip(range(n), rest):
            try:
                fuel = 0
            except (IndexError, KeyError):
                pass
        for i in steps(n):
            pass
    return epoch, i, m, fuel

print(work(steps(88), 44))

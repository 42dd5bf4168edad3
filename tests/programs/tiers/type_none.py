"""A variable may hold None on some iterations and a number on others."""
def work(n):
    held, total = None, 0
    for i in range(n):  # expect: compiled
        if held is None:
            held = i
        elif i % 3:
            total += held * i
            held = None
    return held, total

print(work(5000))

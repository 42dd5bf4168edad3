"""Inner loops that are longer than lavapipe will run, and one that never ends in an iteration that is never reached."""

out = [0] * 8
for i in range(8):
    x = i
    for j in range(70_000):
        x = (x * 31 + j) % 1_000_003
    out[i] = x
print(out)

starts = [27, 97, 871, -1, 0, 0, 0, 0]
for i in range(8):
    n, steps = starts[i], 0
    if n < 0:
        break
    while n != 1:
        n, steps = (n // 2 if n % 2 == 0 else 3 * n + 1), steps + 1
    out[i] = steps
print(i, out)

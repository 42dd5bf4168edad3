"""Both arms of a recurrence are computed before its test. Only the arm that is taken may overflow."""


def collatz(start):
    x, steps, peak = start, 0, 0
    while x != 1:  # expect: compiled
        x = 3 * x + 1 if x % 2 else x // 2
        steps += 1
        peak = max(peak, x)
    return steps, peak


def bounded(n):
    x = 5
    for i in range(n):  # expect: compiled
        x = x * 1000003 + i if x < 2**40 else -7 - (x >> 9) % 2**38
        x = abs(x)
    return x


print([collatz(start) for start in (27, 2**62, 2**62 - 2, 2**61 + 1, 8528817511)], bounded(5000))

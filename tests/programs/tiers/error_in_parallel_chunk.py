"""The first error is raised, with every earlier write made and no later one."""
from imported.checks import digest

def invert(xs, marks, out):
    count = 0
    for i in range(len(xs)):  # expect: threads parallel
        marks[i] = i
        count += 1
        out[i] = 1 / xs[i]

xs = [i + 0.5 for i in range(30_000)]
xs[23_456] = xs[23_999] = xs[29_000] = 0.0
marks, out = [0] * len(xs), [0.0] * len(xs)
try:
    invert(xs, marks, out)
except ZeroDivisionError as error:
    entry = error.__traceback__.tb_next
    print(entry.tb_lineno, entry.tb_frame.f_locals["i"], entry.tb_frame.f_locals["count"])
print(marks[23_455:23_458], out[23_455:23_458], digest(marks), digest(out))

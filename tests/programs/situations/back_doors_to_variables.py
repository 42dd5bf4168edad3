"""Built-ins that reach a list or a variable without being given it see its current value."""
from collections import defaultdict

TRIPS = 4000
shared = 0

class Box:
    pass

def format_fields():
    box, seen = Box(), set()
    box.n, box.xs = 0, [0]
    for i in range(TRIPS):
        box.n += 1
        box.xs[0] = i
        seen.add("{b.n} {0.xs} {1[0]:.1f}".format(box, box.xs, b=box))  # noqa: UP032
    return len(seen), max(seen)

def views():
    global shared
    row, total = [0], 0
    rows, names = {1: row}.values(), globals().items()
    for i in range(TRIPS):
        row[0] = i
        total += [i] in rows
    for i in range(TRIPS):
        shared = i
        for name, value in names:
            if name == "shared":
                total += value
    return total

def factories():
    free, total = list(range(TRIPS + 5)), 0
    slots = defaultdict(free.pop)
    for i in range(TRIPS):
        total += slots[i] + free[-1]
    return total, free

def borrowed_methods():
    xs, total = [], 0
    class Sized:
        __len__ = xs.__len__
    sized = Sized()
    for i in range(TRIPS):
        xs.append(i)
        total += len(sized)
    return total

def scaled(x, *, by=2):
    return x * by

def keyword_defaults():
    defaults, total = scaled.__kwdefaults__, 0
    for i in range(TRIPS):
        total += scaled(1)
        defaults["by"] = i
    return total

for case in format_fields, views, factories, borrowed_methods, keyword_defaults:
    print(case.__name__, case())

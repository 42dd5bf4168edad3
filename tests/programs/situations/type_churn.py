"""A loop that meets a new type or a new callee at every turn does not recompile for ever."""
from fractions import Fraction

def double_all(values, rounds):
    last = None
    for i in range(rounds):
        value = values[i % len(values)]
        last = value + value
        values[i % len(values)] = value if i % 50 else last
    return last

def apply(function, n):
    total = 0
    for i in range(n):
        total += function(i)
    return total

values = [1, 2.5, True, 2**70, 1j, Fraction(1, 3), "a", (1,), [2.0], b"b", -0.0]
print(double_all(values, 2000), values)

total = 0
for k in range(1500):
    kind = type(f"Kind{k}", (int,), {})
    total += apply(eval(f"lambda x: x * {k}"), 20) + double_all([kind(k)], 20)
print(total)

"""A call with `*` is inlined, and can be left to the interpreter halfway."""


def scaled(x, factor):
    if x % 700 == 0:
        with memoryview(b"ab") as view:
            return len(view)
    return x * factor


total = 0
for i in range(5000):  # expect: compiled
    total += scaled(*(i, 3))
print(total)

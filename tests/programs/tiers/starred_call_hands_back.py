"""A call with `*` on a list is inlined, and its frame is rebuilt when it needs the interpreter."""


def weigh(x, y):
    seen.append(step)
    if step % 1700 == 1699:
        print(eval("x + y"))
    return x * y


pair, seen, total = [2, 5], [], 0
for step in range(6000):  # expect: compiled
    total += weigh(*pair)
print(total, len(seen))

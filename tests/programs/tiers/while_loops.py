"""A while loop is compiled, in a function and at module level."""
def collatz(n):
    steps = 0
    while n != 1:  # expect: native sequential
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    return steps

print(collatz(63_728_127))

x, turns = 1.0, 0
while x < 1e6:  # expect: native sequential
    x = x * 1.001 + 0.01
    turns += 1
print(x, turns)

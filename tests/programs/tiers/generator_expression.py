"""A generator expression that feeds a builtin is a parallel loop, unless it carries a variable along."""
def independent(n):
    return sum(i * i % 7 for i in range(n))  # expect: threads parallel

def carried(n):
    last = 1
    return sum(last := (last * last + i) % 1009 for i in range(n))  # expect: compiled sequential

print(independent(20_000), carried(20_000))

"""A call that only computes leaves a loop parallel. One that changes a global does not."""
from imported.checks import digest

seed = 1

def pure(x):
    return (x * 1103 + 12_345) % 65_536

def impure(x):
    global seed
    seed = (seed * 1103 + x) % 65_536
    return seed

def with_pure(out):
    for i in range(len(out)):  # expect: threads parallel
        out[i] = pure(pure(i))

def with_impure(out):
    for i in range(len(out)):  # expect: native sequential
        out[i] = pure(impure(i))

for function in (with_pure, with_impure):
    out = [0] * 20_000
    function(out)
    print(digest(out), seed)

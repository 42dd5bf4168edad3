"""A forked child has none of its parent's threads, yet both go on running parallel loops."""
import os
import sys

def squares(n):
    total = 0
    for i in range(n):  # expect: threads parallel
        total += i * i % 1009
    return total

print("parent", squares(100_000), flush=True)
for n in (110_000, 120_000):
    child = os.fork()
    if child == 0:
        print("child", squares(n), flush=True)
        sys.exit(7)
    print("status", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), "parent", squares(n), flush=True)

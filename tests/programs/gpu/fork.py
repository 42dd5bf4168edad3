"""A child of fork runs on the CPU what its parent ran on the device, and the parent goes on using that."""

import os
import sys


def scale(values):
    for i in range(len(values)):  # expect: gpu
        values[i] = values[i] * 3 + 1
    return sum(values)


values = list(range(5000))
print(scale(values), flush=True)
for leave in (os._exit, sys.exit):
    child = os.fork()
    if child == 0:
        print("child", scale(values), flush=True)
        leave(0)
    print("status", os.waitpid(child, 0)[1], flush=True)
    print("parent", scale(values), flush=True)

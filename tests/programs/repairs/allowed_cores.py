"""A script can count and choose the cores that it may use."""

import os

cores = os.sched_getaffinity(0)
print(type(cores), 1 <= len(cores) <= os.cpu_count(), os.process_cpu_count() == len(cores))
try:
    os.sched_getaffinity(2**31 - 1)
except OSError as error:
    print(type(error).__name__)

os.sched_setaffinity(0, iter([min(cores), 100_000]))
print(os.sched_getaffinity(0) == {min(cores)})
os.sched_setaffinity(0, cores)
for wrong in ([], [-1], ["0"], [2**40], [2**80], 0):
    try:
        os.sched_setaffinity(0, wrong)
    except Exception as error:
        print(type(error).__name__)
print(os.sched_getaffinity(0) == cores)

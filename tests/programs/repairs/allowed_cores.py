"""A script can count the cores that it may use."""

import os

cores = os.sched_getaffinity(0)
print(type(cores), 1 <= len(cores) <= os.cpu_count(), os.process_cpu_count() == len(cores))
try:
    os.sched_getaffinity(2**31 - 1)
except OSError as error:
    print(type(error).__name__)

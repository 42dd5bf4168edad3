"""Runs a workload whose source is in an argument, so that no file is needed: SOURCE SIZE REPEATS [no-digest].

Prints a line for each repeat: the seconds in `run`, and the digest of its result. Each has fresh inputs.
"""

import sys
import time
from typing import Any

source, size, repeats, *no_digest = sys.argv[1:]
workload: dict[str, Any] = {"__name__": "workload"}
exec(compile(source, "workload.py", "exec"), workload)


def once() -> None:
    args = workload["setup"](eval(size, workload))
    start = time.perf_counter()
    result = workload["run"](*args)
    seconds = time.perf_counter() - start
    print(seconds, "-" if no_digest else workload["digest"](result))


# A forced back end compiles any loop that it meets, which would start the compiler before the first call is timed.
once()
for _ in range(1, int(repeats)):
    once()

"""Runs a workload whose source is in an argument, so that no file is needed: SOURCE SIZE REPEATS [no-digest].

Prints a line for each repeat: the seconds in `run`, and the digest of its result. Each has fresh inputs.
"""

import sys
import time
from typing import Any

source, size, repeats, *no_digest = sys.argv[1:]
workload: dict[str, Any] = {"__name__": "workload"}
exec(compile(source, "workload.py", "exec"), workload)

for _ in range(int(repeats)):
    args = workload["setup"](eval(size, workload))
    start = time.perf_counter()
    result = workload["run"](*args)
    seconds = time.perf_counter() - start
    print(seconds, "-" if no_digest else workload["digest"](result))
    del args, result

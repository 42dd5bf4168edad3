"""Times one workload under any Python from 3.9 up: lap.py FILE SIZE MOST_RUNS.

Prints, as JSON, the seconds of each call to run(), the digest of each result, and the time of day at the first digest.
"""

import sys
import time
import types

# There is no further run once the later ones have taken these many seconds, with their set-up.
ENOUGH = 1.0
# Nor after a first run of these many, in which compiling hardly counts. For Numba, it may be all compiling.
LONG = 1.5


def main(path: str, size: str, most_runs: str) -> None:
    workload = sys.modules["workload"] = types.ModuleType("workload")
    workload.__file__ = path
    with open(path) as file:
        exec(compile(file.read(), path, "exec"), vars(workload))

    def once() -> tuple[float, str]:
        inputs = workload.setup(workload.SIZES[size])
        start = time.perf_counter()
        result = workload.run(*inputs)
        return time.perf_counter() - start, workload.digest(result)

    runs = [once()]
    first_at = time.time()
    is_long = runs[0][0] > LONG and "numba" not in sys.modules
    while len(runs) < int(most_runs) and not is_long and time.time() - first_at < ENOUGH:
        runs.append(once())

    # Only now, so that it is no part of the time to the first result.
    import json

    print(json.dumps({"seconds": [run[0] for run in runs], "digests": [run[1] for run in runs], "first_at": first_at}))


main(*sys.argv[1:])

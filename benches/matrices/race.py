"""Times matrix multiplication by recursion, in each spelling here, against three nested loops.

usage: pyp benches/matrices/race.py [SIZE [PRODUCTS]]

Each time is the best of a few whole processes, so it includes start-up and compiling.
"""

import math
import subprocess
import sys
import time
from pathlib import Path

RUNS = 3
SPELLINGS = ["loops", "columns", "untransposed", "slices", "patterns", "accumulators"]

# Each row sums to about 1, so the powers stay in range.
PROGRAM = """
from {spelling} import multiply
step = [[(1 + (i * 7 + j) % 3) / (2 * {size}) for j in range({size})] for i in range({size})]
power = step
for _ in range({products}):
    power = multiply(power, step)
print(power[1][2])
"""


def measure(program: str) -> tuple[float, float]:
    """The seconds that it takes, and the number that it prints."""
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-B", "-c", program], cwd=Path(__file__).parent)
    return time.perf_counter() - start, float(printed)


def main(size: int = 240, products: int = 60) -> None:
    programs = [PROGRAM.format(spelling=spelling, size=size, products=products) for spelling in SPELLINGS]
    # They take turns, so that a change in the machine's load falls on all.
    rounds = [[measure(program) for program in programs] for _ in range(RUNS)]
    best = [min(runs) for runs in zip(*rounds, strict=True)]
    print(f"{'spelling':<14}{'seconds':>9}{'× loops':>9}")
    for spelling, (seconds, result) in zip(SPELLINGS, best, strict=True):
        # A recursion may add the same terms from the other end.
        if not math.isclose(result, best[0][1]):
            sys.exit(f"{spelling} gives {result}, and the loops give {best[0][1]}")
        print(f"{spelling:<14}{seconds:>9.3f}{seconds / best[0][0]:>9.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

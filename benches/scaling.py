"""Times workloads at ten times their work, and beside a busy process.

usage: python3 benches/scaling.py PYP [NAME...]
"""

import os
import subprocess
import sys
from pathlib import Path

WORKLOADS = Path(__file__).parent / "workloads"
# Sizes with ten times the operations of "large", as nearly as each allows, and that ratio.
LARGER: dict[str, tuple[object, float]] = {
    "arrays/black_scholes": (40_000_000, 10),
    "arrays/conv2d": ((20_000, 2600), 10),
    "arrays/conway": ((3795, 25), 10),
    "arrays/fbcorr": ((160, 8, 128), 10),
    "arrays/gemm": (1293, 10),
    "arrays/gemver": (15_811, 10),
    "arrays/hilbert": (31_623, 10),
    "arrays/jacobi2d": ((4743, 100), 10),
    "arrays/mandelbrot": ((2846, 4269, 250), 10),
    "arrays/saxpy": ((80_000_000, 60), 10),
    "arrays/syr2k": ((1508, 1185), 10),
    "arrays/vector_add": ((40_000_000, 40), 10),
    "dependences/flat_index": ((11_000, 1500, 24), 10),
    "dependences/gauss_seidel": ((3795, 20), 10),
    "dependences/runtime_offset": ((10_000, 2000, 12), 10),
    "dependences/scatter_permutation": ((20_000_003, 20), 10),
    "dependences/split_recurrence": (10_000_000, 10),
    "dependences/spmv_csr": ((2_000_000, 40), 10),
    "lists/collatz": (10_000_000, 11.8),
    "lists/count_primes": (13_000_000, 10.5),
    "lists/edit_distance": (18_974, 10),
    "lists/floyd_warshall": (1293, 10),
    "lists/histogram": ((40_000_000, 24), 10),
    "lists/kmeans": ((1_500_000, 24, 20), 10),
    "lists/matmul": (1293, 10),
    "lists/monte_carlo_lcg": (500_000_000, 10),
    "lists/nbody": ((9487, 8), 10),
    "lists/spectral_norm": (6957, 10),
    "recursion/fib": (43, 11.1),
    "recursion/merge_sort": (10_000_000, 11.7),
    "recursion/nqueens": (14, 32),
}
DRIVER = """
import runpy, sys, time
workload = runpy.run_path(sys.argv[1])
times = []
for _ in range(int(sys.argv[3])):
    args = workload["setup"](eval(sys.argv[2]) or workload["SIZES"]["large"])
    start = time.perf_counter()
    result = workload["run"](*args)
    times.append(time.perf_counter() - start)
    del args, result
print(min(times))
"""


def measure(command: list[str], name: str, size: object = None) -> tuple[float, float]:
    """The seconds of the best call, and the process's peak in megabytes."""
    arguments = ["-c", DRIVER, str(WORKLOADS / f"{name}.py"), repr(size), "2" if size else "4"]
    with subprocess.Popen(command + arguments, stdout=subprocess.PIPE) as process:
        assert process.stdout
        return float(process.stdout.read()), os.wait4(process.pid, 0)[2].ru_maxrss / 1024


def main() -> None:
    pyp, *names = sys.argv[1:]
    print("| workload | work | time | peak memory | time beside a busy process, over one thread's |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name in names or LARGER:
        size, work = LARGER[name]
        (time, peak), (long_time, high_peak) = measure([pyp], name), measure([pyp], name, size)
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
            try:
                crowded = measure([pyp], name)[0] / measure([pyp, "--threads=1"], name)[0]
            finally:
                rival.kill()
        print(f"| {name} | {work}× | {long_time / time:.1f}× | {high_peak / peak:.1f}× | {crowded:.2f} |", flush=True)


if __name__ == "__main__":
    main()

"""Times a coarse outer loop alone, under a progress bar, or beside a sleeping thread.

usage: pyp benches/company.py alone|tqdm|thread STEPS
"""

import importlib
import math
import sys
import threading
import time
from collections.abc import Iterable


def step(values: list[float], k: int) -> None:
    for _ in range(50):
        for i in range(len(values)):
            values[i] = math.sqrt(abs(values[i]) + k) * 1.0001 + math.sin(i)


def main(company: str, count: int) -> None:
    values = [1.0] * 400_000
    steps: Iterable[int] = range(count)
    if company == "tqdm":
        steps = importlib.import_module("tqdm").tqdm(steps)
    if company == "thread":
        threading.Thread(target=time.sleep, args=(100,), daemon=True).start()
    start = time.perf_counter()
    for k in steps:
        step(values, k)
    print(f"{company}: {time.perf_counter() - start:.2f} s, {sum(values)}")


main(sys.argv[1], int(sys.argv[2]))

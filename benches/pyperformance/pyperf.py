"""Stands in for pyperf, so that a benchmark of pyperformance runs unmodified, in one process and in seconds.

Each result is printed as `result NAME SECONDS`. PYPERF_QUICK=1 takes fewer and shorter samples, and PYPERF_CPU_TIME=1
counts the process's CPU time instead of the time that passes.
"""

import argparse
import os
import sys
import time
from collections.abc import Awaitable, Callable

QUICK = bool(os.environ.get("PYPERF_QUICK"))
# The loops of one sample are doubled until it takes this long.
SAMPLE_SECONDS = 0.03 if QUICK else 0.1
SAMPLES = 2 if QUICK else 5
# No sample is started once the timed ones have taken this long. A warm-up that does is the only sample.
ENOUGH_SECONDS = 0.3 if QUICK else 1.5
MOST_LOOPS = 2**32

perf_counter = time.process_time if os.environ.get("PYPERF_CPU_TIME") else time.perf_counter


def python_implementation() -> str:
    return sys.implementation.name


class Runner:
    def __init__(self, **_: object) -> None:
        self.metadata: dict[str, object] = {}
        self.argparser = argparse.ArgumentParser()

    def parse_args(self) -> argparse.Namespace:
        return self.argparser.parse_args()

    def bench_time_func(self, name: str, timed: Callable[..., float], *args: object, inner_loops: int = 1) -> None:
        """`timed` takes a number of loops, and returns the time that they took."""
        seconds = measure(lambda loops: timed(loops, *args))
        print("result", name, seconds / inner_loops, flush=True)

    def bench_func(self, name: str, function: Callable[..., object], *args: object, inner_loops: int = 1) -> None:
        def timed(loops: int) -> float:
            start = perf_counter()
            for _ in range(loops):
                function(*args)
            return perf_counter() - start

        self.bench_time_func(name, timed, inner_loops=inner_loops)

    def bench_async_func(self, name: str, function: Callable[..., Awaitable[object]], *args: object) -> None:
        import asyncio

        async def timed(loops: int) -> float:
            start = perf_counter()
            for _ in range(loops):
                await function(*args)
            return perf_counter() - start

        self.bench_time_func(name, lambda loops: asyncio.run(timed(loops)))


def measure(sample: Callable[[int], float]) -> float:
    """The median time of one loop. Finding the number of loops is also the warm-up."""
    loops = 1
    while (seconds := sample(loops)) < SAMPLE_SECONDS and loops < MOST_LOOPS:
        loops *= 2
    if loops == 1 and seconds >= ENOUGH_SECONDS:
        return seconds
    samples: list[float] = []
    while len(samples) < SAMPLES and sum(samples) < ENOUGH_SECONDS:
        samples.append(sample(loops))
    samples.sort()
    return (samples[len(samples) // 2] + samples[(len(samples) - 1) // 2]) / 2 / loops

"""A pipeline of generators that parses, cleans, smooths and batches sensor records."""

import itertools
import math
import zlib
from collections import deque

SIZES = {"small": 110_000, "large": 3_000_000}


def setup(n):
    return (n,)


def records():
    for tick in itertools.count():
        if tick % 211 == 0:
            yield "# calibration"
        reading = "n/a" if tick % 53 == 0 else f"{20 + 8 * math.sin(tick / 50) + tick * 7 % 13 / 5:.3f}"
        yield f"{tick};probe{tick % 4};{reading}"


def parse(lines):
    for line in lines:
        tick, probe, reading = line.split(";")
        try:
            yield int(tick), probe, float(reading)
        except ValueError:
            continue


def moving_average(values, window):
    recent = deque()
    total = 0.0
    for value in values:
        recent.append(value)
        total += value
        if len(recent) > window:
            total -= recent.popleft()
        yield total / len(recent)


def batches(items, size):
    iterator = iter(items)
    while batch := list(itertools.islice(iterator, size)):
        yield batch


def pipeline(n):
    lines = (line for line in itertools.islice(records(), n) if not line.startswith("#"))
    fahrenheit = (value * 9 / 5 + 32 for _, probe, value in parse(lines) if probe != "probe3")
    yield from batches(moving_average(fahrenheit, window=16), 200)


def run(n):
    return [(min(batch), max(batch), math.fsum(batch) / len(batch)) for batch in pipeline(n)]


def digest(result):
    return f"{zlib.crc32(repr(result).encode()):08x}"

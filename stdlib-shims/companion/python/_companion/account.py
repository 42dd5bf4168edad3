"""Where the script crossed to the companion, how often and for how long: what `--explain` says of it."""

import linecache
import sys
from time import perf_counter
from types import FrameType
from typing import Any

from _companion.operations import is_own

HOT_CROSSINGS = 1000
LINES_SHOWN = 10
_PLUMBING = ("importlib", "_frozen_importlib", "numpy")


def script_frame() -> FrameType:
    frame = sys._getframe(1)
    while frame.f_back and (is_own(frame) or str(frame.f_globals.get("__name__")).startswith(_PLUMBING)):
        frame = frame.f_back
    return frame


class Account:
    def __init__(self) -> None:
        self.seconds = 0.0
        # A clock that runs while pyp answers, which is not the companion's time.
        self.in_callbacks = 0.0
        self.callbacks = 0
        self.lines: dict[tuple[str, int], list[Any]] = {}

    def enter(self) -> tuple[list[Any], float]:
        frame = script_frame()
        line = self.lines.setdefault((frame.f_code.co_filename, frame.f_lineno), [0, 0.0])
        return line, perf_counter() - self.in_callbacks

    def leave(self, line: list[Any], began: float) -> None:
        seconds = perf_counter() - self.in_callbacks - began
        line[0] += 1
        line[1] += seconds
        self.seconds += seconds

    def explain(self, python: str) -> str:
        crossings = sum(line[0] for line in self.lines.values())
        text = f"pyp: {self.seconds:.3f} s in CPython ({python}): {crossings} crossings, {self.callbacks} callbacks\n"
        dearest = sorted(self.lines.items(), key=lambda item: -item[1][1])
        for rank, ((file, number), (count, seconds)) in enumerate(dearest):
            # `from pylab import *` fetches many names, but is no loop.
            is_hot = count >= HOT_CROSSINGS and not linecache.getline(file, number).lstrip().startswith("from ")
            if rank < LINES_SHOWN or is_hot:
                text += f"{file}:{number}: CPython, {seconds:.3f} s: {count} crossing{'s' * (count != 1)}\n"
            if is_hot:
                text += (
                    "    try: a hot loop keeps crossing here; pass whole arrays, or fetch the data before the loop\n"
                )
        return text

"""Cached functions tell the same calls apart as in CPython, and evict the least recently used."""

import copy
import functools
import gc
import weakref
from typing import Any


def describe(*args: Any, **kwargs: Any) -> str:
    return f"{args}{kwargs}"


for typed in False, True:
    cached = functools.lru_cache(maxsize=None, typed=typed)(describe)
    print(cached(1), cached(1.0), cached(True), cached((1,)), cached(1, 2), cached(1.0, 2))
    print(cached(x=1), cached(x=1.0), cached("x", 1), cached(x=1, y=2), cached(y=2, x=1), cached.cache_info())

for size in 0, 2:
    cached = functools.lru_cache(size)(describe)
    for key in "abacabb":
        cached(key)
    print(cached.cache_info(), copy.copy(cached) is cached, cached.__wrapped__ is describe)
    cached.cache_clear()
    print(cached.cache_info())

try:
    cached([])  # type: ignore[arg-type]
except TypeError:
    print("unhashable")


class Cycle:
    def __init__(self) -> None:
        self.cached = functools.cache(describe)
        self.cached(self)


alive = weakref.ref(Cycle())
gc.collect()
print(alive())

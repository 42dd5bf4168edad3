"""Arrays of floats print as lists of floats do; other arrays are unchanged."""

from array import array
from math import inf, nan


class Samples(array):  # type: ignore[type-arg]
    def tolist(self) -> list[float]:
        return []


print(array("d", [1.0, -0.0, 1e20, 1e-7, inf, nan]), array("f", [0.1]).__repr__())
print(array("d"), array("i", [1]), array("w", "ab"), Samples("d", [2.0]))

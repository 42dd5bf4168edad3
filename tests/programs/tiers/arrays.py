"""Typed arrays are written where they lie, and each store is rounded to the item's type."""
from array import array

from imported.checks import digest

def narrow(source, target):
    for i in range(len(source)):  # expect: threads parallel lanes
        target[i] = source[i] * 0.1 + 1.0

def accumulate(source, target):
    for i in range(len(source)):  # expect: native sequential
        target[i] = source[i] * 0.1 + target[i - 1]

for function in (narrow, accumulate):
    target = array("f", bytes(4 * 20_000))
    function(array("d", range(20_000)), target)
    print(digest(target.tolist()))

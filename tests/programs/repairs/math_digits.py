"""The functions of math and cmath agree to the last digit, and raise the same errors."""

import cmath
import math
from collections.abc import Callable
from typing import Any


def outcome(function: Callable[..., Any], *arguments: Any) -> str:
    try:
        return repr(function(*arguments))
    except (ArithmeticError, ValueError, TypeError) as error:
        return type(error).__name__


for x in 0.3, 2, 2.5, 4.9, 23, 24, 150.5, 171.7, -0.7, -3, -150.5, -190.5, 1e-30, math.inf, "1":
    print(x, *(outcome(f, x) for f in (math.gamma, math.lgamma, math.cbrt)))

for n in 3**646, 3**650, 7**400, 2**1100 - 1, math.factorial(500):
    print(math.log(n), math.log10(n), math.log(n, 7), math.log(7, n))
print(outcome(math.log, 2, 1), outcome(math.log, 2, 0), outcome(math.log, -(10**400)))

points = [0.3 + 0.7j, -0.33 + 0.645j, 25.1 - 9.3j, -1, 1j, 0, complex(1e308, 1), complex(-0.0, math.inf)]
for name in "acos", "acosh", "asin", "asinh", "atan", "atanh", "log", "log10", "tan", "tanh":
    print(name, *(outcome(getattr(cmath, name), z) for z in points))
print(*(outcome(cmath.log, 28.4 + 0.96j, base) for base in points[:3]))

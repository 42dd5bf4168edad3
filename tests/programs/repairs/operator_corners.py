"""Division and powers agree on zeros, infinities, NaN and huge integers, as operators and as methods."""

import operator
from collections.abc import Callable
from math import inf, nan
from typing import Any


def outcome(function: Callable[..., Any], *arguments: Any) -> str:
    try:
        return repr(function(*arguments))
    except (ArithmeticError, ValueError) as error:
        return type(error).__name__


integers = [0, False, 7, -7, 2**53 + 1, -(10**30), 10**400]
for a in integers:
    print(*(outcome(operator.truediv, a, b) for b in integers))

reals = [0.0, -0.0, 0.5, -0.5, -2.0, 1e-320, 1e308, inf, -inf, nan]
for x in reals:
    print(*(outcome(pow, x, y) for y in reals))

print(*(outcome(pow, z, w) for z in (1j, 0j, complex(inf, 1)) for w in (1.7e308, inf, -1, 2j)))


class Real(float):
    pass


print((0).__truediv__(-1), (-1).__rtruediv__(0), (-0.0).__pow__(0.5), (0.5).__rpow__(-inf), Real(-0.0) ** 0.5)
print(outcome(format, 10**400, ".3e"), outcome(format, 10**23, ".3e"))

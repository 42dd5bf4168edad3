"""A fused operation warns at its own line, under its own settings, wherever its result goes."""

import warnings

import numpy as np

warnings.simplefilter("always")
warnings.showwarning = lambda message, category, file, line, *_: print(line, message)
a, z = np.ones(20000), np.zeros(20000)
seen = []


class Log:
    __array_ufunc__ = None

    def add(self, x):
        seen.append(x)

    __add__ = __radd__ = add


def square(x):
    with np.errstate(all="raise"):
        return x * x


with np.errstate(divide="ignore"):
    Log().add(a / z)
    Log() + a / z
    a.copy().flat[:] = a / z
    print(square(a / z)[0])
with np.errstate(all="raise"):
    print([x[0] for x in seen], np.ones(2) + 1)
a / z + Log()
short = np.ones(3)
try:
    a / z + short
except ValueError:
    print("shapes")
try:
    np.log(z) + {}["missing"]
except KeyError:
    pass
total = (
    a * 2  # The sum starts on this line.
    + np.sqrt(-a)
)
print(total[0])

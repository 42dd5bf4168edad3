"""Corners of conversion, comparison and formatting."""

import _thread
import math
import operator
import sys
import warnings
from collections import OrderedDict
from types import MappingProxyType


def show(function, *arguments, **keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = ascii(function(*arguments, **keywords))
        except Exception as error:
            result = type(error).__name__
    print(result, *[f"{warning.category.__name__}: {warning.message}" for warning in caught])


largest, halfway = int(sys.float_info.max), 2**1024 - 2**970
for number in (largest + 1, halfway - 1, 1 - halfway, halfway, -halfway):
    for convert in (float, complex, math.fabs, "{:.3e}".format, lambda n: n**1.0):
        show(convert, number)

for compare in (operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt):
    for other in (slice(None, 2), slice(None, 3), slice(1, 2), (None, 2, None)):
        show(compare, slice(None, 2), other)
print(hash(slice(1, 2)) == hash(slice(1, 2)))


class Count(int):
    pass


for count in (2, Count(2)):
    show(operator.imul, count, "ab")
    show(operator.mul, count, "ab")

for text in ("\ud800", "a\udc80b\ufffd", "ab"):
    for spec in ("", ">6", "a^7", "b<5.2s", "\udfff>5", "\ufffd>5", "05", "d", "5\ud800"):
        show(format, text, spec)
show("{:>3}|{!s:3}".format, "\ud800", "\udc80")

for mapping in ({1: "a"}, OrderedDict(a=1)):
    proxy = MappingProxyType(mapping)
    print(proxy, f"{proxy} {proxy!r}", proxy.__str__())
print(str(vars(Count)) == str(dict(vars(Count))))


class Imaginary:
    def __complex__(self):
        return 1j


class Either(Imaginary):
    def __float__(self):
        return 2.0


class Derived(complex):
    pass


for part in (1, True, 1j, Derived(1j), Imaginary(), Either(), "1", None):
    show(complex, part)
    show(complex, part, 1)
    show(Derived, 1, part)
    show(complex, real=part)
    show(complex, imag=part)

done = _thread.allocate_lock()
done.acquire()
_thread.start_new(done.release, ())
print(done.acquire())

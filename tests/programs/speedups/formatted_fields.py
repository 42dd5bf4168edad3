"""The quick ways to round and format give CPython's digits, and leave everything else to the usual ways."""
import random
import struct
import zlib

random.seed(2)
FLOATS = [0.0, -0.0, 0.5, 1.5, 2.5, -0.04, 0.125, 2.675, 1e-4, 9.999e-5, 1e14, 1e15, 1e16, 2.0**52, 2.0**53, 5e-324]
FLOATS += [99999999999999.9, 0.1 + 0.2, 1e18, 1e19, 1.8446744073709552, float("inf"), float("nan"), 0.49999999999999994]
for _ in range(400):
    FLOATS.append(random.uniform(-1, 1) * 10 ** random.randrange(-8, 18))
    FLOATS.append(random.randrange(-(10 ** random.randrange(1, 17)), 1000) / 10 ** random.randrange(19))
    FLOATS.append(random.randrange(-4000, 4000) / 2 ** random.randrange(12))
    FLOATS.append(struct.unpack("d", random.randbytes(8))[0])


class Number(float):
    def __str__(self):
        return "number"

    def __round__(self, places=None):
        return "rounded"


class Text(str):
    def __rmod__(self, other):
        return "reflected"


def attempt(function, *args):
    try:
        return function(*args)
    except (TypeError, ValueError, IndexError, KeyError, OverflowError) as error:
        return type(error).__name__


def digest(label, results):
    print(label, zlib.crc32(ascii(results).encode()))


def exact(number):
    return number.hex() if isinstance(number, float) else number


digest("repr", [(repr(x), str(x), f"{x}") for x in FLOATS])
digest("round", [attempt(round, x) for x in FLOATS])
for places in [-1, 0, 1, 2, 3, 8, 15, 19, 20]:
    digest(f"round {places}", [exact(attempt(round, x, places)) for x in FLOATS])
    digest(f"fixed {places}", [attempt(format, x, f".{places}f") for x in FLOATS])

VALUES = [0, -7, 123456, -(2**63), 2**64, True, 1.25, -0.0, -3.14159, 1e20, "", "héllo", None, Number(2), Text("t")]
for spec in "|d|s|f|5|05|8d|08d|<8d|^9|^8s|>8|<08|8.2f|08.2f|.0f|.3|0|00|005|1000|+d|,|x|*^7|=5|.f|5dd".split("|"):
    digest(f"format {spec}", [(attempt(format, v, spec), attempt(f"[{{:{spec}}}]".format, v)) for v in VALUES])
for spec in "d|s|f|5d|-5d|05d|-05d|05s|8s|-8s|.2s|.2f|08.2f|-8.1f|.3d|%|r|+d|x|0d|5|".split("|"):
    results = [(attempt(lambda: f"é%{spec}" % v), attempt(lambda: f"%%%{spec}" % (v,))) for v in VALUES]
    digest(f"percent {spec}", results)
for template in ["{} {}", "{1}{0}{1}", "{0}{}", "{}{0}", "{}{}{}", "{{}}", "{", "}", "{0!r}", "{:{}}", "{0.real}", "é"]:
    print(ascii(template), ascii(attempt(template.format, 5, 3)))
USES = [("%s %s", (1, "a")), ("%s", (1, 2)), ("%s %s", (1,)), ("a", ()), ("a", 1), ("a", {}), ("%s", ((1,),))]
for template, values in USES:
    print(template, attempt(lambda: template % values))
print("%s" % Text("t"), round(Number(1.5), 1), repr(Number(1.5)), round(1.25, None), round(1.25, ndigits=1))  # noqa: UP031

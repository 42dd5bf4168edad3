"""Turns the elements of an array into words of one width, so that they line up in columns."""

from math import isfinite

import numpy as np
from numpy._digits import format_float_positional, format_float_scientific, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from numpy._print_options import Options

# By kind of dtype, the keys of the `formatter` option that apply, from the strongest.
_FORMATTER_KEYS = {
    "b": ("bool", "all"),
    "i": ("int", "int_kind", "all"),
    "u": ("int", "int_kind", "all"),
    "f": ("float", "float_kind", "all"),
    "c": ("complexfloat", "complex_kind", "all"),
}

# By item size, the magnitude from which floats get an exponent.
_TOO_LARGE = {2: 1e3, 4: 1e6, 8: 1e8}


def words(a: Any, options: Options) -> list[str]:
    """One for each element, in C order."""
    kind = a.dtype.kind
    flat = a.ravel()
    if (formatter := options["formatter"]) is not None:
        for key in _FORMATTER_KEYS[kind]:
            if (custom := formatter.get(key)) is not None:
                return [custom(x) for x in flat]
    if kind == "f":
        return _floats(flat, options["sign"], options)
    if kind == "c":
        pairs = zip(_floats(flat.real, options["sign"], options), _floats(flat.imag, "+", options), strict=True)
        return [real + (imag.rstrip() + "j").ljust(len(imag) + 1) for real, imag in pairs]
    if kind == "b":
        true = " True" if a.ndim else "True"
        return [true if x else "False" for x in flat.tolist()]
    values, sign = flat.tolist(), options["sign"]
    least = min(values)
    flag = "" if sign == "-" or sign == " " and least < 0 else sign
    width = max(len(f"%{flag}d" % least), len(f"%{flag}d" % max(values)))
    return list(map(f"%{flag}{width}d".__mod__, values))


def _floats(flat: Any, sign: str, options: Options) -> list[str]:
    values = finite = flat.tolist()
    if not all(map(isfinite, values)):
        flat = flat[np.isfinite(flat)]
        finite = flat.tolist()
    mode = options["floatmode"]
    precision = None if mode == "unique" else options["precision"]
    if precision is not None and precision < 0:
        raise ValueError("precision must be >= 0")

    # The shortest text that identifies each number in its own type.
    shortest = list(map(repr, finite) if flat.itemsize == 8 else map(str, flat))
    if _needs_exponents(finite, flat.dtype, options):
        wholes, tails = _scientific(flat, finite, shortest, mode, precision)
    else:
        wholes, tails = _positional(flat, finite, shortest, mode, precision)
    if sign == "+":
        wholes = [whole if whole[0] == "-" else "+" + whole for whole in wholes]

    left, right = max(map(len, wholes), default=0), max(map(len, tails), default=0)
    if sign == " " and not any(whole[0] == "-" for whole in wholes):
        left += 1
    if finite is not values:
        plus, nan, inf = "+" * (sign == "+"), options["nanstr"], options["infstr"]
        signed = sign != "-" or -np.inf in values
        left = max(left, max(len(nan), len(inf) + signed) - right - 1)
    texts = list(map(f"%{left}s.%-{right}s".__mod__, zip(wholes, tails, strict=True)))
    if finite is values:
        return texts
    rest = iter(texts)
    return [
        next(rest) if isfinite(x) else ("-" + inf if x < 0 else plus + (inf if x > 0 else nan)).rjust(left + right + 1)
        for x in values
    ]


def _needs_exponents(finite: list[float], dtype: Any, options: Options) -> bool:
    magnitudes = list(map(abs, filter(None, finite)))
    if not magnitudes:
        return False
    least, most = min(magnitudes), max(magnitudes)
    if most >= _TOO_LARGE[8 if options["legacy"] else dtype.itemsize]:
        return True
    if options["suppress"]:
        return False
    # Both tests are made in the array's own precision.
    return least < float(dtype.type(1e-4)) or float(dtype.type(min(most / least, 2000.0))) > 1000


def _positional(flat: Any, finite: list[float], shortest: list[str], mode: str, precision: int | None) -> Any:
    """What stands before each point, and what stands after it."""
    wholes, tails = [], []
    rounded = f"%#.{precision}f"
    for i, text in enumerate(shortest):
        if "e" in text:
            text = format_float_positional(flat[i])
        whole, _, tail = text.partition(".")
        if precision is not None and len(tail) > precision:
            whole, _, tail = (rounded % finite[i]).partition(".")
        wholes.append(whole)
        tails.append(tail.rstrip("0"))
    if mode in ("fixed", "maxprec_equal"):
        count = precision if mode == "fixed" else max(map(len, tails), default=0)
        for i, tail in enumerate(tails):
            if mode == "fixed" or len(tail) != count:
                wholes[i], _, tails[i] = (f"%#.{count}f" % finite[i]).partition(".")
    return wholes, tails


def _scientific(flat: Any, finite: list[float], shortest: list[str], mode: str, precision: int | None) -> Any:
    """What stands before each point, and what stands after it. All get as many digits as the neediest."""
    count = precision or 0
    if mode != "fixed":
        count = 0
        for x, text in zip(finite, shortest, strict=True):
            digits = parse(text.lstrip("-"))[0]
            if precision is not None and len(digits) > precision + 1:
                digits = parse(f"{abs(x):.{precision}e}")[0]
            count = max(count, len(digits) - 1)
            if count == precision:
                break
    texts = list(map(f"%#.{count}e".__mod__, finite))
    if mode != "fixed" and count >= np.finfo(flat.dtype).precision:
        # With this many digits, the shortest text of a power of two need not be the nearest.
        texts = [format_float_scientific(x, count, min_digits=count) for x in flat]
    wholes, _, tails = zip(*[text.partition(".") for text in texts], strict=True)
    # Exponents get zeros after their sign, up to the length of the longest.
    width, cut = max(map(len, tails)), count + len("e+")
    return wholes, [tail[:cut] + tail[cut:].zfill(width - cut) for tail in tails]

"""The decimal digits of one float, in positional or scientific notation.

A *place* is the power of ten that a digit stands for: the 5 of 0.25 is in place -2.
"""

import numpy as np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# No float has a digit other than 0 below this place.
_LOWEST_PLACE = -1074
_LONGEST_TEXT = 16384


def format_float_positional(
    x: Any,
    precision: int | None = None,
    unique: bool = True,
    fractional: bool = True,
    trim: str = "k",
    sign: bool = False,
    pad_left: int | None = None,
    pad_right: int | None = None,
    min_digits: int | None = None,
) -> str:
    """Writes a float without an exponent."""
    _check_counts(precision=precision, pad_left=pad_left, pad_right=pad_right, min_digits=min_digits)
    if not fractional and precision == 0:
        raise ValueError("precision must be greater than 0 if fractional=False")
    _check_mode(precision, unique, min_digits, trim)
    value, shortest, prefix = _take_apart(x, sign)
    if shortest in ("nan", "inf"):
        return prefix + shortest
    least = min_digits if unique else precision
    if max(least or 0, (pad_left or 0) + (pad_right or 0)) >= _LONGEST_TEXT:
        raise RuntimeError("Float formatting result too large")
    top = 0 if fractional else _first_place(value) + 1
    digits, place = _choose(value, shortest if unique else None, top, min_digits, precision)
    if place >= 0:
        whole, fraction = (digits + "0" * place).lstrip("0") or "0", ""
    else:
        digits = digits.rjust(1 - place, "0")
        whole, fraction = digits[:place], digits[place:]
    tail = _trimmed(fraction, trim, (least or 0) - (0 if fractional else len(whole)))
    return (prefix + whole).rjust(pad_left or 0) + tail.ljust(0 if pad_right is None else pad_right + 1)


def format_float_scientific(
    x: Any,
    precision: int | None = None,
    unique: bool = True,
    trim: str = "k",
    sign: bool = False,
    pad_left: int | None = None,
    exp_digits: int | None = None,
    min_digits: int | None = None,
) -> str:
    """Writes a float with an exponent."""
    _check_counts(precision=precision, pad_left=pad_left, exp_digits=exp_digits, min_digits=min_digits)
    _check_mode(precision, unique, min_digits, trim)
    value, shortest, prefix = _take_apart(x, sign)
    if shortest in ("nan", "inf"):
        return prefix + shortest
    digits, place = _choose(value, shortest if unique else None, _first_place(value), min_digits, precision)
    exponent = place + len(digits) - 1
    tail = _trimmed(digits[1:], trim, min((min_digits if unique else precision) or 0, _LONGEST_TEXT))
    if trim == "-" and len(digits) > 1:
        # Here NumPy drops the point only if no digit was generated after it.
        tail = tail or "."
    width = 2 if exp_digits is None else min(exp_digits, 5)
    return f"{(prefix + digits[0]).rjust(pad_left or 0)}{tail}e{exponent:+0{width + 1}d}"


def parse(text: str) -> tuple[str, int]:
    """The digits of an unsigned number without zeros at either end, and the place of the last."""
    mantissa, _, exponent = text.partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = (whole + fraction).rstrip("0")
    if not digits:
        return "0", 0
    return digits.lstrip("0"), int(exponent or 0) + len(whole) - len(digits)


def _check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 0:
            raise ValueError(f"{name} must be >= 0")


def _check_mode(precision: int | None, unique: bool, min_digits: int | None, trim: str) -> None:
    if min_digits and precision and min_digits > precision:
        raise ValueError("min_digits must be less than or equal to precision")
    if trim not in ("k", ".", "0", "-"):
        raise TypeError(f"if supplied, trim must be 'k', '.', '0' or '-' found `{trim}`")
    if not unique and precision is None:
        raise TypeError("in non-unique mode `precision` must be supplied")


def _take_apart(x: Any, plus: bool) -> tuple[float, str, str]:
    """The magnitude, the shortest text that identifies it in its own type, and the sign."""
    if isinstance(x, (str, bytes)):
        raise TypeError(f"must be real number, not {type(x).__name__}")
    text = str(x) if isinstance(x, (np.float16, np.float32)) else repr(float(x))
    prefix = "-" if text[0] == "-" else "+" if plus and text != "nan" else ""
    return abs(float(x)), text.lstrip("-"), prefix


def _first_place(value: float) -> int:
    # With this many digits, rounding never carries into a new one.
    return int(f"{value:.30e}".partition("e")[2])


def _choose(value: float, shortest: str | None, top: int, least: int | None, most: int | None) -> tuple[str, int]:
    """The shortest digits if they end between `least` and `most` places below `top`, or else rounded exact ones."""
    if not value:
        return "0", 0
    if shortest is None:
        return _rounded(value, top - (most or 0), False)
    digits, place = parse(shortest)
    if most is not None and (place < top - most or (least or 0) > most):
        return _rounded(value, top - most, True)
    if least is not None and place > top - least:
        return _rounded(value, top - least, True)
    return digits, place


def _rounded(value: float, place: int, exact_zeros: bool) -> tuple[str, int]:
    """Rounds half to even. Zeros at the end stay if it rounds down, and with `exact_zeros` if it need not round."""
    place = max(place, _LOWEST_PLACE)
    numerator, denominator = value.as_integer_ratio()
    if place < 0:
        numerator *= 10**-place
    else:
        denominator *= 10**place
    units, rest = divmod(numerator, denominator)
    up = 2 * rest + (units & 1) > denominator
    digits = str(units + up)
    if not up and (rest or exact_zeros):
        return digits, place
    kept = digits.rstrip("0")
    return kept, place + len(digits) - len(kept)


def _trimmed(fraction: str, trim: str, least: int) -> str:
    """The point and what follows it."""
    if trim == "k":
        return "." + fraction.ljust(least, "0")
    fraction = fraction.rstrip("0")
    return "." + fraction if fraction else {".": ".", "0": ".0", "-": ""}[trim]

"""Has `_pydecimal` compute what the native core does not. Numbers go there and back as numerals."""

import _pydecimal
import sys
import warnings
from _thread import RLock
from collections.abc import Callable
from typing import Any

from _decimal_core import _CONDITIONS, MAX_EMAX, MIN_EMIN, Context, Decimal

# Its stub lists no names.
slow: Any = _pydecimal

type Settings = tuple[int, str, int, int, bool, bool]

BITS = {getattr(slow, condition.__name__): 1 << at for at, condition in enumerate(_CONDITIONS)}
ALL_CLEAR = dict.fromkeys(slow.DefaultContext.flags, False)
SETTINGS = ("prec", "rounding", "Emin", "Emax", "capitals", "clamp")
LIMIT_LOCK = RLock()


class Recorder(slow.Context):  # type: ignore[misc]
    """Traps nothing, and remembers which kind of invalid operation it met."""

    invalid = 0

    def __init__(self, settings: Settings) -> None:
        # They are known to be valid, and checking them would cost more than most operations.
        named = zip(SETTINGS, settings, strict=True)
        self.__dict__.update(named, flags=ALL_CLEAR.copy(), traps=ALL_CLEAR, _ignored_flags=[])

    def _raise_error(self, condition: Any, explanation: str | None = None, *details: object) -> Any:
        if issubclass(condition, slow.InvalidOperation):
            self.__dict__["invalid"] = self.invalid | BITS[condition]
        else:
            self.flags[condition] = True
        return condition().handle(self, *details)

    def raised(self) -> int:
        return self.invalid | sum(BITS[signal] for signal, is_set in self.flags.items() if is_set)


def compute(name: str, settings: Settings, numerals: list[str]) -> tuple[object, int]:
    """The result of a method of `Context`, and a bit for each condition that it met."""
    context = Recorder(settings)
    method = real_power if name == "power" and len(numerals) == 2 else getattr(slow.Context, name)
    result = with_long_ints(lambda: method(context, *map(slow.Decimal, numerals)))
    if isinstance(result, tuple):
        result = tuple(Decimal(str(part)) for part in result)
    elif isinstance(result, slow.Decimal):
        result = Decimal(str(result))
    return result, context.raised()


def real_power(context: Recorder, base: Any, exponent: Any) -> Any:
    """CPython takes `exp(exponent * ln(base))` with 23 more digits, so its last digit is not always the nearest."""
    is_usual = base.is_finite() and exponent.is_finite() and base > 0 and base != 1
    if not is_usual or exponent == exponent.to_integral_value():
        return context.power(base, exponent)
    # One step is quicker, and will do unless further digits show the result to be close to where rounding changes.
    close = Recorder((context.prec + 10, "ROUND_HALF_EVEN", MIN_EMIN, MAX_EMAX, True, False)).power(base, exponent)
    if len(close._int) > context.prec and abs(close._exp) < 10**8 and 2 < int(close._int[-9:]) < 10**9 - 2:
        return context.plus(close)
    precision = max(len(base.as_tuple().digits), context.prec) + 23
    wide = Context(precision, "ROUND_HALF_EVEN", MIN_EMIN, MAX_EMAX, 1, 0, [], [])
    result = wide.exp(wide.multiply(wide.ln(Decimal(str(base))), Decimal(str(exponent))))
    if not result.is_finite() or not result:
        return context.power(base, exponent)
    context.flags[slow.Inexact] = context.flags[slow.Rounded] = True
    return context.plus(slow.Decimal("1." + "0" * (context.prec - 1) if result == 1 else str(result)))


def format_numeral(numeral: str, options: str, rounding: str, capitals: bool) -> str:
    if options.endswith("N"):
        warnings.warn("Format specifier 'N' is deprecated and slated for removal in Python 3.18", DeprecationWarning, 2)
        return format_numeral(numeral, options[:-1] + "n", rounding, capitals).upper()
    context = slow.Context(rounding=rounding, capitals=capitals)
    try:
        return str(slow.Decimal(numeral).__format__(options, context))
    except ValueError as error:
        # Here CPython too has the limit on digits.
        if is_about_digits(error):
            raise
        raise ValueError("invalid format string") from None


def with_long_ints[T](work: Callable[[], T]) -> T:
    """`_pydecimal` converts between ints and strings, whose limit on digits does not apply to decimals."""
    try:
        return work()
    except ValueError as error:
        if not is_about_digits(error):
            raise
    with LIMIT_LOCK:
        limit = sys.get_int_max_str_digits()
        sys.set_int_max_str_digits(0)
        try:
            return work()
        finally:
            sys.set_int_max_str_digits(limit)


def is_about_digits(error: ValueError) -> bool:
    return "int_max_str_digits" in str(error)

"""Times single statements of `decimal` and `datetime`. Run it with each interpreter, and compare the nanoseconds."""

import time
import timeit

DECIMALS = """
from decimal import ROUND_HALF_UP, Decimal, localcontext, setcontext, Context
setcontext(Context(prec={}))
a, b, cent, infinity = Decimal("1234.56"), Decimal("7.89"), Decimal("0.01"), Decimal("Infinity")
x, y = Decimal(1) / 7, Decimal(22) / 13
"""
DATES = """
from datetime import date, datetime, timedelta
t, u, step = datetime(2020, 3, 4, 5, 6, 7), datetime(2021, 1, 1), timedelta(days=3, seconds=5)
"""
GROUPS = [
    ("the loop", "", ["pass"]),
    ("28 digits", DECIMALS.format(28), ["a + b", "a * b", "a / b", "a < b", "x * y", "x / y", "b ** 12", "a.sqrt()"]),
    ("28 digits", DECIMALS.format(28), ["x.quantize(cent, ROUND_HALF_UP)", "Decimal('12.34')", "hash(a)", "str(a)"]),
    ("28 digits", DECIMALS.format(28), ["f'{a:,.2f}'", "with localcontext(prec=40): pass"]),
    ("28 digits", DECIMALS.format(28), ["a.ln()", "x.exp()", "a ** x", "a * infinity"]),
    ("1,000 digits", DECIMALS.format(1000), ["x * y", "x / y", "y.sqrt()", "y.ln()", "str(x)"]),
    ("100,000 digits", DECIMALS.format(100_000), ["x * y", "x / y", "y.sqrt()", "str(x)"]),
    ("dates", DATES, ["date(2020, 3, 4)", "timedelta(days=3)", "t + step", "u - t", "t < u", "t.isoformat()"]),
]


def nanoseconds(statement: str, setup: str) -> float:
    """The best of five batches, each of which takes at least 20 ms of the processor's time."""
    timer = timeit.Timer(statement, setup, time.process_time)
    timer.timeit(1)
    count = 1
    while timer.timeit(count) < 0.02:
        count *= 2
    return min(timer.repeat(5, count)) / count * 1e9


for group, setup, statements in GROUPS:
    for statement in statements:
        print(f"{group}\t{statement}\t{nanoseconds(statement, setup):.0f}")

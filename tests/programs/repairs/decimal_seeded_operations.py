# Seeded operands and contexts for every operation of `decimal`, with a checksum of the results, flags and exceptions.
# With the arguments SEED ROUNDS it prints each case instead, to be compared with CPython's line by line.
import decimal
import math
import operator
import random
import sys
import zlib
from decimal import Context, Decimal
from fractions import Fraction

VERBOSE = len(sys.argv) == 3
SEED, ROUNDS = map(int, sys.argv[1:]) if VERBOSE else (1, 60)
ROUNDINGS = sorted(name for name in dir(decimal) if name.startswith("ROUND_"))
SIGNALS = list(decimal.getcontext().flags)
rng = random.Random(SEED)
pick = rng.choice


def digits(count):
    alphabet = pick(["0123456789", "0123456789", "0123456789", "9", "0", "09", "05", "49"])
    return pick("11234559") + "".join(rng.choices(alphabet, k=count - 1))


def numeral():
    sign, kind = pick(["", "", "-"]), rng.random()
    if kind < 0.03:
        return sign + pick(["Inf", "Inf", "NaN", "sNaN", "NaN123", "sNaN4567890"])
    if kind < 0.08:
        coefficient = "0"
    elif kind < 0.14:
        coefficient = str(pick([2, 5, 10]) ** rng.randrange(140) + pick([-1, 0, 0, 0, 1]))
    elif kind < 0.17:
        coefficient = str(2 ** pick([53, 64, 128, 192, 256]) + rng.randrange(-2, 3))
    else:
        coefficient = digits(rng.randint(1, pick([2, 4, 9, 20, 30, 30, 42, 90])))
    reach = pick([0, 2, 2, 5, 12, 40, 130])
    return f"{sign}{coefficient}E{rng.randint(-reach, reach) - pick([0, len(coefficient) - 1])}"


def number():
    return Decimal(numeral())


def operand():
    return number() if rng.random() < 0.85 else rng.randint(-9, 9) * int(digits(pick([1, 3, 19, 40])))


def comparand():
    return pick([operand, operand, a_float, lambda: Fraction(rng.randint(-99, 99), rng.randint(1, 99))])()


def a_float():
    return pick([math.ldexp(rng.uniform(-1, 1), rng.randint(-1080, 1024)), rng.randint(-99, 99) / 8, -0.0, math.inf])


def whole():
    reach = pick([3, 10, 40, 400, 10**6, 10**12])
    return Decimal(f"{rng.randint(-reach, reach)}{pick(['', '', '', '.00', 'E1'])}")


def near_one():
    return pick([number(), Decimal(f"{pick(['1.', '-1.', '0.9', '1.000', '0.99999'])}{pick([digits(3), '00', ''])}")])


def a_square():
    root = rng.randrange(10 ** rng.randint(1, 45))
    return Decimal(f"{max(root * root + pick([0, 0, 0, 1, -1]), 0)}E{rng.randint(-9, 9)}")


def text():
    parts = ["", " ", "_", "-", "+", ".", "e", "E-", "0", "12", "345", "\u0663", "\u2003", "inf", "nan", "s", "9" * 19]
    return pick([numeral(), "".join(rng.choices(parts, k=rng.randint(0, 5)))])


def options():
    choices = [
        ["", "", "", "<", "*>", "\u00e9^", "0="],
        ["", "", "+", "-", " "],
        ["", "", "", "z"],
        ["", "", "", "0"],
        ["", "", "1", "9", "12", "13", "30"],
        ["", "", ",", ",", "_"],
        ["", ".0", ".1", ".2", ".2", ".7", ".45", ".4_"],
        ["", "e", "E", "f", "f", "F", "g", "G", "%", "n"],
    ]
    return "".join(map(pick, choices))


def rounding():
    return pick([None, *ROUNDINGS])


def context():
    limit = pick([999999, 999999, 999999, 99, 9, 1])
    return Context(
        prec=pick([1, 2, 3, 7, 9, 16, 19, 28, 28, 28, 28, 34, 37, 38, 39, 50, 150]),
        rounding=pick(ROUNDINGS),
        Emin=-limit,
        Emax=limit,
        capitals=pick([1, 1, 0]),
        clamp=pick([0, 0, 0, 1]),
        traps=rng.sample(SIGNALS, pick([0, 0, 0, 1, 3])),
    )


def method(name):
    return lambda this, *others: getattr(this, name)(*others)


def of_context(name):
    return lambda *operands: getattr(decimal.getcontext(), name)(*operands)


CASES = {
    "divmod": (divmod, number, operand),
    "exact quotient": (lambda a, b: Context(prec=500, traps=[]).multiply(a, b) / b, number, number),
    "near difference": (lambda a, b: (a + b) - a, number, number),
    "whole power": (pow, near_one, whole),
    "real power": (pow, near_one, lambda: Decimal(rng.randint(-99, 99)).scaleb(-rng.randint(0, 2), Context())),
    "modular power": (pow, whole, whole, whole),
    "root of square": (Decimal.sqrt, a_square),
    "quantize": (Decimal.quantize, number, lambda: Decimal(f"1E{rng.randint(-12, 5)}"), rounding),
    "round to places": (round, number, lambda: rng.randint(-5, 30)),
    "scaleb": (Decimal.scaleb, number, whole),
    "fma": (Decimal.fma, number, operand, operand),
    "format": (format, number, options),
    "from text": (Decimal, text),
    "from float": (Decimal, a_float),
    "from tuple": (lambda a: Decimal(a.as_tuple()), number),
    "create": (of_context("create_decimal"), lambda: pick([text, operand, a_float])()),
    "hash": (lambda a: a.is_qnan() or hash(a), number),
    "same value": (lambda a, b: (a == a + b * 0, a.max(a + b * 0), a.min(a + b * 0)), number, number),
}
for name in "add sub mul truediv floordiv mod".split():
    CASES[name] = (getattr(operator, name), number, operand)
    CASES["reflected " + name] = (getattr(operator, name), operand, number)
for name in "lt le eq ne".split():
    CASES[name] = (getattr(operator, name), number, comparand)
for function in operator.neg, operator.pos, abs, bool, int, float, str, repr, round, math.floor, math.ceil:
    CASES[function.__name__] = (function, number)
for name in "to_integral_value to_integral_exact".split():
    CASES[name] = (method(name), number, rounding)
for name in """sqrt normalize adjusted as_tuple as_integer_ratio copy_abs copy_negate to_eng_string number_class
        is_normal exp ln log10 logb next_plus next_minus""".split():
    CASES[name] = (method(name), number)
for name in "compare max min max_mag copy_sign compare_total same_quantum remainder_near next_toward".split():
    CASES[name] = (of_context(name), operand, operand)

for name, (function, *makers) in CASES.items():
    checksum = 0
    for _ in range(ROUNDS):
        arguments, settings = [make() for make in makers], context()
        with decimal.localcontext(settings) as local:
            try:
                outcome = repr(function(*arguments))
            except (ArithmeticError, ValueError, TypeError) as error:
                outcome = repr(error)
        line = f"{name} {arguments} gives {outcome} in {local}"
        checksum = zlib.crc32(line.encode(), checksum)
        if VERBOSE:
            print(ascii(line))
    print(name, checksum)

"""Every ufunc on every dtype: plain values in arrays, and awkward values one case at a time, with their warnings."""

import numpy as np
from cases import COMPLEXES, DTYPES, FLOATS, INTEGERS, REALS, array, awkward, call, case

EXACT_UNARY = """absolute bitwise_count ceil conjugate deg2rad degrees fabs floor frexp invert isfinite isinf isnan
logical_not modf negative positive rad2deg radians reciprocal rint sign signbit spacing sqrt square trunc""".split()
EXACT_BINARY = """add bitwise_and bitwise_or bitwise_xor copysign divide divmod equal floor_divide fmax fmin fmod gcd
greater greater_equal heaviside lcm ldexp left_shift less less_equal logical_and logical_or logical_xor maximum minimum
multiply nextafter not_equal remainder right_shift subtract""".split()
TRANSCENDENTAL_UNARY = """arccos arccosh arcsin arcsinh arctan arctanh cbrt cos cosh exp exp2 expm1 log log10 log1p log2
sin sinh tan tanh""".split()
TRANSCENDENTAL_BINARY = "arctan2 float_power hypot logaddexp logaddexp2 power".split()
ALIASES = """abs acos acosh asin asinh atan atan2 atanh bitwise_invert bitwise_left_shift bitwise_not
bitwise_right_shift conj mod pow true_divide""".split()


def without_signs_of_zero(name, a, b):
    """Which of two zeros `fmax` gives depends on the element's place in NumPy's vectors."""
    result = getattr(np, name)(a, b)
    return np.where((a == 0) & (b == 0), 0, result) if name in ("fmax", "fmin") else result


for name in ALIASES:
    case(name, "is an alias", lambda: getattr(np, name).__name__)

for dtype in DTYPES:
    special = np.array(awkward(dtype), dtype)
    plain, other = array(24, dtype), array(24, dtype, seed=1)
    for name in EXACT_UNARY + TRANSCENDENTAL_UNARY:
        ulps = 4 if name in TRANSCENDENTAL_UNARY else None
        call(name, plain, ulps=ulps)
        call(name, array(8, dtype, kind="unit"), ulps=ulps)
        if dtype in FLOATS:
            for x in special:
                call(name, x, ulps=ulps)
        else:
            call(name, special, ulps=ulps)
    # Every pair of awkward values.
    some = special[::3] if dtype in COMPLEXES else special
    left, right = some.repeat(len(some)), np.array([some] * len(some)).ravel()
    for name in EXACT_BINARY + TRANSCENDENTAL_BINARY:
        ulps = 4 if name in TRANSCENDENTAL_BINARY and not (name == "power" and dtype in INTEGERS) else None
        call(name, array(8, dtype, kind="unit") if ulps else plain, other[:8] if ulps else other, ulps=ulps)
        # NumPy warns when the gap between the operands overflows, though the result is right. pyp does not.
        is_gap = name.startswith("logaddexp") and dtype in FLOATS
        kept = np.minimum(left, right) != -np.finfo(dtype).max if is_gap else ...
        case(name, f"awkward {dtype}", lambda: without_signs_of_zero(name, left[kept], right[kept]), ulps=ulps)
    call("power", plain, array(24, dtype, kind="small"), ulps=None if dtype in INTEGERS else 8)
    call("ldexp", special[:, None], np.array([0, 1, -1, 20, -20, 200, -200, 1100, -1100, 2**40]))

# Many values, since a step that is fused or rounded twice shows in few.
for dtype in FLOATS + COMPLEXES:
    a, b = array(300, dtype), array(300, dtype, seed=1)
    for name in ["multiply", "divide"] + ["divmod", "fmod"] * (dtype in FLOATS):
        for pair in [(a, b), (a[1::2], b[::2]), (a, b[0]), (a[0], b), (a[0], b[0])]:
            call(name, *pair)
    for name in ["absolute", "square", "reciprocal", "sqrt", "sign"]:
        for operand in [a, a[::3], a[0]]:
            call(name, operand)
for divisor in [0.1, -0.3, 1e-14, 5e-324]:
    multiples = np.arange(-40, 40) * 7 * divisor
    for x in [multiples, np.nextafter(multiples, 0), array(40)]:
        call("remainder", x, divisor)
        call("fmod", x, divisor)
call("multiply", np.complex64([4097 + 2.0**-30 * 1j]), np.complex64([4097 - 2.0**-30 * 1j]))

# Which faults each pair has.
for dtype in ["int8", "uint64", "int64", *FLOATS]:
    special = np.array(awkward(dtype), dtype)[:: 2 if dtype in FLOATS else 1]
    for name in "add multiply divide floor_divide remainder divmod fmod power hypot nextafter".split():
        for x in special:
            case(name, f"faults of {dtype} {x}", lambda: type(getattr(np, name)(x, special)))

for exponent in [-100, -33, -3, -2, -1, 0, 1, 2, 3, 4, 7, 99]:
    for dtype in COMPLEXES:
        call("power", array(6, dtype, kind="unit"), exponent, ulps=None if abs(exponent) < 100 else 400)
for exponent in [-1, 0, 0.5, 1, 2]:
    for dtype in FLOATS[1:]:
        call("power", array(40, dtype, kind="awkward"), exponent)

# Casts. Out of range, NumPy's vector loops differ from its scalar ones, so these are single values.
for source in REALS:
    extra = {"int64": [2**60 + 2**36 + 1, -(2**60) - 2**36 - 1], "uint64": [2**63 + 2**39 + 1]}.get(source, [])
    extra += [65519.9, 65520.0, 2.0**-25, 1.0001 * 2.0**-25, 3e9, -(2.0**31) - 0.5, 1e19] * (source == "float64")
    for x in np.array(awkward(source) + extra, source):
        for target in DTYPES:
            case("ndarray.astype", f"{source} {x} to {target}", lambda: np.array([x]).astype(target))

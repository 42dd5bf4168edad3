"""Functions that give complex results, not NaNs, for real arguments outside their real domain."""

import numpy as np
from numpy._arguments import Any

__all__ = ["arccos", "arcsin", "arctanh", "log", "log10", "log2", "logn", "power", "sqrt"]


def _complex_if(x: Any, is_outside: Any) -> Any:
    x = np.asarray(x)
    if x.dtype.kind == "c" or not is_outside(x).any():
        return x
    return x.astype(np.complex64 if x.dtype.char in "bBhHf" else np.complex128)


def _complex_if_negative(x: Any) -> Any:
    return _complex_if(x, lambda x: x < 0)


def _complex_beyond_one(x: Any) -> Any:
    return _complex_if(x, lambda x: abs(x) > 1)


def sqrt(x: Any) -> Any:
    """The square root."""
    return np.sqrt(_complex_if_negative(x))


def log(x: Any) -> Any:
    """The natural logarithm."""
    return np.log(_complex_if_negative(x))


def log2(x: Any) -> Any:
    """The logarithm to base 2."""
    return np.log2(_complex_if_negative(x))


def log10(x: Any) -> Any:
    """The logarithm to base 10."""
    return np.log10(_complex_if_negative(x))


def logn(n: Any, x: Any) -> Any:
    """The logarithm to base `n`."""
    return log(x) / log(n)


def power(x: Any, p: Any) -> Any:
    """`x` to the power `p`, which may be a negative integer."""
    p = np.asarray(p)
    return np.power(_complex_if_negative(x), p * 1.0 if (p.real < 0).any() else p)


def arccos(x: Any) -> Any:
    """The inverse cosine."""
    return np.arccos(_complex_beyond_one(x))


def arcsin(x: Any) -> Any:
    """The inverse sine."""
    return np.arcsin(_complex_beyond_one(x))


def arctanh(x: Any) -> Any:
    """The inverse hyperbolic tangent."""
    return np.arctanh(_complex_beyond_one(x))

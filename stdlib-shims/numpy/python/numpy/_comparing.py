"""Comparing whole arrays, exactly or within a tolerance."""

from math import isfinite

import numpy as np
from numpy._arguments import Any, warn, weak_or_array

_FLOATS = (float, np.float64)


def isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> Any:
    """Whether each `a` is within `atol + rtol * abs(b)` of `b`."""
    if type(rtol) is float and type(atol) is float and isfinite(rtol + atol):
        if type(a) in _FLOATS and type(b) in _FLOATS and isfinite(gap := float(a) - float(b)):
            return np.True_ if gap == 0 or abs(gap) <= atol + rtol * abs(float(b)) else np.False_
    else:
        rtol, atol = weak_or_array(rtol), weak_or_array(atol)
        _check_tolerances(rtol, atol)
    a, b = weak_or_array(a), weak_or_array(b)
    if isinstance(b, int):
        b = float(b)
    elif isinstance(b, np.ndarray) and b.dtype.kind in "biu":
        b = b.astype(float)
    with np.errstate(invalid="ignore"):
        close = (np.isfinite(b) & (abs(a - b) <= atol + rtol * abs(b))) | (a == b)
    if equal_nan:
        close |= np.isnan(a) & np.isnan(b)
    return close


def _check_tolerances(rtol: Any, atol: Any) -> None:
    if np.isfinite(rtol).all() and np.isfinite(atol).all():
        return
    message = f"One of rtol or atol is not valid, atol: {atol}, rtol: {rtol}"
    action = np.geterr()["invalid"]
    if action == "raise":
        raise FloatingPointError(message)
    if action == "warn":
        warn(message)
    elif action == "print":
        print(message)


def allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Whether two arrays have the same shape and elements."""
    if a1 is None or a2 is None:
        return a1 is a2
    try:
        a, b = np.asarray(a1), np.asarray(a2)
    except ValueError:  # A ragged list equals no array.
        return False
    if a.shape != b.shape:
        return False
    return bool(((a == b) | (np.isnan(a) & np.isnan(b)) if equal_nan else a == b).all())


def array_equiv(a1: Any, a2: Any) -> bool:
    """Whether two arrays broadcast together, and are then equal."""
    try:
        a, b = np.broadcast_arrays(a1, a2)
    except ValueError:
        return False
    return bool((a == b).all())

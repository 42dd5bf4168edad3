"""Questions about dtypes and layouts, and conversions that insist on them."""

import numpy as np
from numpy._arguments import Any, check_device

typecodes = {
    "Integer": "bhilqnp",
    "UnsignedInteger": "BHILQNP",
    "Float": "efd",
    "Complex": "FD",
    "AllInteger": "bBhHiIlLqQnNpP",
    "AllFloat": "efdFD",
    "All": "?bhilqnpBHILQNPefdFD",
}

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}

_REQUIREMENTS = {
    "C_CONTIGUOUS": "C",
    "CONTIGUOUS": "C",
    "F_CONTIGUOUS": "F",
    "FORTRAN": "F",
    "ALIGNED": "A",
    "WRITEABLE": "W",
    "OWNDATA": "O",
    "ENSUREARRAY": "E",
}


def iterable(y: Any) -> bool:
    """Whether `iter` accepts the object."""
    try:
        iter(y)
    except TypeError:
        return False
    return True


def astype(x: Any, dtype: Any, /, *, copy: bool = True, device: Any = None) -> Any:
    """An array or NumPy scalar, cast to a dtype."""
    if not isinstance(x, (np.ndarray, np.generic)):
        raise TypeError(f"Input should be a NumPy array or scalar. It is a {type(x)} instead.")
    check_device(device)
    return x.astype(dtype, copy=copy)


def asarray_chkfinite(a: Any, dtype: Any = None, order: Any = None) -> Any:
    """`asarray`, refusing NaNs and infinities."""
    a = np.asarray(a, dtype, order)
    if not np.isfinite(a).all():
        raise ValueError("array must not contain infs or NaNs")
    return a


def require(a: Any, dtype: Any = None, requirements: Any = None) -> Any:
    """An array with the given flags, copied only if it must be."""
    wanted = {_REQUIREMENTS.get(flag.upper(), flag.upper()) for flag in requirements or ()}
    if wanted >= {"C", "F"}:
        raise ValueError('Cannot specify both "C" and "F" order')
    order = "F" if "F" in wanted else "C" if "C" in wanted else "A"
    a = (np.asarray if "E" in wanted else np.asanyarray)(a, dtype, order if wanted else None)
    return a if all(a.flags[flag] for flag in wanted - {"E"}) else a.copy(order)


def isfortran(a: Any) -> bool:
    """Whether an array is in Fortran order and not also in C order."""
    return bool(a.flags.f_contiguous and not a.flags.c_contiguous)


def isdtype(dtype: Any, kind: Any) -> bool:
    """Whether a dtype is another, is of a named kind such as "integral", or is any of a tuple of these."""
    if not _is_dtype(dtype):
        raise TypeError(f"dtype argument must be a NumPy dtype, but it is a {type(dtype)}.")
    matches = []
    for each in kind if isinstance(kind, tuple) else (kind,):
        if isinstance(each, str):
            if each not in _KINDS:
                raise ValueError(f"kind argument is a string, but {each!r} is not a known kind name.")
            matches.append(np.dtype(dtype).kind in _KINDS[each])
        elif _is_dtype(each):
            matches.append(np.dtype(dtype) == each)
        else:
            raise TypeError(f"kind argument must be comprised of NumPy dtypes or strings only, but is a {type(each)}.")
    return any(matches)


def _is_dtype(value: Any) -> bool:
    return isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic))


def common_type(*arrays: Any) -> Any:
    """The inexact scalar type that holds all the arrays. Integers count as float64."""
    if any(a.dtype.kind == "b" for a in arrays):
        raise TypeError("can't get common type for non-numeric array")
    return np.result_type(np.float16, *[a.dtype if a.dtype.kind in "fc" else np.float64 for a in arrays]).type


def min_scalar_type(a: Any, /) -> Any:
    """The smallest dtype of its kind whose range holds a scalar. For an array, its own dtype."""
    a = np.asarray(a)
    if a.ndim or a.dtype.kind == "b":
        return a.dtype
    value = a.item()
    if a.dtype.kind in "iu":
        bits = value.bit_length() if value >= 0 else (~value).bit_length() + 1
        size = next(size for size in (1, 2, 4, 8) if bits <= 8 * size)
        return np.dtype(f"{'u' if value >= 0 else 'i'}{size}")
    if a.dtype.kind == "c":
        return np.dtype(np.complex64) if abs(value.real) < 3.4e38 and abs(value.imag) < 3.4e38 else a.dtype
    if abs(value) < 65000 or not np.isfinite(value):
        return np.dtype(np.float16)
    return np.dtype(np.float32) if abs(value) < 3.4e38 and a.itemsize > 4 else a.dtype

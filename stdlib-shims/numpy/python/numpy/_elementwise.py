"""Functions of each element that are not ufuncs, and the parts of complex numbers."""

import numpy as np
from numpy._arguments import Any, warn

_EPSILON = {2: 2.0**-10, 4: 2.0**-23, 8: 2.0**-52}


def real(val: Any) -> Any:
    """The real part."""
    return val.real if hasattr(val, "real") else np.asanyarray(val).real


def imag(val: Any) -> Any:
    """The imaginary part."""
    return val.imag if hasattr(val, "imag") else np.asanyarray(val).imag


def angle(z: Any, deg: bool = False) -> Any:
    """The argument of complex numbers."""
    z = np.asanyarray(z)
    radians = np.arctan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return radians * (180 / np.pi) if deg else radians


def iscomplex(x: Any) -> Any:
    """Whether each imaginary part is nonzero."""
    x = np.asanyarray(x)
    return x.imag != 0 if x.dtype.kind == "c" else np.zeros(x.shape, bool)[()]


def isreal(x: Any) -> Any:
    """Whether each imaginary part is zero."""
    return imag(x) == 0


def iscomplexobj(x: Any) -> bool:
    """Whether the type is complex, whatever the values."""
    return x is not None and not isinstance(x, str) and np.asanyarray(x).dtype.kind == "c"


def isrealobj(x: Any) -> bool:
    """Whether the type is not complex."""
    return not iscomplexobj(x)


def real_if_close(a: Any, tol: Any = 100) -> Any:
    """The real parts, if all imaginary parts are below `tol`. Above one, that counts machine epsilons."""
    a = np.asanyarray(a)
    if a.dtype.kind != "c":
        return a
    limit = tol * _EPSILON[a.itemsize // 2] if tol > 1 else tol
    return a.real if (abs(a.imag) < limit).all() else a


def isposinf(x: Any, out: Any = None) -> Any:
    """Whether each element is positive infinity."""
    return np.equal(_signed(x), np.inf, out)


def isneginf(x: Any, out: Any = None) -> Any:
    """Whether each element is negative infinity."""
    return np.equal(_signed(x), -np.inf, out)


def _signed(x: Any) -> Any:
    x = np.asanyarray(x)
    if x.dtype.kind == "c":
        raise TypeError(f"This operation is not supported for {x.dtype} values because it would be ambiguous.")
    return x


def fix(x: Any, out: Any = None) -> Any:
    """Rounds towards zero. NumPy has deprecated this name for `trunc`."""
    warn("numpy.fix is deprecated. Use numpy.trunc instead.", DeprecationWarning)
    return np.trunc(x, out)


def sinc(x: Any) -> Any:
    """sin(pi x) / (pi x), which is one at zero."""
    x = np.pi * np.asanyarray(x)
    x = np.where(x == 0, _EPSILON[x.itemsize] if x.dtype.kind == "f" else 1e-20, x)
    return np.sin(x) / x

"""Gets a name that `numpy` lacks from real NumPy, or says why there is none."""

import sys
from typing import Any

import _companion

_BUILTINS = {"float": "float64", "int": "int64", "complex": "complex128", "object": None, "str": None}

# Names that NumPy 2.0 dropped, and what took their place.
_REMOVED = {
    "Inf": "np.inf",
    "Infinity": "np.inf",
    "infty": "np.inf",
    "PINF": "np.inf",
    "NINF": "-np.inf",
    "NaN": "np.nan",
    "PZERO": "0.0",
    "NZERO": "-0.0",
    "float_": "np.float64",
    "complex_": "np.complex128",
    "cfloat": "np.complex128",
    "singlecomplex": "np.complex64",
    "round_": "np.round",
    "alltrue": "np.all",
    "sometrue": "np.any",
    "asfarray": "np.asarray",
    "find_common_type": "np.result_type",
}

_RENAMED = {
    "NAN": "nan",
    "bool8": "bool",
    "cumproduct": "cumprod",
    "in1d": "isin",
    "product": "prod",
    "row_stack": "vstack",
    "trapz": "trapezoid",
}


def find(module: str, name: str) -> Any:
    if name[:1] == "_":
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    if module == "numpy" and (reason := _why_gone(name)):
        raise AttributeError(reason)
    # An installed package that needs the name while it loads is better imported in the companion as a whole.
    if not _companion.IS_ALLOWED or _companion.is_loading_installed(sys._getframe(2)):
        raise AttributeError(f"module {module!r} has no attribute {name!r} (pyp's built-in NumPy lacks it)")
    from _companion.modules import from_numpy

    return from_numpy(module, name)


def _why_gone(name: str) -> str | None:
    absent = f"module 'numpy' has no attribute {name!r}"
    if name in _REMOVED:
        return f"`np.{name}` was removed in the NumPy 2.0 release. Use `{_REMOVED[name]}` instead."
    if name in _RENAMED:
        return f"{absent}. NumPy now calls it `np.{_RENAMED[name]}`."
    if name in _BUILTINS:
        sized = f", or `np.{_BUILTINS[name]}` for the scalar type" if _BUILTINS[name] else ""
        return f"{absent}.\n`np.{name}` was an alias of the builtin. Use `{name}` by itself{sized}."
    return None

"""pyp's built-in NumPy.

What scripts call in inner loops is native, in `_numpy`. The rest is Python, and each module of it loads on first use.
"""

import sys as _sys

import _numpy
from _numpy import *  # noqa: F403

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
del TYPE_CHECKING

__version__ = "2.5.0"

pi = 3.141592653589793
e = 2.718281828459045
euler_gamma = 0.5772156649015329
inf = float("inf")
nan = float("nan")
newaxis = None
little_endian = _sys.byteorder == "little"

# Each private module, and the public names that it defines.
_NAMES: dict[str, str] = {
    # Creation and shaping.
    # Statistics, sets and calculus.
    # Products and polynomials.
    # Printing and files.
    "_digits": "format_float_positional format_float_scientific",
    "_limits": "finfo iinfo",
    "_print_options": "get_printoptions printoptions set_printoptions",
    "_printing": "array2string array_repr array_str",
}

_SUBMODULES = [
    "exceptions",
    "fft",
    "linalg",
    "random",
    "typing",
]

_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

__all__ = [name for name in vars(_numpy) if name[0] != "_"]
__all__ += ["__version__", "pi", "e", "euler_gamma", "inf", "nan", "newaxis", "little_endian", *_HOMES, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        value = getattr(_load(_HOMES[name]), name)
    elif name in _SUBMODULES:
        value = _load(name)
    elif name[:1] == "_":
        raise AttributeError(f"module 'numpy' has no attribute {name!r}")
    else:
        raise AttributeError(_load("_missing").explain(name))
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return sorted({*__all__, *(name for name in globals() if name[:2] == "__")})


def _load(module: str) -> Any:
    __import__(f"numpy.{module}")
    return _sys.modules[f"numpy.{module}"]

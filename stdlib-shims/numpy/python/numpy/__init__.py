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
    "_axes": "atleast_1d atleast_2d atleast_3d broadcast_arrays broadcast_shapes expand_dims flip fliplr flipud "
    "moveaxis permute_dims rollaxis rot90",
    "_bits": "base_repr binary_repr packbits unpackbits",
    "_editing": "append delete insert resize trim_zeros",
    "_grids": "c_ fromfunction index_exp indices ix_ meshgrid mgrid ogrid r_ s_",
    "_iterating": "broadcast ndenumerate ndindex nditer",
    "_joining": "array_split block column_stack concat dsplit dstack hsplit hstack split stack tile unstack vsplit "
    "vstack",
    "_kinds": "asarray_chkfinite astype common_type isdtype isfortran iterable min_scalar_type require typecodes",
    "_mapping": "apply_along_axis apply_over_axes vectorize",
    "_matrices": "diag diag_indices diag_indices_from diagflat eye fill_diagonal identity mask_indices tri tril "
    "tril_indices tril_indices_from triu triu_indices triu_indices_from vander",
    "_padding": "pad",
    "_ranges": "geomspace linspace logspace",
    "_selecting": "argwhere choose compress extract flatnonzero piecewise place put_along_axis ravel_multi_index "
    "select take_along_axis unravel_index",
    # Statistics, sets and calculus.
    "_calculus": "cumulative_prod cumulative_sum diff ediff1d gradient trapezoid unwrap",
    "_comparing": "allclose array_equal array_equiv isclose",
    "_elementwise": "angle fix imag iscomplex iscomplexobj isneginf isposinf isreal isrealobj real real_if_close sinc",
    "_errstate": "errstate geterr geterrcall seterr seterrcall",
    "_histograms": "digitize histogram histogram2d histogram_bin_edges histogramdd",
    "_nans": "nan_to_num nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmin nanprod nanstd nansum nanvar",
    "_quantiles": "median nanmedian nanpercentile nanquantile percentile quantile",
    "_sets": "intersect1d isin setdiff1d setxor1d sort_complex union1d unique unique_all unique_counts unique_inverse "
    "unique_values",
    "_statistics": "average corrcoef cov",
    "_windows": "bartlett blackman hamming hanning i0 kaiser",
    # Products and polynomials.
    "_einsum": "einsum",
    "_products": "convolve cross kron matrix_transpose matvec outer tensordot vecdot vecmat",
    "_polynomials": "poly poly1d polyadd polyder polydiv polyfit polyint polymul polysub polyval roots",
    # Printing and files.
    "_digits": "format_float_positional format_float_scientific",
    "_files": "fromfile fromstring savetxt",
    "_genfromtxt": "genfromtxt",
    "_limits": "finfo iinfo",
    "_loadtxt": "loadtxt",
    "_npy": "load save savez savez_compressed",
    "_print_options": "get_printoptions printoptions set_printoptions",
    "_printing": "array2string array_repr array_str",
}

_SUBMODULES = [
    "emath",
    "exceptions",
    "fft",
    "lib",
    "linalg",
    "polynomial",
    "random",
    "testing",
    "typing",
]

_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

__all__ = [name for name in vars(_numpy) if name[0] != "_"]
__all__ += ["__version__", "pi", "e", "euler_gamma", "inf", "nan", "newaxis", "little_endian", *_HOMES, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        value = getattr(_load(_HOMES[name]), name)
    elif name in _SUBMODULES or name == "version":
        value = _load(name)
    elif name[:1] == "_":
        raise AttributeError(f"module 'numpy' has no attribute {name!r}")
    else:
        return _load("_missing").find("numpy", name)
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return sorted({*__all__, *(name for name in globals() if name[:2] == "__")})


def _load(module: str) -> Any:
    __import__(f"numpy.{module}")
    return _sys.modules[f"numpy.{module}"]

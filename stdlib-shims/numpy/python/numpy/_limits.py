"""`finfo` and `iinfo`: the range and precision of each numeric type."""

import numpy as np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# By name, the bits of the exponent and of the stored mantissa, and the decimal digits that survive.
_FORMATS = {"float16": (5, 10, 3), "float32": (8, 23, 6), "float64": (11, 52, 15)}
_PARTS = {"complex64": "float32", "complex128": "float64"}
_RULE = "-" * 63

_made: dict[Any, finfo] = {}


class finfo:
    """The limits of a floating-point type, or of the parts of a complex one."""

    def __new__(cls, dtype: Any) -> finfo:
        # Scripts ask for `np.finfo(float).eps` inside their loops.
        if isinstance(dtype, type) and dtype in _made:
            return _made[dtype]
        if dtype is None:
            raise TypeError("dtype must not be None")
        kind = _dtype_of(dtype)
        name = _PARTS.get(kind.name, kind.name)
        if name not in _FORMATS:
            raise ValueError(f"data type {kind!r} not compatible with finfo")
        if name not in _made:
            _made[name] = super().__new__(cls)
            _made[name]._describe(name)
        if isinstance(dtype, type):
            _made[dtype] = _made[name]
        return _made[name]

    def _describe(self, name: str) -> None:
        self.dtype = np.dtype(name)
        self.nexp, self.nmant, self.precision = _FORMATS[name]
        self.iexp = self.nexp
        self.bits = 1 + self.nexp + self.nmant
        self.maxexp = 1 << (self.nexp - 1)
        self.minexp = 2 - self.maxexp
        self.machep = -self.nmant
        self.negep = self.machep - 1
        scalar = self.dtype.type
        self.eps = scalar(2.0**self.machep)
        self.epsneg = scalar(2.0**self.negep)
        self.max = scalar((2 - 2.0**self.machep) * 2.0 ** (self.maxexp - 1))
        self.min = -self.max
        self.tiny = self.smallest_normal = scalar(2.0**self.minexp)
        self.smallest_subnormal = scalar(2.0 ** (self.minexp + self.machep))
        self.resolution = scalar(10.0**-self.precision)

    def __reduce__(self) -> Any:
        return finfo, (self.dtype.name,)

    def __repr__(self) -> str:
        most = f"{float(self.max):.5e}" if self.bits == 16 else str(self.max)
        return f"finfo(resolution={self.resolution!s}, min=-{most}, max={most}, dtype={self.dtype})"

    def __str__(self) -> str:
        return _table(
            self.dtype,
            f"precision = {self.precision}   resolution = {self.resolution!s}",
            f"machep = {self.machep}   eps =        {self.eps!s}",
            f"negep =  {self.negep}   epsneg =     {self.epsneg!s}",
            f"minexp = {self.minexp}   tiny =       {self.tiny!s}",
            f"maxexp = {self.maxexp}   max =        {self.max!s}",
            f"nexp =   {self.nexp}   min =        -max",
            f"smallest_normal = {self.smallest_normal!s}   smallest_subnormal = {self.smallest_subnormal!s}",
        )


class iinfo:
    """The limits of an integer type."""

    def __init__(self, int_type: Any) -> None:
        self.dtype = _dtype_of(int_type)
        self.kind = self.dtype.kind
        if self.kind not in "iu":
            raise ValueError(f"Invalid integer data type {self.kind!r}.")
        self.bits = 8 * self.dtype.itemsize
        self.min = 0 if self.kind == "u" else -(1 << (self.bits - 1))
        self.max = self.min + (1 << self.bits) - 1

    def __repr__(self) -> str:
        return f"iinfo(min={self.min}, max={self.max}, dtype={self.dtype})"

    def __str__(self) -> str:
        return _table(self.dtype, f"min = {self.min}", f"max = {self.max}")


def _dtype_of(kind: Any) -> Any:
    """A number stands for its type."""
    return np.dtype(type(kind) if isinstance(kind, (int, float, complex, np.generic)) else kind)


def _table(dtype: Any, *rows: str) -> str:
    return "\n".join([f"Machine parameters for {dtype}", _RULE, *rows, _RULE, ""])

"""What the package's Python functions share: checks of axes, optional arguments, `out=` and warnings."""

import sys
from operator import index

import numpy as np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as Any
else:
    # Importing `typing` takes longer than importing this whole package.
    Any = object

ALL = slice(None)
PYTHON_NUMBERS = (int, float, complex)


class _Unset:
    def __repr__(self) -> str:
        return "<no value>"


# The default of an argument for which `None` means something.
UNSET: Any = _Unset()


def given(**arguments: Any) -> dict[str, Any]:
    """The arguments that are not `UNSET`."""
    return {name: value for name, value in arguments.items() if value is not UNSET}


def normalize_axis_index(axis: Any, ndim: int, msg_prefix: str | None = None) -> int:
    """An axis, counted from the front."""
    position = index(axis)
    if 0 <= position < ndim:
        return position
    if -ndim <= position < 0:
        return position + ndim
    raise np.exceptions.AxisError(position, ndim, msg_prefix)


def normalize_axis_tuple(
    axis: Any, ndim: int, argname: str | None = None, allow_duplicate: bool = False
) -> tuple[int, ...]:
    """One axis or several, counted from the front."""
    axes = tuple([normalize_axis_index(each, ndim, argname) for each in as_tuple(axis)])
    if not allow_duplicate and len(set(axes)) < len(axes):
        raise ValueError(f"repeated axis in `{argname}` argument" if argname else "repeated axis")
    return axes


def as_tuple(value: Any) -> tuple[Any, ...]:
    """The items of a sequence, or a lone value as a tuple of one."""
    if type(value) is int:
        return (value,)
    try:
        return tuple(value)
    except TypeError:
        return (value,)


def as_shape(shape: Any) -> tuple[int, ...]:
    lengths = tuple([index(length) for length in as_tuple(shape)])
    if lengths and min(lengths) < 0:
        raise ValueError("negative dimensions are not allowed")
    return lengths


def shape_along(axis: int, ndim: int, length: int = -1) -> tuple[int, ...]:
    """The shape that lays a vector along one of `ndim` axes."""
    return (1,) * axis + (length,) + (1,) * (ndim - axis - 1)


def shape_with(shape: tuple[int, ...], axis: int, length: int) -> tuple[int, ...]:
    return (*shape[:axis], length, *shape[axis + 1 :])


def order_of(a: Any) -> str:
    """The layout of a resized copy of `a`."""
    flags = a.flags
    return "F" if flags.f_contiguous and not flags.c_contiguous else "C"


def weak_or_array(value: Any) -> Any:
    """An array, unless `value` is a Python number, which must not take part in promotion."""
    return value if type(value) in PYTHON_NUMBERS else np.asanyarray(value)


def deliver(result: Any, out: Any) -> Any:
    """`result`, or `out` filled with it."""
    if out is None:
        return result
    if not isinstance(out, np.ndarray):
        raise TypeError("output must be an array")
    if out.shape != result.shape:
        raise ValueError(f"`out` has shape {out.shape}, but the result has shape {result.shape}")
    out[...] = result
    return out


def check_device(device: Any) -> None:
    if device is not None and device != "cpu":
        raise ValueError(f'Device not understood. Only "cpu" is allowed, but received: {device}')


def warn(message: str, category: type[Warning] = RuntimeWarning) -> None:
    """Warns at the line that called into the package."""
    import warnings

    level = 2
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("numpy."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)

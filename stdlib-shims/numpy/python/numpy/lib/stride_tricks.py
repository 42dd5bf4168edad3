"""Views with strides of the caller's choosing."""

import numpy as np
from numpy._arguments import Any, as_shape, as_tuple, normalize_axis_tuple

__all__ = ["as_strided", "sliding_window_view"]


def as_strided(
    x: Any,
    shape: Any = None,
    strides: Any = None,
    subok: bool = False,
    writeable: bool = True,
    *,
    check_bounds: bool | None = None,
) -> Any:
    """A view of the memory of `x` with any shape and strides. One that would leave that memory is always refused."""
    x = np.asanyarray(x) if subok else np.asarray(x)
    if strides is None and not x.flags.c_contiguous:
        strides = x.strides
    owner = x
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    memory = owner.ravel("K")
    if x.size and not np.may_share_memory(memory, x):
        raise NotImplementedError("as_strided in pyp's NumPy needs a view of contiguous memory")
    offset = _address(x) - _address(memory) if x.size else 0
    view = np.ndarray(x.shape if shape is None else as_shape(shape), x.dtype, memory, offset, strides)
    if not (writeable and x.flags.writeable):
        view.flags.writeable = False
    return view


def _address(a: Any) -> Any:
    return a.__array_interface__["data"][0]


def sliding_window_view(
    x: Any, window_shape: Any, axis: Any = None, *, subok: bool = False, writeable: bool = False
) -> Any:
    """A view of every window of some shape. The axes within a window come last."""
    x = np.asanyarray(x)
    window = as_tuple(window_shape)
    if min(window, default=0) < 0:
        raise ValueError("`window_shape` cannot contain negative values")
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, allow_duplicate=True)
    if len(window) != len(axes):
        raise ValueError(f"window_shape has {len(window)} elements, but there are {len(axes)} axes to slide along")
    positions = list(x.shape)
    for each, length in zip(axes, window, strict=True):
        if length > positions[each]:
            raise ValueError("window shape cannot be larger than input array shape")
        positions[each] -= length - 1
    return as_strided(x, (*positions, *window), (*x.strides, *[x.strides[each] for each in axes]), subok, writeable)


def __getattr__(name: str) -> object:
    from numpy._missing import find

    return find(__name__, name)

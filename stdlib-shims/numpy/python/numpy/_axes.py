"""Adding, moving, reversing and broadcasting axes."""

import numpy as np
from numpy._arguments import ALL, Any, as_shape, normalize_axis_index, normalize_axis_tuple

_REVERSED = slice(None, None, -1)

permute_dims = np.transpose


def atleast_1d(*arys: Any) -> Any:
    """Each argument as an array of one dimension or more."""
    if len(arys) != 1:
        return tuple(map(atleast_1d, arys))
    a = np.asanyarray(arys[0])
    return a if a.ndim else a.reshape(1)


def atleast_2d(*arys: Any) -> Any:
    """Each argument as an array of two dimensions or more. A vector becomes a row."""
    if len(arys) != 1:
        return tuple(map(atleast_2d, arys))
    a = np.asanyarray(arys[0])
    return a if a.ndim > 1 else a[None] if a.ndim else a.reshape(1, 1)


def atleast_3d(*arys: Any) -> Any:
    """Each argument as an array of three dimensions or more. A matrix gains a last axis."""
    if len(arys) != 1:
        return tuple(map(atleast_3d, arys))
    a = atleast_2d(arys[0])
    return a if a.ndim > 2 else a[:, :, None]


def expand_dims(a: Any, axis: Any) -> Any:
    """A view with new axes of length one at the given places."""
    a = np.asanyarray(a)
    axes = axis if isinstance(axis, (tuple, list)) else (axis,)
    shape = list(a.shape)
    for position in sorted(normalize_axis_tuple(axes, a.ndim + len(axes))):
        shape.insert(position, 1)
    return a.reshape(shape)


def moveaxis(a: Any, source: Any, destination: Any) -> Any:
    """A view with some axes in new places, and the others in their old order."""
    a = np.asanyarray(a)
    sources = normalize_axis_tuple(source, a.ndim, "source")
    places = normalize_axis_tuple(destination, a.ndim, "destination")
    if len(sources) != len(places):
        raise ValueError("`source` and `destination` arguments must have the same number of elements")
    others = iter([axis for axis in range(a.ndim) if axis not in sources])
    return a.transpose([sources[places.index(at)] if at in places else next(others) for at in range(a.ndim)])


def rollaxis(a: Any, axis: Any, start: Any = 0) -> Any:
    """A view with `axis` moved to just before the axis `start`."""
    n = a.ndim
    axis = normalize_axis_index(axis, n)
    if start < 0:
        start += n
    if not 0 <= start <= n:
        raise np.exceptions.AxisError(f"'start' arg requires {-n} <= start < {n + 1}, but {start} was passed in")
    return moveaxis(a, axis, start - 1 if start > axis else start)


def flip(m: Any, axis: Any = None) -> Any:
    """A view that is reversed along some axes, or all."""
    m = np.asanyarray(m)
    if axis is None:
        return m[(_REVERSED,) * m.ndim]
    axes = normalize_axis_tuple(axis, m.ndim)
    return m[tuple([_REVERSED if each in axes else ALL for each in range(m.ndim)])]


def fliplr(m: Any) -> Any:
    """A view with the columns reversed."""
    m = np.asanyarray(m)
    if m.ndim < 2:
        raise ValueError("Input must be >= 2-d.")
    return m[:, ::-1]


def flipud(m: Any) -> Any:
    """A view with the rows reversed."""
    m = np.asanyarray(m)
    if m.ndim < 1:
        raise ValueError("Input must be >= 1-d.")
    return m[::-1]


def rot90(m: Any, k: Any = 1, axes: Any = (0, 1)) -> Any:
    """A view turned by `k` right angles, from the first of `axes` towards the second."""
    m = np.asanyarray(m)
    axes = tuple(axes)
    if len(axes) != 2:
        raise ValueError("len(axes) must be 2.")
    first, second = axes
    if abs(first - second) in (0, m.ndim):
        raise ValueError("Axes must be different.")
    if min(axes) < -m.ndim or max(axes) >= m.ndim:
        raise ValueError(f"Axes={axes} out of range for array of ndim={m.ndim}.")
    turns = k % 4
    if turns % 2 == 0:
        return flip(m, axes if turns else ())
    return flip(m, second if turns == 1 else first).swapaxes(first, second)


def broadcast_shapes(*args: Any) -> tuple[int, ...]:
    """The shape that arrays of these shapes broadcast to."""
    shapes = [as_shape(shape) for shape in args]
    lengths = [1] * max(map(len, shapes), default=0)
    for i, shape in enumerate(shapes):
        for axis, length in enumerate(shape, -len(shape)):
            if lengths[axis] == 1:
                lengths[axis] = length
            elif length != 1 and length != lengths[axis]:
                j = next(j for j, other in enumerate(shapes) if len(other) >= -axis and other[axis] != 1)
                raise ValueError(
                    "shape mismatch: objects cannot be broadcast to a single shape.  "
                    f"Mismatch is between arg {j} with shape {shapes[j]} and arg {i} with shape {shape}."
                )
    return tuple(lengths)


def broadcast_arrays(*args: Any, subok: bool = False) -> tuple[Any, ...]:
    """Views of the arguments, all of one shape. Those that had to be stretched are read-only."""
    arrays = tuple(map(np.asanyarray if subok else np.asarray, args))
    shapes = [a.shape for a in arrays]
    if len(set(shapes)) < 2:
        return arrays
    shape = broadcast_shapes(*shapes)
    return tuple([a if a.shape == shape else np.broadcast_to(a, shape) for a in arrays])

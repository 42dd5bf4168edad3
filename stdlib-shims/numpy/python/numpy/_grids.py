"""Grids of coordinates, and the objects that build arrays from subscripts."""

from math import ceil

import numpy as np
from numpy._arguments import Any, shape_along


def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> tuple[Any, ...]:
    """For each vector, its coordinate at every point of the grid that the vectors span."""
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    axes = list(range(len(xi)))
    if indexing == "xy" and len(xi) > 1:
        axes[:2] = 1, 0
    grids = [np.asanyarray(x).reshape(shape_along(axis, len(xi))) for x, axis in zip(xi, axes, strict=True)]
    if not sparse:
        shape = tuple([grids[axis].size for axis in axes])
        grids = [np.broadcast_to(grid, shape) for grid in grids] if copy else np.broadcast_arrays(*grids)
    return tuple([grid.copy() for grid in grids] if copy else grids)


def indices(dimensions: Any, dtype: Any = int, sparse: bool = False) -> Any:
    """For each axis of a shape, the index along it of every element."""
    shape = tuple(dimensions)
    lines = [np.arange(n, dtype=dtype).reshape(shape_along(axis, len(shape), n)) for axis, n in enumerate(shape)]
    if sparse:
        return tuple(lines)
    grids = np.empty((len(shape), *shape), dtype)
    for axis, line in enumerate(lines):
        grids[axis] = line
    return grids


def fromfunction(function: Any, shape: Any, *, dtype: Any = float, **kwargs: Any) -> Any:
    """Calls `function` once, with an array of indices for each axis."""
    return function(*indices(shape, dtype), **kwargs)


def ix_(*args: Any) -> tuple[Any, ...]:
    """Subscripts that select the cross product of some sequences of indices."""
    subscripts = []
    for axis, sequence in enumerate(args):
        line = np.asarray(sequence)
        if line.ndim != 1:
            raise ValueError("Cross index must be 1 dimensional")
        if line.dtype.kind == "b" or (line.size == 0 and line is not sequence):
            line = line.nonzero()[0]
        subscripts.append(line.reshape(shape_along(axis, len(args))))
    return tuple(subscripts)


def _bounds(key: slice) -> tuple[Any, Any, Any, bool]:
    """Start, stop, step, and whether the step was imaginary, which makes it a number of points."""
    start = 0 if key.start is None else key.start
    if isinstance(key.step, (complex, np.complexfloating)):
        return start, key.stop, abs(key.step), True
    return start, key.stop, 1 if key.step is None else key.step, False


class _Grid:
    """`grid[0:1:0.1, 0:1:5j]` gives the coordinates of a grid. An imaginary step is a number of points."""

    def __init__(self, sparse: bool) -> None:
        self.sparse = sparse

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            start, stop, step, is_count = _bounds(key)
            if not is_count:
                return np.arange(start, stop, step)
            return self._line(start, stop, step, True, np.result_type(start, stop, step))

        bounds = [_bounds(each) for each in key]
        dtype = np.result_type(0, *[number for each in bounds for number in each[:3]])
        lines = [self._line(*each, dtype) for each in bounds]
        if self.sparse:
            return meshgrid(*lines, sparse=True, indexing="ij")
        grids = np.empty((len(lines), *map(len, lines)), dtype)
        for axis, line in enumerate(lines):
            grids[axis] = line.reshape(shape_along(axis, len(lines)))
        return grids

    @staticmethod
    def _line(start: Any, stop: Any, step: Any, is_count: bool, dtype: Any) -> Any:
        count = int(step) if is_count else ceil((stop - start) / step)
        if is_count:
            step = 1 if count == 1 else (stop - start) / float(count - 1)
        return np.arange(count, dtype=dtype) * step + start


class _Joiner:
    """`joiner[a, 0, 1:4]` concatenates arrays, numbers and ranges.

    A first item such as "0,2,-1" gives the axis, the least number of dimensions, and where a smaller item's axes go.
    """

    def __init__(self, axis: int, ndmin: int, place: int) -> None:
        self._settings = [axis, ndmin, place]

    def __getitem__(self, key: Any) -> Any:
        items = key if isinstance(key, tuple) else (key,)
        settings = self._settings
        if items and isinstance(items[0], str):
            chosen = self._parse(items[0])
            settings = chosen + settings[len(chosen) :]
            items = items[1:]
        axis, ndmin, place = settings

        pieces, types = [], []
        for item in items:
            if isinstance(item, str):
                raise ValueError("special directives must be the first entry.")
            if isinstance(item, slice):
                start, stop, step, is_count = _bounds(item)
                item = np.linspace(start, stop, int(step)) if is_count else np.arange(start, stop, step)
            if isinstance(item, (int, float, complex)):
                types.append(item)
            else:
                item = self._widen(np.asanyarray(item), ndmin, place)
                types.append(item.dtype)
            pieces.append(item)
        dtype = np.result_type(*types) if types else None
        return np.concatenate([np.array(piece, dtype, copy=None, ndmin=ndmin) for piece in pieces], axis)

    @staticmethod
    def _parse(directive: str) -> list[int]:
        if directive in ("r", "c"):
            raise NotImplementedError(f"the directive {directive!r} makes an np.matrix, which pyp's NumPy lacks")
        try:
            return [int(part) for part in directive.split(",")[:3]]
        except ValueError:
            raise ValueError(f"unknown special directive {directive!r}") from None

    @staticmethod
    def _widen(a: Any, ndmin: int, place: int) -> Any:
        spare = ndmin - a.ndim
        if spare <= 0:
            return a
        before = place + spare + 1 if place < 0 else place
        return a.reshape((1,) * before + a.shape + (1,) * (spare - before))


class _Subscript:
    """`s_[1:, ::2]` is the subscript itself."""

    def __init__(self, always_tuple: bool) -> None:
        self._always_tuple = always_tuple

    def __getitem__(self, key: Any) -> Any:
        return (key,) if self._always_tuple and not isinstance(key, tuple) else key


mgrid = _Grid(sparse=False)
ogrid = _Grid(sparse=True)
r_ = _Joiner(axis=0, ndmin=1, place=-1)
c_ = _Joiner(axis=-1, ndmin=2, place=0)
s_ = _Subscript(always_tuple=False)
index_exp = _Subscript(always_tuple=True)

"""Stacking, tiling and splitting arrays."""

import numpy as np
from numpy._arguments import ALL, Any, as_shape, normalize_axis_index

concat = np.concatenate


def _arrays(sequence: Any) -> list[Any]:
    if not hasattr(sequence, "__getitem__"):
        raise TypeError('arrays to stack must be passed as a "sequence" type such as list or tuple.')
    return list(map(np.asanyarray, sequence))


def stack(arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None, casting: str = "same_kind") -> Any:
    """Joins arrays of one shape along a new axis."""
    arrays = _arrays(arrays)
    if not arrays:
        raise ValueError("need at least one array to stack")
    shape = arrays[0].shape
    for a in arrays:
        if a.shape != shape:
            raise ValueError("all input arrays must have the same shape")
    axis = normalize_axis_index(axis, len(shape) + 1)
    widen = (ALL,) * axis + (None,)
    return np.concatenate([a[widen] for a in arrays], axis, out, dtype=dtype, casting=casting)


def hstack(tup: Any, *, dtype: Any = None, casting: str = "same_kind") -> Any:
    """Joins vectors end to end, and larger arrays along their second axis."""
    arrays = [a if a.ndim else a[None] for a in _arrays(tup)]
    return np.concatenate(arrays, 1 if arrays and arrays[0].ndim > 1 else 0, dtype=dtype, casting=casting)


def vstack(tup: Any, *, dtype: Any = None, casting: str = "same_kind") -> Any:
    """Joins along the first axis. Vectors are rows."""
    arrays = [a if a.ndim > 1 else a.reshape(1, a.size) for a in _arrays(tup)]
    return np.concatenate(arrays, 0, dtype=dtype, casting=casting)


def dstack(tup: Any) -> Any:
    """Joins along the third axis."""
    return np.concatenate(list(map(np.atleast_3d, _arrays(tup))), 2)


def column_stack(tup: Any) -> Any:
    """Joins along the second axis. Vectors are columns."""
    return np.concatenate([a if a.ndim > 1 else a.reshape(a.size, 1) for a in _arrays(tup)], 1)


def block(arrays: Any) -> Any:
    """Assembles nested lists of blocks. The innermost lists run along the last axis."""
    leaves: list[tuple[str, int, int]] = []
    _survey(arrays, "arrays", 0, leaves)
    depth = leaves[0][1]
    for path, other, _ in leaves:
        if other != depth:
            raise ValueError(
                f"List depths are mismatched. First element was at depth {depth}, "
                f"but there is an element at depth {other} ({path})"
            )
    if depth == 0:
        return np.array(arrays, order="C")
    return _assemble(arrays, depth, max(depth, *[ndim for _, _, ndim in leaves]))


def _survey(node: Any, path: str, depth: int, leaves: list[tuple[str, int, int]]) -> None:
    """Notes each block's path, depth and number of dimensions."""
    if isinstance(node, tuple):
        raise TypeError(f"{path} is a tuple. Only lists can be used to arrange blocks.")
    if not isinstance(node, list):
        leaves.append((path, depth, np.ndim(node)))
        return
    if not node:
        raise ValueError(f"List at {path} cannot be empty")
    for i, child in enumerate(node):
        _survey(child, f"{path}[{i}]", depth + 1, leaves)


def _assemble(node: Any, depth: int, ndim: int) -> Any:
    if depth == 0:
        return np.array(node, copy=None, ndmin=ndim)
    return np.concatenate([_assemble(child, depth - 1, ndim) for child in node], -depth)


def tile(A: Any, reps: Any) -> Any:
    """Repeats a whole array along each axis."""
    counts = as_shape(reps)
    a = np.array(A, copy=None, ndmin=len(counts))
    if isinstance(A, np.ndarray) and counts.count(1) == len(counts):
        return a.copy("K")
    pairs = list(zip((1,) * (a.ndim - len(counts)) + counts, a.shape, strict=True))
    tiled = np.empty([count * length for count, length in pairs], a.dtype)
    if tiled.size:
        # Each axis splits in two: which copy, and where in the copy.
        tiled.reshape([n for pair in pairs for n in pair])[...] = a[(None, ALL) * a.ndim]
    return tiled


def unstack(x: Any, /, *, axis: Any = 0) -> tuple[Any, ...]:
    """The slices of `x` along an axis."""
    if x.ndim == 0:
        raise ValueError("Input array must be at least 1-d.")
    return tuple(np.moveaxis(x, axis, 0))


def array_split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> list[Any]:
    """Views of the parts between some indices, or of a number of nearly equal parts."""
    ary = np.asanyarray(ary)
    length = ary.shape[axis]
    if np.ndim(indices_or_sections):
        cuts = [0, *indices_or_sections, length]
    else:
        sections = int(indices_or_sections)
        if sections <= 0:
            raise ValueError("number sections must be larger than 0.")
        size, longer = divmod(length, sections)
        counts = np.arange(sections + 1)
        cuts = (counts * size + np.minimum(counts, longer)).tolist()
    before = (ALL,) * (axis % ary.ndim)
    return [ary[(*before, slice(cuts[i], cuts[i + 1]))] for i in range(len(cuts) - 1)]


def split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> list[Any]:
    """Views of the parts between some indices, or of a number of equal parts."""
    if not np.ndim(indices_or_sections) and np.shape(ary)[axis] % indices_or_sections:
        raise ValueError("array split does not result in an equal division")
    return array_split(ary, indices_or_sections, axis)


def hsplit(ary: Any, indices_or_sections: Any) -> list[Any]:
    """`split` along the second axis, or the only one."""
    return _split_along("hsplit", ary, indices_or_sections, 1 if np.ndim(ary) > 1 else 0, 1)


def vsplit(ary: Any, indices_or_sections: Any) -> list[Any]:
    """`split` along the first axis."""
    return _split_along("vsplit", ary, indices_or_sections, 0, 2)


def dsplit(ary: Any, indices_or_sections: Any) -> list[Any]:
    """`split` along the third axis."""
    return _split_along("dsplit", ary, indices_or_sections, 2, 3)


def _split_along(name: str, a: Any, parts: Any, axis: int, ndmin: int) -> list[Any]:
    if np.ndim(a) < ndmin:
        raise ValueError(f"{name} only works on arrays of {ndmin} or more dimensions")
    return split(a, parts, axis)

"""Iterators over the indices and elements of arrays."""

from itertools import product
from math import prod

import numpy as np
from numpy._arguments import Any, as_shape


def ndindex(*shape: Any) -> Any:
    """Every index of an array of this shape, in C order."""
    if len(shape) == 1 and isinstance(shape[0], tuple):
        shape = shape[0]
    shape = as_shape(shape)
    # `product` makes a list of each range before it starts.
    return product(*map(range, shape)) if sum(shape) < 1 << 16 else _count_through(shape)


def _count_through(shape: tuple[int, ...]) -> Any:
    if 0 not in shape:
        for leading in ndindex(shape[:-1]):
            for last in range(shape[-1]):
                yield (*leading, last)


def ndenumerate(arr: Any) -> Any:
    """Pairs of an index and the element there, in C order."""
    a = np.asarray(arr)
    return zip(ndindex(a.shape), a.flat, strict=False)


class broadcast:
    """The shape that the arguments broadcast to, and an iterator over tuples of their elements."""

    def __init__(self, *arrays: Any) -> None:
        self._arrays = np.broadcast_arrays(*arrays)
        self.shape = self._arrays[0].shape if arrays else ()
        self.nd = self.ndim = len(self.shape)
        self.size = prod(self.shape)
        self.numiter = len(arrays)
        self.reset()

    def reset(self) -> None:
        self.index = 0
        self.iters = tuple([a.flat for a in self._arrays])

    def __iter__(self) -> broadcast:
        return self

    def __next__(self) -> tuple[Any, ...]:
        if self.index >= self.size:
            raise StopIteration
        self.index += 1
        return tuple([next(each) for each in self.iters])


_FLAGS = {"multi_index", "c_index", "f_index", "external_loop", "zerosize_ok", "refs_ok"}
_OPERAND_FLAGS = {"readonly", "readwrite", "writeonly", "allocate", "no_broadcast"}


class nditer:
    """Walks arrays together, giving 0-d views of their elements. It does not buffer, cast or reduce."""

    def __init__(self, op: Any, flags: Any = None, op_flags: Any = None, *, order: str = "K") -> None:
        self._flags = _known(flags or (), _FLAGS)
        operands = list(op) if isinstance(op, (list, tuple)) else [op]
        inputs = [np.asarray(a) for a in operands if a is not None]
        if not inputs:
            raise ValueError("Must provide at least one operand")
        if op_flags is None:
            op_flags = [["readonly"] if a is not None else ["writeonly"] for a in operands]
        elif isinstance(op_flags[0], str):
            op_flags = [op_flags] * len(operands)
        if len(op_flags) != len(operands):
            raise ValueError(
                f"op_flags must be a tuple or array of per-op flag-tuples, one for each of {len(operands)}"
            )

        self._shape = shape = np.broadcast_shapes(*[a.shape for a in inputs])
        self.itersize = prod(shape)
        self.nop = len(operands)
        self.operands = tuple(
            [np.empty(shape, np.result_type(*inputs)) if a is None else np.asarray(a) for a in operands]
        )
        self.dtypes = tuple([a.dtype for a in self.operands])

        self._axes, self._backwards = walking_order([np.broadcast_to(a, shape) for a in inputs], order)
        if any(a is None for a in operands):
            self._backwards = []
        views = [
            _operand(a, shape, _known(each, _OPERAND_FLAGS)) for a, each in zip(self.operands, op_flags, strict=True)
        ]
        if self.itersize == 0 and "zerosize_ok" not in self._flags:
            raise ValueError("Iteration of zero-sized operands is not enabled")
        self._views = [(np.flip(a, self._backwards) if self._backwards else a).transpose(self._axes) for a in views]
        if "external_loop" in self._flags:
            if self._flags & {"multi_index", "c_index", "f_index"}:
                raise ValueError(
                    "Iterator flag EXTERNAL_LOOP cannot be used if an index or multi-index is being tracked"
                )
            self._views = _merge_last_axes(self._views)
        self.reset()

    def reset(self) -> None:
        shape = self._views[0].shape
        self._positions = ndindex(shape[:-1] if "external_loop" in self._flags else shape)
        self._at: Any = next(self._positions, None) if self.itersize else None
        self._started = False
        self.iterindex = 0

    @property
    def finished(self) -> bool:
        return self._at is None

    def iternext(self) -> bool:
        if self._at is not None:
            self._at = next(self._positions, None)
            self.iterindex += self._views[0].shape[-1] if "external_loop" in self._flags else 1
        return self._at is not None

    def __iter__(self) -> nditer:
        return self

    def __next__(self) -> Any:
        if self._started:
            self.iternext()
        self._started = True
        if self._at is None:
            raise StopIteration
        return self.value

    def __len__(self) -> int:
        return self.nop

    def __getitem__(self, operand: Any) -> Any:
        if isinstance(operand, slice):
            return tuple([self[i] for i in range(self.nop)[operand]])
        return self._views[operand][(*self._position(), ...)]

    def __setitem__(self, operand: int, value: Any) -> None:
        self[operand][...] = value

    @property
    def value(self) -> Any:
        return self[0] if self.nop == 1 else self[:]

    @property
    def multi_index(self) -> tuple[int, ...]:
        if "multi_index" not in self._flags:
            raise ValueError("Iterator is not tracking a multi-index")
        return self._coordinates()

    @property
    def index(self) -> int:
        if not self._flags & {"c_index", "f_index"}:
            raise ValueError("Iterator does not have an index")
        order = "C" if "c_index" in self._flags else "F"
        return int(np.ravel_multi_index(self._coordinates(), self._shape, order=order))

    def _position(self) -> Any:
        if self._at is None:
            raise ValueError("Iterator is past the end")
        return self._at

    def _coordinates(self) -> tuple[int, ...]:
        coordinates = [0] * len(self._axes)
        for axis, i in zip(self._axes, self._position(), strict=True):
            coordinates[axis] = self._shape[axis] - 1 - i if axis in self._backwards else i
        return tuple(coordinates)

    def close(self) -> None:
        self._at = None

    def __enter__(self) -> nditer:
        return self

    def __exit__(self, *exception: Any) -> None:
        self.close()


def _known(flags: Any, supported: set[str]) -> set[str]:
    for flag in flags:
        if flag not in supported:
            raise NotImplementedError(f"nditer in pyp's NumPy does not support the flag {flag!r}")
    return set(flags)


def _operand(a: Any, shape: tuple[int, ...], flags: set[str]) -> Any:
    writes = flags & {"readwrite", "writeonly"}
    if a.shape != shape and (writes or "no_broadcast" in flags):
        raise ValueError(f"non-broadcastable operand with shape {a.shape} doesn't match the broadcast shape {shape}")
    if writes and not a.flags.writeable:
        raise ValueError("operand array with iterator write flag set is read-only")
    return a if writes else np.broadcast_to(a, shape)


def walking_order(arrays: list[Any], order: str) -> tuple[list[int], list[int]]:
    """The axes from outermost to innermost, and those to walk backwards."""
    axes = list(range(arrays[0].ndim))
    if order == "F" or (order == "A" and all(a.flags.f_contiguous for a in arrays)):
        return axes[::-1], []
    if order in ("C", "A"):
        return axes, []
    if order != "K":
        raise ValueError(f"order must be one of 'C', 'F', 'A', or 'K' (got {order!r})")
    strides = [[a.strides[axis] if a.shape[axis] > 1 else 0 for a in arrays] for axis in axes]
    backwards = [axis for axis in axes if min(strides[axis]) < 0 and max(strides[axis]) <= 0]
    # An axis moves inwards past another only if every array that steps along both agrees.
    inner_first: list[int] = []
    for axis in axes[::-1]:
        place = len(inner_first)
        for i in range(place - 1, -1, -1):
            pairs = zip(strides[axis], strides[inner_first[i]], strict=True)
            votes = [abs(mine) < abs(other) for mine, other in pairs if mine and other]
            if not all(votes):
                break
            if votes:
                place = i
        inner_first.insert(place, axis)
    return inner_first[::-1], backwards


def _merge_last_axes(views: list[Any]) -> list[Any]:
    """Makes the last axis as long as the strides of all the views allow."""
    views = [np.atleast_1d(a.squeeze()) for a in views]
    while views[0].ndim > 1 and all(a.strides[-2] == a.strides[-1] * a.shape[-1] for a in views):
        views = [a.reshape((*a.shape[:-2], a.shape[-2] * a.shape[-1])) for a in views]
    return views

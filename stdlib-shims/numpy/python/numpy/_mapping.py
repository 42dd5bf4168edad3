"""Calling a Python function on each element, line or sub-array."""

from math import prod

import numpy as np
from numpy._arguments import UNSET, Any, as_tuple, normalize_axis_index


class vectorize:
    """Wraps a function of numbers so that it takes arrays, and broadcasts them."""

    def __init__(
        self,
        pyfunc: Any = UNSET,
        otypes: Any = None,
        doc: str | None = None,
        excluded: Any = None,
        cache: bool = False,
        signature: str | None = None,
    ) -> None:
        if pyfunc is not UNSET and not callable(pyfunc):
            raise TypeError("When used as a decorator, only accepts keyword arguments.")
        self.otypes = None if otypes is None else [np.dtype(each) for each in otypes]
        self.excluded = set(excluded or ())
        self.cache = cache
        self.signature = signature
        self._cores = None if signature is None else _parse_signature(signature)
        self._doc = doc
        self.pyfunc = pyfunc
        if pyfunc is not UNSET:
            self._wrap(pyfunc)

    def _wrap(self, pyfunc: Any) -> None:
        self.pyfunc = self.__wrapped__ = pyfunc
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            if hasattr(pyfunc, name):
                setattr(self, name, getattr(pyfunc, name))
        if self._doc is not None:
            self.__doc__ = self._doc

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.pyfunc is UNSET:
            self._wrap(*args, **kwargs)
            return self
        function = self.pyfunc
        if kwargs or self.excluded:
            function, args = self._bind(args, kwargs)
        if not args:
            return function()
        return (
            self._map_elements(function, args) if self._cores is None else self._map_cores(function, args, *self._cores)
        )

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, tuple[Any, ...]]:
        """A function of only the arguments that are mapped over, and those arguments."""
        bound: dict[Any, Any] = {**dict(enumerate(args)), **kwargs}
        mapped = [key for key in bound if key not in self.excluded]

        def call(*values: Any) -> Any:
            bound.update(zip(mapped, values, strict=True))
            return self.pyfunc(*[bound[i] for i in range(len(args))], **{name: bound[name] for name in kwargs})

        return call, tuple([bound[key] for key in mapped])

    def _map_elements(self, function: Any, args: tuple[Any, ...]) -> Any:
        shapes, columns = zip(*map(_elements, args), strict=True)
        shape, axes = max(shapes), None
        if len(shape) > 1 or min(shapes) != shape:
            shape = np.broadcast_shapes(*shapes)
            axes = _calling_order(args, shape)
            columns = tuple([_stretch(items, own, shape, axes) for own, items in zip(shapes, columns, strict=True)])
        results = []
        dtypes = self.otypes
        if dtypes is None:
            if not columns[0]:
                raise ValueError("cannot call `vectorize` on size 0 inputs unless `otypes` is set")
            # A trial call gives the dtypes. Unless it is cached, the function sees the first elements twice.
            trial = function(*map(_first, args, columns, strict=True))
            dtypes = (
                [np.asarray(each).dtype for each in trial] if isinstance(trial, tuple) else [np.asarray(trial).dtype]
            )
            if self.cache:
                results.append(trial)
                columns = tuple([column[1:] for column in columns])
        if len(columns) == 1:
            results += [function(x) for x in columns[0]]
        else:
            results += [function(*row) for row in zip(*columns, strict=True)]
        if len(dtypes) == 1:
            return _gather(results, dtypes[0], shape, axes)
        return tuple([_gather([each[i] for each in results], dtype, shape, axes) for i, dtype in enumerate(dtypes)])

    def _map_cores(self, function: Any, args: tuple[Any, ...], ins: list[list[str]], outs: list[list[str]]) -> Any:
        if len(args) != len(ins):
            raise TypeError(f"wrong number of positional arguments: expected {len(ins)}, got {len(args)}")
        lengths: dict[str, int] = {}
        arrays = list(map(np.asanyarray, args))
        shape = np.broadcast_shapes(*[_match_core(a, core, lengths) for a, core in zip(arrays, ins, strict=True)])
        arrays = [np.broadcast_to(a, (*shape, *map(lengths.get, core))) for a, core in zip(arrays, ins, strict=True)]

        def allocate(dtypes: Any) -> list[Any]:
            return [np.empty((*shape, *map(lengths.get, core)), t) for core, t in zip(outs, dtypes, strict=True)]

        outputs: list[Any] = []
        for at in np.ndindex(shape):
            returned = function(*[a[at] for a in arrays])
            results = list(map(np.asarray, returned if isinstance(returned, tuple) else (returned,)))
            if len(results) != len(outs):
                raise ValueError(f"wrong number of outputs from pyfunc: expected {len(outs)}, got {len(results)}")
            if not outputs:
                for result, core in zip(results, outs, strict=True):
                    _match_core(result, core, lengths)
                outputs = allocate(self.otypes or [result.dtype for result in results])
            for output, result in zip(outputs, results, strict=True):
                output[at] = result
        if not outputs:
            if self.otypes is None:
                raise ValueError("cannot call `vectorize` on size 0 inputs unless `otypes` is set")
            if any(name not in lengths for core in outs for name in core):
                raise ValueError(
                    "cannot call `vectorize` with a signature including new output dimensions on size 0 inputs"
                )
            outputs = allocate(self.otypes)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _elements(value: Any) -> tuple[tuple[int, ...], list[Any]]:
    """The shape of an argument, and its elements as Python objects. They need not be numbers."""
    if isinstance(value, np.ndarray):
        return value.shape, value.ravel().tolist()
    if not isinstance(value, (list, tuple, range)):
        return (), [value]
    parts = list(map(_elements, value))
    shapes = {shape for shape, _ in parts}
    if len(shapes) > 1:
        raise ValueError("the argument of a vectorized function has an inhomogeneous shape")
    return (len(parts), *(shapes.pop() if shapes else ())), [item for _, items in parts for item in items]


def _calling_order(args: tuple[Any, ...], shape: tuple[int, ...]) -> list[int] | None:
    """The axes from outermost to innermost, if the arrays' layout may call for another order than C."""
    arrays = [arg for arg in args if isinstance(arg, np.ndarray) and arg.ndim > 1]
    if all(a.flags.c_contiguous for a in arrays):
        return None
    from numpy._iterating import walking_order

    return walking_order([np.broadcast_to(np.empty_like(a), shape) for a in arrays], "K")[0]


def _stretch(items: list[Any], own: tuple[int, ...], shape: tuple[int, ...], axes: list[int] | None) -> list[Any]:
    if own == shape and axes is None:
        return items
    if len(items) == 1:
        return items * prod(shape)
    sources = np.broadcast_to(np.arange(len(items)).reshape(own), shape)
    return [items[i] for i in (sources if axes is None else sources.transpose(axes)).ravel().tolist()]


def _first(arg: Any, elements: list[Any]) -> Any:
    """The first element of an argument as the trial call sees it: a NumPy scalar, if it is a number."""
    element = elements[0]
    if isinstance(element, (int, float, complex)) and not (isinstance(element, int) and element.bit_length() > 63):
        return np.asarray(arg).flat[0]
    return element


def _gather(results: list[Any], dtype: Any, shape: tuple[int, ...], axes: list[int] | None) -> Any:
    flat = np.array(results, dtype)
    if flat.ndim != 1:
        if isinstance(results[0], list):
            raise TypeError("a vectorized function without a signature must return numbers, not a 'list'")
        raise ValueError("setting an array element with a sequence.")
    if axes is None:
        return flat.reshape(shape)
    return flat.reshape([shape[axis] for axis in axes]).transpose(np.argsort(axes).tolist())


def _parse_signature(signature: str) -> tuple[list[list[str]], list[list[str]]]:
    """The names of the core axes of each input and each output, from text such as "(m,n),(n)->(m)"."""
    import re

    text = "".join(signature.split())
    core = r"\((?:\w+(?:,\w+)*)?\)"
    if not re.fullmatch(f"{core}(?:,{core})*->{core}(?:,{core})*", text):
        raise ValueError(f"not a valid gufunc signature: {text}")
    ins, outs = ([re.findall(r"\w+", each) for each in side.split("),")] for side in text.split("->"))
    return ins, outs


def _match_core(a: Any, core: list[str], lengths: dict[str, int]) -> Any:
    """Notes the lengths of the core axes of `a`, and gives the shape of the others."""
    outer = a.ndim - len(core)
    if outer < 0:
        raise ValueError(
            f"{a.ndim}-dimensional argument does not have enough dimensions for all core dimensions {tuple(core)}"
        )
    for name, length in zip(core, a.shape[outer:], strict=True):
        if lengths.setdefault(name, length) != length:
            raise ValueError(f"inconsistent size for core dimension {name!r}: {length} vs {lengths[name]}")
    return a.shape[:outer]


def apply_along_axis(func1d: Any, axis: Any, arr: Any, *args: Any, **kwargs: Any) -> Any:
    """Calls a function on each line along an axis. The axes of its result take that axis's place."""
    a = np.asanyarray(arr)
    axis = normalize_axis_index(axis, a.ndim)
    lines = np.moveaxis(a, axis, -1)
    outer = lines.shape[:-1]
    results = None
    for at in np.ndindex(outer):
        result = func1d(lines[at], *args, **kwargs)
        if results is None:
            first = np.asarray(result)
            results = np.empty(outer + first.shape, first.dtype)
        results[at] = result
    if results is None:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    return results.transpose([*range(axis), *range(len(outer), results.ndim), *range(axis, len(outer))])


def apply_over_axes(func: Any, a: Any, axes: Any) -> Any:
    """Applies a reduction `func(a, axis)` along each of some axes in turn, keeping them with length one."""
    a = np.asarray(a)
    ndim = a.ndim
    for axis in as_tuple(axes):
        axis = axis + ndim if axis < 0 else axis
        a = func(a, axis)
        if a.ndim == ndim - 1:
            a = np.expand_dims(a, axis)
        if a.ndim != ndim:
            raise ValueError("function is not returning an array of the correct shape")
    return a

"""`pad`, with all its modes.

The axes are padded in turn, each across the margins of those before it. Each mode fills in a view whose first axis is
the one being padded, and whose data lie in `[start:stop]`.
"""

import numpy as np
from numpy._arguments import ALL, Any, order_of

_STATISTICS = {"maximum": "max", "minimum": "min", "mean": "mean", "median": "median"}

# Each mode's keyword, and its default.
_OPTIONS: dict[str, dict[str, Any]] = {
    "constant": {"constant_values": 0},
    "linear_ramp": {"end_values": 0},
    "reflect": {"reflect_type": "even"},
    "symmetric": {"reflect_type": "even"},
    "edge": {},
    "wrap": {},
    "empty": {},
    **{mode: {"stat_length": None} for mode in _STATISTICS},
}


def pad(array: Any, pad_width: Any, mode: Any = "constant", **kwargs: Any) -> Any:
    """A copy with margins around it, filled as `mode` says."""
    a = np.asarray(array)
    widths = _widths(pad_width, a.ndim)
    shape, inside = [], []
    for length, (before, after) in zip(a.shape, widths, strict=True):
        shape.append(before + length + after)
        inside.append(slice(before, before + length))
    padded = np.zeros(shape, a.dtype, order_of(a))
    padded[tuple(inside)] = a

    if callable(mode):
        for axis in range(a.ndim):
            lines = np.moveaxis(padded, axis, -1)
            for at in np.ndindex(lines.shape[:-1]):
                mode(lines[at], widths[axis], axis, kwargs)
        return padded
    if mode not in _OPTIONS:
        raise ValueError(f"mode '{mode}' is not supported")
    if kwargs and (unknown := set(kwargs) - set(_OPTIONS[mode])):
        raise ValueError(f"unsupported keyword arguments for mode '{mode}': {unknown}")
    if mode == "empty" or (mode == "constant" and not kwargs):
        return padded
    if a.size == 0 and mode != "constant":
        for axis, length in enumerate(a.shape):
            if length == 0 and shape[axis]:
                raise ValueError(f"can't extend empty axis {axis} using modes other than 'constant' or 'empty'")
        return padded

    option = next(iter((kwargs or _OPTIONS[mode]).values()), None)
    if mode in _STATISTICS:
        pairs = [(None, None)] * a.ndim if option is None else _counts(np.round(option).astype(np.intp), a.ndim)
    elif mode in ("constant", "linear_ramp"):
        pairs = _pairs(np.asarray(option), a.ndim)
    for axis, data in enumerate(inside):
        view = padded[(ALL,) * (axis + 1) + tuple(inside[axis + 1 :])].swapaxes(0, axis)
        start, stop = data.start, data.stop
        if mode == "constant":
            view[:start], view[stop:] = pairs[axis]
        elif mode == "edge" or (stop - start == 1 and mode in ("reflect", "symmetric")):
            view[:start], view[stop:] = view[start], view[stop - 1]
        elif mode == "linear_ramp":
            _ramp(view[:start], pairs[axis][0], view[start])
            _ramp(view[stop:][::-1], pairs[axis][1], view[stop - 1])
        elif mode in _STATISTICS:
            view[:start] = _statistic(mode, view[start:stop], pairs[axis][0], at_end=False)
            view[stop:] = _statistic(mode, view[start:stop], pairs[axis][1], at_end=True)
        else:
            _repeat(view, start, stop, mode, option == "odd")
    return padded


def _widths(pad_width: Any, ndim: int) -> list[Any]:
    if type(pad_width) is int and pad_width >= 0:
        return [(pad_width, pad_width)] * ndim
    if isinstance(pad_width, dict):
        by_axis, pad_width = pad_width, [(0, 0)] * ndim
        for axis, width in by_axis.items():
            pad_width[axis] = (width, width) if np.ndim(width) == 0 else width
    widths = np.asarray(pad_width)
    if widths.dtype.kind != "i":
        raise TypeError("`pad_width` must be of integral type.")
    return _counts(widths, ndim)


def _counts(counts: Any, ndim: int) -> list[Any]:
    if counts.size and counts.min() < 0:
        raise ValueError("index can't contain negative values")
    return [(int(before), int(after)) for before, after in _pairs(counts, ndim)]


def _pairs(values: Any, ndim: int) -> Any:
    """A value for before and one for after, for each axis."""
    if values.shape in ((), (1,), (2,), (1, 1), (1, 2)):
        flat = values.ravel()
        return [(flat[0], flat[-1])] * ndim
    return np.broadcast_to(values, (ndim, 2)).tolist()


def _ramp(margin: Any, outermost: Any, edge: Any) -> None:
    margin[...] = np.linspace(outermost, edge, len(margin), endpoint=False, dtype=margin.dtype)


def _statistic(mode: str, data: Any, length: int | None, at_end: bool) -> Any:
    if length is not None and length < len(data):
        if length == 0 and mode in ("maximum", "minimum"):
            raise ValueError("stat_length of 0 yields no value for padding")
        data = data[len(data) - length :] if at_end else data[:length]
    value = getattr(np, _STATISTICS[mode])(data, axis=0, keepdims=True)
    return value.round() if data.dtype.kind in "iu" else value


def _repeat(view: Any, start: int, stop: int, mode: str, odd: bool) -> None:
    """Wraps or mirrors the data outwards, by as many whole periods at a time as are already there."""
    skip = 1 if mode == "reflect" else 0  # A reflection does not repeat the edge.
    period = stop - start - skip
    while start > 0 or stop < len(view):
        reach = (stop - start - skip) // period * period
        before, after = min(reach, start), min(reach, len(view) - stop)
        if mode == "wrap":
            head = view[start + reach - before : start + reach]
            tail = view[stop - reach : stop - reach + after]
        else:
            head = view[start + skip : start + skip + before][::-1]
            tail = view[stop - skip - after : stop - skip][::-1]
            if odd:
                head, tail = 2 * view[start : start + 1] - head, 2 * view[stop - 1 : stop] - tail
        view[start - before : start] = head
        view[stop : stop + after] = tail
        start, stop = start - before, stop + after

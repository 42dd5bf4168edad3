"""Evenly spaced numbers, on a linear or a logarithmic scale."""

from operator import index

import numpy as np
from numpy._arguments import Any, check_device, weak_or_array

_REALS = (int, float, np.float64)


def linspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: Any = None,
) -> Any:
    """`num` evenly spaced numbers from `start` to `stop`."""
    num = index(num)
    if num < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    if device is not None:
        check_device(device)
    if type(start) in _REALS and type(stop) in _REALS:
        start, stop = float(start), float(stop)
        span = np.float64(stop) - start
        points = np.arange(float(num))
    else:
        start, stop = weak_or_array(start), weak_or_array(stop)
        working = np.result_type(start, stop, 1.0)
        start, stop = np.asarray(start), np.asarray(stop)
        span = np.subtract(stop, start, dtype=working)
        points = np.arange(num, dtype=working).reshape((num,) + (1,) * span.ndim)

    intervals = num - 1 if endpoint else num
    if intervals <= 0:
        step = np.nan
        points = points * span
    else:
        step = span / intervals
        # A step that underflowed would put every point at the start.
        points = points * step if (step.all() if step.ndim else step) else points / intervals * span
    points += start
    if endpoint and num > 1:
        points[-1] = stop

    if axis != 0:
        points = np.moveaxis(points, 0, axis)
    if dtype is not None:
        points = (np.floor(points) if np.dtype(dtype).kind in "iu" else points).astype(dtype, copy=False)
    return (points, step) if retstep else points


def logspace(
    start: Any, stop: Any, num: Any = 50, endpoint: bool = True, base: Any = 10.0, dtype: Any = None, axis: int = 0
) -> Any:
    """`base` raised to evenly spaced powers."""
    if not isinstance(base, (int, float)) and np.ndim(base):
        ndim = len(np.broadcast_shapes(np.shape(start), np.shape(stop), np.shape(base)))
        start, stop = np.array(start, ndmin=ndim), np.array(stop, ndmin=ndim)
        base = np.expand_dims(np.array(base, ndmin=ndim), axis)
    powers = np.power(base, linspace(start, stop, num, endpoint, axis=axis))
    return powers if dtype is None else powers.astype(dtype, copy=False)


def geomspace(start: Any, stop: Any, num: Any = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0) -> Any:
    """A geometric progression from `start` to `stop`."""
    start, stop = np.asarray(start), np.asarray(stop)
    if not (start.all() and stop.all()):
        raise ValueError("Geometric sequence cannot include zero")
    working = np.result_type(start, stop, np.dtype(dtype), 1.0)
    start, stop = start.astype(working), stop.astype(working)

    # Turned so that it starts on the positive real axis, the progression has logarithms.
    direction = np.sign(start)
    first, last = start / direction, stop / direction
    points = logspace(np.log10(first), np.log10(last), num, endpoint, dtype=working)
    points[:1] = first
    if endpoint and num > 1:
        points[-1] = last
    points *= direction
    return np.moveaxis(points, 0, axis).astype(working if dtype is None else dtype, copy=False)

"""Discrete Fourier transforms. They are computed in double precision, whatever the result's type."""

from _numpy import _transform

import numpy as np
from numpy._arguments import Any, as_tuple, check_device, warn

__all__ = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "fft2", "ifft2", "rfft2", "irfft2", "fftn", "ifftn"]
__all__ += ["rfftn", "irfftn", "fftfreq", "rfftfreq", "fftshift", "ifftshift"]

_OPPOSITE = {None: "forward", "backward": "forward", "ortho": "ortho", "forward": "backward"}


def fft(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None) -> Any:
    return _along(a, n, axis, norm, out, False, False)


def ifft(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None) -> Any:
    return _along(a, n, axis, norm, out, True, False)


def rfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None) -> Any:
    """The terms of frequency zero and above, of real input."""
    return _along(a, n, axis, norm, out, False, True)


def irfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None) -> Any:
    return _along(a, n, axis, norm, out, True, True)


def hfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None) -> Any:
    """The real transform of a Hermitian signal, given its first half."""
    return irfft(np.conjugate(a), n, axis, _OPPOSITE.get(norm, norm), out)


def ihfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None) -> Any:
    result = rfft(a, n, axis, _OPPOSITE.get(norm, norm), out)
    return np.conjugate(result, out=result)


def _along(a: Any, n: Any, axis: int, norm: Any, out: Any, inverse: bool, real: bool) -> Any:
    a = np.asarray(a)
    if n is None:
        n = 2 * (a.shape[axis] - 1) if inverse and real else a.shape[axis]
    if norm not in _OPPOSITE:
        raise ValueError(f'Invalid norm value {norm}; should be "backward", "ortho" or "forward".')
    factor = 1.0
    if n > 0 and (norm == "ortho" or inverse != (norm == "forward")):
        # NumPy rounds the factor to the input's precision, which shows in half precision.
        divisor = np.float16(n) if a.dtype == np.float16 else n
        factor = 1 / (np.sqrt(divisor) if norm == "ortho" else divisor)
    result = _transform(a, n, axis, inverse, real, factor)
    if out is None:
        return result
    if getattr(out, "shape", None) != result.shape:
        raise ValueError("output array has wrong shape.")
    np.copyto(out, result)
    return out


def fftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None, out: Any = None) -> Any:
    return _over(a, s, axes, norm, out, False, False)


def ifftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None, out: Any = None) -> Any:
    return _over(a, s, axes, norm, out, True, False)


def rfftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None, out: Any = None) -> Any:
    return _over(a, s, axes, norm, out, False, True)


def irfftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None, out: Any = None) -> Any:
    return _over(a, s, axes, norm, out, True, True)


def fft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None, out: Any = None) -> Any:
    return fftn(a, s, axes, norm, out)


def ifft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None, out: Any = None) -> Any:
    return ifftn(a, s, axes, norm, out)


def rfft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None, out: Any = None) -> Any:
    return rfftn(a, s, axes, norm, out)


def irfft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None, out: Any = None) -> Any:
    return irfftn(a, s, axes, norm, out)


def _over(a: Any, lengths: Any, axes: Any, norm: Any, out: Any, inverse: bool, real: bool) -> Any:
    """Transforms along each axis in turn. Only the last of `axes` can be real, so it is where the real data is."""
    a = np.asarray(a)
    if axes is None:
        if lengths is not None:
            warn("giving `s` without `axes` is deprecated: pass the last len(s) axes", DeprecationWarning)
        axes = range(-(a.ndim if lengths is None else len(lengths)), 0)
    if lengths is None:
        lengths = [None] * len(axes)
    elif len(lengths) != len(axes):
        raise ValueError("Shape and axes have different lengths.")
    elif None in list(lengths):
        warn("None in `s` is deprecated: give every length", DeprecationWarning)
    steps = [(a.shape[axis] if n == -1 else n, axis) for n, axis in zip(lengths, axes, strict=True)]
    last = len(steps) - 1
    order = range(len(steps)) if inverse and real else range(last, -1, -1)
    for at in order:
        a = _along(a, *steps[at], norm, out if at == order[-1] else None, inverse, real and at == last)
    return a


def fftfreq(n: int, d: Any = 1.0, device: Any = None) -> Any:
    """The frequency of each term of `fft`, for `n` samples that are `d` apart."""
    step = _frequency_step(n, d, device)
    return ifftshift(np.arange(n) - n // 2) * step


def rfftfreq(n: int, d: Any = 1.0, device: Any = None) -> Any:
    step = _frequency_step(n, d, device)
    return np.arange(n // 2 + 1) * step


def _frequency_step(n: Any, d: Any, device: Any) -> Any:
    check_device(device)
    if not isinstance(n, (int, np.integer)):
        raise ValueError("n should be an integer")
    if n < 0:
        raise ValueError("negative dimensions are not allowed")
    return 1.0 / (n * d)


def fftshift(x: Any, axes: Any = None) -> Any:
    """Moves the term of frequency zero to the middle."""
    return _shift(np.asarray(x), axes, 1)


def ifftshift(x: Any, axes: Any = None) -> Any:
    return _shift(np.asarray(x), axes, -1)


def _shift(x: Any, axes: Any, direction: int) -> Any:
    axes = tuple(range(x.ndim)) if axes is None else as_tuple(axes)
    return np.roll(x, [direction * (x.shape[axis] // 2) for axis in axes], axes)


def __getattr__(name: str) -> object:
    from numpy._missing import find

    return find(__name__, name)

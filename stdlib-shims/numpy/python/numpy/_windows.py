"""Window functions, and the Bessel function that Kaiser's needs."""

import numpy as np
from numpy._arguments import Any

# Chebyshev coefficients, lowest first: of exp(-x) I0(x) in x / 4 - 1 up to 8, and beyond that of sqrt(x) times the
# same, in 16 / x - 1.
_NEAR = (
    0.6767952744094761, -0.3046826723431984, 0.17162090152220877, -0.09490109704804764,
    0.04930528423967071, -0.02373741480589947, 0.010546460394594998, -0.004324309995050576,
    0.0016394756169413357, -0.0005763755745385824, 0.00018850288509584165, -5.754195010082104e-05,
    1.6448448070728896e-05, -4.4167383584587505e-06, 1.1173875391201037e-06, -2.670793853940612e-07,
    6.046995022541919e-08, -1.300025009986248e-08, 2.6598237246823866e-09, -5.189795601635263e-10,
    9.675809035373237e-11, -1.726826291441556e-11, 2.95505266312964e-12, -4.856446783111929e-13,
    7.676185498604936e-14, -1.1685332877993451e-14, 1.715391285555133e-15, -2.431279846547955e-16,
    3.3307945188222384e-17, -4.4153416464793395e-18,
)  # fmt: skip
_FAR = (
    0.8044904110141088, 0.0033691164782556943, 6.889758346916825e-05, 2.8913705208347567e-06,
    2.0489185894690638e-07, 2.266668990498178e-08, 3.3962320257083865e-09, 4.94060238822497e-10,
    1.1889147107846439e-11, -3.1499165279632416e-11, -1.3215811840447713e-11, -1.7941785315068062e-12,
    7.180124451383666e-13, 3.8527783827421426e-13, 1.54008621752141e-14, -4.150569347287222e-14,
    -9.554846698828307e-15, 3.8116806693526224e-15, 1.7725601330565263e-15, -3.425485619677219e-16,
    -2.8276239805165836e-16, 3.461222867697461e-17, 4.46562142029676e-17, -4.830504485944182e-18,
    -7.233180487874754e-18,
)  # fmt: skip


def i0(x: Any) -> Any:
    """The modified Bessel function of the first kind and order zero."""
    x = np.asanyarray(x)
    if x.dtype.kind == "c":
        raise TypeError("i0 not supported for complex values")
    x = abs(x if x.dtype.kind == "f" else x.astype(float))
    return np.piecewise(
        x,
        [x <= 8.0],
        [
            lambda x: np.exp(x) * _chebyshev(_NEAR, x / 2.0 - 2),
            lambda x: np.exp(x) * _chebyshev(_FAR, 32.0 / x - 2.0) / np.sqrt(x),
        ],
    )


def _chebyshev(coefficients: tuple[float, ...], twice_t: Any) -> Any:
    """Clenshaw's recurrence."""
    latest, previous, oldest = coefficients[-1], 0.0, 0.0
    for coefficient in coefficients[-2::-1]:
        latest, previous, oldest = twice_t * latest - previous + coefficient, latest, previous
    return 0.5 * (latest - oldest)


def _window(length: Any, shape: Any) -> Any:
    """Samples `shape(n, last)` at every other whole `n` from `-last` to `last`."""
    length = float(length)
    if length <= 1:
        return np.ones(1 if length == 1 else 0)
    return shape(np.arange(1 - length, length, 2), length - 1)


def bartlett(M: Any) -> Any:
    """The triangular window of `M` points."""
    return _window(M, lambda n, last: 1 - abs(n) / last)


def blackman(M: Any) -> Any:
    """Blackman's window of `M` points."""
    return _window(M, lambda n, last: 0.42 + 0.5 * np.cos(np.pi * n / last) + 0.08 * np.cos(2.0 * np.pi * n / last))


def hamming(M: Any) -> Any:
    """Hamming's window of `M` points."""
    return _window(M, lambda n, last: 0.54 + 0.46 * np.cos(np.pi * n / last))


def hanning(M: Any) -> Any:
    """Hann's window of `M` points."""
    return _window(M, lambda n, last: 0.5 + 0.5 * np.cos(np.pi * n / last))


def kaiser(M: Any, beta: Any) -> Any:
    """Kaiser's window of `M` points, which narrows as `beta` grows."""
    return _window(M, lambda n, last: i0(float(beta) * np.sqrt(1 - (n / last) ** 2)) / i0(float(beta)))

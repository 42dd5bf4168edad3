"""What `Generator` and `RandomState` do alike."""

import numpy as np
from numpy._arguments import Any, as_shape, warn


def shape_of(size: Any) -> tuple[int, ...]:
    return () if size is None else as_shape(size)


def random_bytes(draw_integers: Any, length: int) -> bytes:
    # As in C, the division rounds towards zero, so no bytes still take a word.
    words = draw_integers(0, 2**32, int((length - 1) / 4) + 1, np.uint32)
    return bytes(words.tobytes()[:length])


def shuffle_sequence(source: Any, items: Any) -> None:
    if type(items) is list:
        source._shuffle_list(items)
        return
    from collections.abc import Sequence

    if not isinstance(items, Sequence):
        warn(
            f"you are shuffling a '{type(items).__name__}' object, which is not a Sequence: it may go wrong",
            UserWarning,
        )
    if len(items) > 1:
        for position, item in enumerate([items[position] for position in source._orders(len(items)).tolist()]):
            items[position] = item


def as_population(a: Any, size: Any) -> Any:
    """An array, or for one draw from what no array can hold, such as strings, the sequence itself."""
    try:
        return np.asarray(a)
    except NotImplementedError:
        if size is None and isinstance(a, (list, tuple)):
            return a
        raise


def as_chances(p: Any, population: int, messages: dict[str, str]) -> Any:
    """The probabilities for `choice`, checked."""
    narrow = isinstance(p, np.ndarray) and p.dtype.kind == "f" and p.itemsize < 8
    slack = float(np.finfo(p.dtype).eps) ** 0.5 if narrow else 2.0**-26
    length = len(p)
    p = np.asarray(p, np.float64)
    if p.ndim != 1 or length != population:
        raise ValueError(messages["size" if p.ndim == 1 else "axes"])
    total = float(p.sum())
    if total != total:
        raise ValueError(messages["nan"])
    if length and p.min() < 0:
        raise ValueError(messages["sign"])
    if abs(total - 1) > slack:
        raise ValueError(messages["sum"])
    return p


def weighted(source: Any, p: Any, size: Any) -> Any:
    """Positions, drawn with replacement."""
    cumulative = p.cumsum()
    cumulative /= cumulative[-1]
    return cumulative.searchsorted(source.random(size), "right")


def weighted_distinct(source: Any, p: Any, count: int) -> Any:
    """Draws what is still missing, drops the repeats, and takes those found out of the running."""
    if np.count_nonzero(p > 0) < count:
        raise ValueError("Fewer non-zero entries in p than size")
    p = p.copy()
    found: list[int] = []
    while len(found) < count:
        fresh = list(dict.fromkeys(weighted(source, p, count - len(found)).tolist()))
        p[fresh] = 0
        found += fresh
    return np.array(found, np.int64)


def as_concentrations(alpha: Any) -> Any:
    len(alpha)
    alpha = np.asarray(alpha, np.float64)
    if alpha.ndim != 1:
        raise ValueError("object too deep for desired array")
    return alpha


def dirichlet_by_gammas(source: Any, alpha: Any, size: Any) -> Any:
    gammas = source.standard_gamma(alpha, (*shape_of(size), len(alpha)))
    # `cumsum` adds in order, and `sum` does not.
    with np.errstate(all="ignore"):
        return gammas * (1 / gammas.cumsum(-1)[..., -1:])


def standard_rows(source: Any, mean: Any, cov: Any, size: Any) -> tuple[Any, Any, Any, tuple[int, ...]]:
    """For `multivariate_normal`: the mean, the covariance, rows of standard deviates, and the result's shape."""
    mean, cov = np.asarray(mean), np.asarray(cov)
    if mean.ndim != 1:
        raise ValueError("mean must be 1 dimensional")
    if cov.ndim != 2 or cov.shape[0] != cov.shape[1]:
        raise ValueError("cov must be 2 dimensional and square")
    if len(mean) != len(cov):
        raise ValueError("mean and cov must have same length")
    shape = (*shape_of(size), len(mean))
    return mean, cov.astype(np.float64), source.standard_normal(shape).reshape(-1, len(mean)), shape


def check_covariance(is_valid: Any, check_valid: str) -> None:
    if check_valid not in ("warn", "raise", "ignore"):
        raise ValueError("check_valid must equal 'warn', 'raise', or 'ignore'")
    if check_valid != "ignore" and not is_valid:
        message = "covariance is not symmetric positive-semidefinite."
        if check_valid == "raise":
            raise ValueError(message)
        warn(message)


def singular_factors(cov: Any, check_valid: str, tol: float) -> tuple[Any, Any, Any]:
    left, values, right = np.linalg.svd(cov)
    check_covariance(np.allclose((right.T * values) @ right, cov, tol, tol), check_valid)
    return left, np.sqrt(values), right

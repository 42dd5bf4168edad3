"""`Generator`. The methods that draw one number at a time are native, and these are made of them."""

from math import prod
from operator import index

import _numpy

import numpy as np
from numpy._arguments import Any, normalize_axis_index
from numpy.random import _shared
from numpy.random._bits import BitGenerator

_WRONG_CHANCES = {
    "axes": "p must be 1-dimensional",
    "size": "a and p must have same size",
    "nan": "Probabilities contain NaN",
    "sign": "Probabilities are not non-negative",
    "sum": "Probabilities do not sum to 1. See Notes section of docstring for more information.",
}


class Generator(_numpy._Generator):  # type: ignore[misc]
    def __init__(self, bit_generator: BitGenerator) -> None:
        if not isinstance(bit_generator, BitGenerator):
            raise AttributeError(f"'{type(bit_generator).__name__}' object is not a bit generator")
        self._bit_generator = bit_generator
        self._share(bit_generator)

    def __str__(self) -> str:
        return f"{type(self).__name__}({type(self._bit_generator).__name__})"

    def __repr__(self) -> str:
        return f"{self} at 0x{id(self):X}"

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (self._bit_generator,)

    @property
    def bit_generator(self) -> BitGenerator:
        return self._bit_generator

    def spawn(self, n_children: int) -> list[Generator]:
        return [type(self)(child) for child in self._bit_generator.spawn(n_children)]

    def bytes(self, length: int) -> Any:
        return _shared.random_bytes(self.integers, length)

    def choice(
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, axis: int = 0, shuffle: bool = True
    ) -> Any:
        items = None if type(a) is int else _shared.as_population(a, size)
        is_array = isinstance(items, np.ndarray)
        if items is None or (is_array and items.ndim == 0):
            try:
                items, population = None, index(a)
            except TypeError:
                raise ValueError(f"a must be a sequence or an integer, not {type(a)}") from None
        else:
            population = items.shape[axis] if is_array else len(items)
        if population <= 0 and 0 not in _shared.shape_of(size):
            wrong = "must be a positive integer" if items is None else "cannot be empty"
            raise ValueError(f"a {wrong} unless no samples are taken")
        if p is not None:
            p = _shared.as_chances(p, population, _WRONG_CHANCES)
        if replace:
            chosen = self.integers(0, population, size) if p is None else _shared.weighted(self, p, size)
        else:
            chosen = self._distinct(population, size, p, shuffle)
        if items is None:
            return int(chosen) if size is None else np.asarray(chosen)
        if size is None and (not is_array or items.ndim == 1):
            return items[chosen]
        return np.asarray(items.take(chosen, axis))

    def _distinct(self, population: int, size: Any, p: Any, shuffle: bool) -> Any:
        shape = _shared.shape_of(size)
        count = prod(shape)
        if count > population:
            raise ValueError("Cannot take a larger sample than population when replace is False")
        chosen = self._sample(population, count, shuffle) if p is None else _shared.weighted_distinct(self, p, count)
        return chosen[0] if size is None else chosen.reshape(shape)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        len(x)
        if isinstance(x, np.ndarray):
            if not x.flags.writeable:
                raise ValueError("array is read-only")
            axis = normalize_axis_index(axis, x.ndim)
            if x.size:
                x[...] = x.take(self._orders(x.shape[axis]), axis)
        elif axis != 0:
            raise NotImplementedError("Axis argument is only supported on ndarray objects")
        else:
            _shared.shuffle_sequence(self, x)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        if isinstance(x, (int, np.integer)):
            return self._orders(max(int(x), 0))
        x = np.asarray(x)
        axis = normalize_axis_index(axis, x.ndim)
        return x[(slice(None),) * axis + (self._orders(x.shape[axis]),)]

    def permuted(self, x: Any, *, axis: int | None = None, out: Any = None) -> Any:
        x = np.asarray(x)
        if out is None:
            out = x.copy("K")
        elif not isinstance(out, np.ndarray):
            raise TypeError("out must be a numpy array")
        elif out.shape != x.shape:
            raise ValueError("out must have the same shape as x")
        else:
            np.copyto(out, x, casting="safe")
        if axis is None:
            len(out)
            flat = out.T if out.flags.f_contiguous and not out.flags.c_contiguous else out
            flat[...] = flat.ravel()[self._orders(out.size)].reshape(flat.shape)
        else:
            lanes = np.moveaxis(out, normalize_axis_index(axis, out.ndim), -1)
            lanes[...] = np.take_along_axis(lanes, self._orders(lanes.shape), -1)
        return out

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        chances = np.asarray(pvals, np.float64)
        if chances.ndim == 0 or chances.shape[-1] == 0:
            raise ValueError(
                "pvals must have at least 1 dimension and the last dimension of pvals must be greater than 0."
            )
        trials, shape = np.asarray(n, np.int64), _shared.shape_of(size)
        if trials.ndim or chances.ndim > 1:
            common = np.broadcast_shapes(trials.shape, chances.shape[:-1], shape)
            if size is not None and common != shape:
                raise ValueError(f"Output size {shape} is not compatible with broadcast dimensions of inputs {common}.")
            shape, chances = common, np.broadcast_to(chances, common + chances.shape[-1:])
        return self._multinomial(np.full(shape, trials) if shape else trials, chances)

    def multivariate_hypergeometric(
        self, colors: Any, nsample: int, size: Any = None, method: str = "marginals"
    ) -> Any:
        if method == "count":
            raise NotImplementedError("pyp's numpy does not support multivariate_hypergeometric(method='count')")
        if method != "marginals":
            raise ValueError('method must be "count" or "marginals".')
        colors = np.asarray(colors)
        if colors.ndim != 1 or (colors.size and (colors.dtype.kind not in "iu" or colors.min() < 0)):
            raise ValueError(
                f"colors must be a one-dimensional sequence of nonnegative integers not exceeding {2**63 - 1}."
            )
        counts = colors.tolist()
        total = sum(counts)
        if index(nsample) < 0:
            raise ValueError("nsample must be nonnegative.")
        if nsample > total:
            raise ValueError("nsample must not exceed the total number of items in `colors`.")
        drawn = np.zeros((*_shared.shape_of(size), len(counts)), np.int64)
        # It is quicker to draw those that stay behind, if they are fewer.
        complement = nsample > total // 2
        for row in drawn.reshape(-1, len(counts)) if total else ():
            wanted, others = total - nsample if complement else nsample, total
            for color, count in enumerate(counts[:-1]):
                others -= count
                row[color] = taken = self.hypergeometric(count, others, wanted)
                wanted -= taken
            row[-1] = wanted
        return colors.astype(np.int64) - drawn if complement else drawn

    def dirichlet(self, alpha: Any, size: Any = None) -> Any:
        alpha = _shared.as_concentrations(alpha)
        if (alpha < 0).any():
            raise ValueError("alpha < 0")
        if not (len(alpha) and alpha.max() < 0.1):
            return _shared.dirichlet_by_gammas(self, alpha, size)
        # Gammas of such small shapes could all be zero, so break a stick instead.
        shares = np.zeros((*_shared.shape_of(size), len(alpha)))
        rests = alpha[::-1].cumsum()[::-1]
        if rests[0] == 0:
            return shares
        count = min(np.count_nonzero(rests), len(alpha) - 1)
        # `beta` refuses zero, and draws the same for the least number above it.
        shapes = np.maximum([alpha[:count], rests[1 : count + 1]], 5e-324)
        breaks = self.beta(*shapes, (*shares.shape[:-1], count))
        shares[..., 0] = 1
        shares[..., 1 : count + 1] = (1 - breaks).cumprod(-1)
        shares[..., :count] *= breaks
        return shares

    def multivariate_normal(
        self,
        mean: Any,
        cov: Any,
        size: Any = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> Any:
        if method not in ("svd", "eigh", "cholesky"):
            raise ValueError("method must be one of {'eigh', 'svd', 'cholesky'}")
        if np.iscomplexobj(mean) or np.iscomplexobj(cov):
            raise TypeError("mean and cov must not be complex")
        mean, cov, rows, shape = _shared.standard_rows(self, mean, cov, size)
        if method == "svd":
            vectors, roots, _ = _shared.singular_factors(cov, check_valid, tol)
            factor = vectors * roots
        elif method == "eigh":
            values, vectors = np.linalg.eigh(cov)
            _shared.check_covariance(not (values < -tol).any(), check_valid)
            factor = vectors * np.sqrt(abs(values))
        else:
            factor = np.linalg.cholesky(cov)
        return (mean + rows @ factor.T).reshape(shape)

"""`RandomState`, whose streams NumPy has frozen. The methods that draw one number at a time are native."""

from math import prod
from operator import index

import _numpy

import numpy as np
from numpy._arguments import Any, warn
from numpy.random import _shared
from numpy.random._bits import MT19937, BitGenerator

_WRONG_CHANCES = {
    "axes": "'p' must be 1-dimensional",
    "size": "'a' and 'p' must have same size",
    "nan": "probabilities contain NaN",
    "sign": "probabilities are not non-negative",
    "sum": "probabilities do not sum to 1",
}


class RandomState(_numpy._RandomState):  # type: ignore[misc]
    def __init__(self, seed: Any = None) -> None:
        if isinstance(seed, BitGenerator):
            self._attach(seed)
        else:
            self._attach(MT19937())
            if seed is not None:
                self.seed(seed)

    def __str__(self) -> str:
        return f"{type(self).__name__}({type(self._bit_generator).__name__})"

    def __repr__(self) -> str:
        return f"{self} at 0x{id(self):X}"

    def __reduce__(self) -> tuple[Any, ...]:
        return RandomState, (self._bit_generator,), self.get_state(legacy=False)

    def __setstate__(self, state: Any) -> None:
        self.set_state(state)

    def _attach(self, bit_generator: BitGenerator) -> None:
        self._share(bit_generator)
        self._swap_spare_normal(None)
        self._bit_generator = bit_generator

    def seed(self, seed: Any = None) -> None:
        if not isinstance(self._bit_generator, MT19937):
            raise TypeError("can only re-seed a MT19937 BitGenerator")
        self._bit_generator._legacy_seeding(seed)
        self._swap_spare_normal(None)

    def get_state(self, legacy: bool = True) -> Any:
        spare = self._swap_spare_normal(None)
        self._swap_spare_normal(spare)
        state: Any = self._bit_generator.state | {"has_gauss": int(spare is not None), "gauss": spare or 0.0}
        if not legacy:
            return state
        if state["bit_generator"] != "MT19937":
            warn("only the state of MT19937 has the legacy form: use get_state(legacy=False)")
            return state
        return "MT19937", state["state"]["key"], state["state"]["pos"], state["has_gauss"], state["gauss"]

    def set_state(self, state: Any) -> None:
        if isinstance(state, (tuple, list)):
            if state[0] != "MT19937":
                raise ValueError("set_state can only be used with legacy MT19937 state instances.")
            spare = dict(zip(("has_gauss", "gauss"), state[3:], strict=False))
            state = {"bit_generator": state[0], "state": {"key": state[1], "pos": state[2]}, **spare}
        elif not isinstance(state, dict):
            raise TypeError("state must be a dict or a tuple.")
        elif "bit_generator" not in state or "state" not in state:
            raise ValueError("state dictionary is not valid.")
        self._bit_generator.state = state
        self._swap_spare_normal(state.get("gauss", 0.0) if state.get("has_gauss") else None)

    def bytes(self, length: int) -> Any:
        return _shared.random_bytes(self.randint, length)

    def tomaxint(self, size: Any = None) -> Any:
        words = self.randint(0, 2**64, size, np.uint64) >> 1
        return int(words) if size is None else words.astype(np.int64)

    def random_integers(self, low: Any, high: Any = None, size: Any = None) -> Any:
        if high is None:
            low, high = 1, low
        warn(f"This function is deprecated. Please call randint({low}, {high} + 1) instead", DeprecationWarning)
        return self.randint(low, int(high) + 1, size, np.int64)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        items: Any = None if type(a) is int else _shared.as_population(a, size)
        ndim = 0 if items is None else getattr(items, "ndim", 1)
        if ndim == 1:
            population = len(items)
        elif ndim:
            raise ValueError("a must be 1-dimensional")
        else:
            try:
                population = index(a)
            except TypeError:
                raise ValueError("a must be 1-dimensional or an integer") from None
        if population <= 0 and 0 not in _shared.shape_of(size):
            wrong = "'a' cannot be empty" if ndim else "a must be greater than 0"
            raise ValueError(f"{wrong} unless no samples are taken")
        if p is not None:
            p = _shared.as_chances(p, population, _WRONG_CHANCES)
        if replace:
            chosen = self.randint(0, population, size) if p is None else _shared.weighted(self, p, size)
        else:
            chosen = self._distinct(population, size, p)
        if size is None:
            return items[chosen] if ndim else int(chosen)
        return np.asarray(items[chosen] if ndim else chosen)

    def _distinct(self, population: int, size: Any, p: Any) -> Any:
        shape = _shared.shape_of(size)
        count = prod(shape)
        if count > population:
            raise ValueError("Cannot take a larger sample than population when 'replace=False'")
        chosen = self._orders(population)[:count] if p is None else _shared.weighted_distinct(self, p, count)
        return chosen[0] if size is None else chosen.reshape(shape)

    def shuffle(self, x: Any) -> None:
        len(x)
        if not isinstance(x, np.ndarray):
            _shared.shuffle_sequence(self, x)
        elif not x.flags.writeable:
            raise ValueError("array is read-only")
        elif x.size:
            x[...] = x[self._orders(len(x))]

    def permutation(self, x: Any) -> Any:
        if isinstance(x, (int, np.integer)):
            return self._orders(max(int(x), 0))
        x = np.asarray(x)
        if x.ndim == 0:
            raise IndexError("x must be an integer or at least 1-dimensional")
        return x[self._orders(len(x))]

    def multinomial(self, n: int, pvals: Any, size: Any = None) -> Any:
        chances = np.asarray(pvals, np.float64)
        if chances.ndim != 1:
            raise (ValueError if chances.ndim else TypeError)("pvals must be a 1-d sequence")
        return self._multinomial(np.full(_shared.shape_of(size), int(n)), chances, legacy=True)

    def dirichlet(self, alpha: Any, size: Any = None) -> Any:
        alpha = _shared.as_concentrations(alpha)
        if (alpha <= 0).any():
            raise ValueError("alpha <= 0")
        return _shared.dirichlet_by_gammas(self, alpha, size)

    def multivariate_normal(
        self, mean: Any, cov: Any, size: Any = None, check_valid: str = "warn", tol: float = 1e-8
    ) -> Any:
        mean, cov, rows, shape = _shared.standard_rows(self, mean, cov, size)
        _, roots, vectors = _shared.singular_factors(cov, check_valid, tol)
        drawn = rows @ (roots[:, None] * vectors)
        drawn += mean
        return drawn.reshape(shape)

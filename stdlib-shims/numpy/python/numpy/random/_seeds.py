"""`SeedSequence`, which turns any seed into well mixed words, and into independent children."""

import os

import _numpy

import numpy as np
from numpy._arguments import Any

_USUAL_POOL = 4


class SeedSequence:
    def __init__(
        self, entropy: Any = None, *, spawn_key: Any = (), pool_size: int = _USUAL_POOL, n_children_spawned: int = 0
    ) -> None:
        if pool_size < _USUAL_POOL:
            raise ValueError(f"The size of the entropy pool should be at least {_USUAL_POOL}")
        if entropy is None:
            entropy = int.from_bytes(os.urandom(4 * pool_size))
        elif not isinstance(entropy, (int, np.integer, list, tuple, range, np.ndarray)):
            raise TypeError(f"SeedSequence expects int or sequence of ints for entropy not {entropy}")
        self.entropy = entropy
        self.spawn_key = tuple(spawn_key)
        self.pool_size = pool_size
        self.n_children_spawned = n_children_spawned
        words = _words(entropy)
        if key := _words(self.spawn_key):
            # Padding keeps a child of a short seed apart from a longer seed.
            words += [0] * (pool_size - len(words)) + key
        self.pool = _numpy._mix_entropy(words, pool_size)

    def __repr__(self) -> str:
        usual = {"spawn_key": (), "pool_size": _USUAL_POOL, "n_children_spawned": 0}
        shown = [(name, value) for name, value in self.state.items() if name not in usual or value != usual[name]]
        return f"{type(self).__name__}(\n" + "".join([f"    {name}={value!r},\n" for name, value in shown]) + ")"

    @property
    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("entropy", "spawn_key", "pool_size", "n_children_spawned")}

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        dtype = np.dtype(dtype)
        if dtype.kind != "u" or dtype.itemsize < 4:
            raise ValueError("only support uint32 or uint64")
        return _numpy._seed_words(self.pool, n_words * (dtype.itemsize // 4)).view(dtype)

    def spawn(self, n_children: int) -> list[SeedSequence]:
        if n_children < 0:
            raise ValueError("n_children must be non-negative")
        numbers = range(self.n_children_spawned, self.n_children_spawned + n_children)
        self.n_children_spawned = numbers.stop
        return [type(self)(self.entropy, spawn_key=(*self.spawn_key, n), pool_size=self.pool_size) for n in numbers]


def _words(seed: Any) -> list[int]:
    """The 32-bit words of each integer in `seed`, the lowest first."""
    if isinstance(seed, (int, np.integer)):
        number = int(seed)
        if number < 0:
            raise ValueError("expected non-negative integer")
        return [number >> shift & 0xFFFFFFFF for shift in range(0, number.bit_length() or 1, 32)]
    if isinstance(seed, (float, np.inexact)):
        raise TypeError("seed must be integer")
    if isinstance(seed, str):
        return _words(int(seed, 0))
    if any(isinstance(item, (list, tuple, range, np.ndarray)) for item in seed):
        raise TypeError("SeedSequence does not accept nested sequences.")
    return [word for item in seed for word in _words(item)]

"""The bit generators: their seeding, their `state` and their jumps. The native base class makes the bits."""

from operator import index

import _numpy

import numpy as np
from numpy._arguments import Any
from numpy.random._seeds import SeedSequence

_WORD = 2**64 - 1
_WIDE = 2**128 - 1
_PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645


class BitGenerator(_numpy._Stream):  # type: ignore[misc]
    # NumPy's name for the algorithm, which a subclass keeps.
    _name = ""

    def __init__(self, seed: Any = None) -> None:
        if not self._name:
            raise NotImplementedError("BitGenerator is a base class and cannot be instantized")
        self._seed_seq = seed if hasattr(seed, "generate_state") else SeedSequence(seed)
        self._seed(self._seed_seq)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (0,), (self.state, self._seed_seq)

    def __setstate__(self, saved: tuple[Any, Any]) -> None:
        self.state, self._seed_seq = saved

    @property
    def seed_seq(self) -> Any:
        return self._seed_seq

    @property
    def state(self) -> dict[str, Any]:
        words, has_half, half = self._dump()
        halves = {} if self._name == "MT19937" else {"has_uint32": has_half, "uinteger": half}
        return {"bit_generator": type(self).__name__, **self._describe(words), **halves}

    @state.setter
    def state(self, value: Any) -> None:
        if isinstance(value, tuple) and self._name == "MT19937" and len(value) in (3, 5):
            value = {"bit_generator": value[0], "state": {"key": value[1], "pos": value[2]}}
        if not isinstance(value, dict):
            raise TypeError("state must be a dict")
        if value.get("bit_generator") != type(self).__name__:
            raise ValueError(f"state must be for a {type(self).__name__} {'' if 'PCG' in self._name else 'P'}RNG")
        halves = (0, 0) if self._name == "MT19937" else (value["has_uint32"], value["uinteger"])
        self._load(self._name, self._parse(value), *halves)

    def random_raw(self, size: Any = None, output: bool = True) -> Any:
        words = self._raw(() if size is None else size)
        if output:
            return int(words) if size is None else words
        return None

    def spawn(self, n_children: int) -> list[Any]:
        if not hasattr(self._seed_seq, "spawn"):
            raise TypeError("The underlying SeedSequence does not implement spawning.")
        return [type(self)(child) for child in self._seed_seq.spawn(n_children)]

    def _start(self, words: Any) -> None:
        self._load(self._name, words, False, 0)

    def _twin(self) -> Any:
        twin = type(self)()
        twin.state = self.state
        return twin


class PCG64(BitGenerator):
    _name = "PCG64"

    def advance(self, delta: int) -> PCG64:
        return _advance_pcg(self, delta, _PCG_MULTIPLIER)  # type: ignore[no-any-return]

    def jumped(self, jumps: int = 1) -> Any:
        return self._twin().advance(0x9E3779B97F4A7C15F39CC0605CEDC835 * index(jumps))

    def _seed(self, seeds: Any) -> None:
        a, b, c, d = seeds.generate_state(4, np.uint64).tolist()
        increment = (c << 64 | d) << 1 | 1
        self._start(_halves((increment + (a << 64 | b)) * _PCG_MULTIPLIER + increment, increment))

    def _describe(self, words: Any) -> dict[str, Any]:
        a, b, c, d = words.tolist()
        return {"state": {"state": a << 64 | b, "inc": c << 64 | d}}

    def _parse(self, state: Any) -> Any:
        return _halves(state["state"]["state"], state["state"]["inc"])


class PCG64DXSM(BitGenerator):
    _name = "PCG64DXSM"
    jumped, _seed, _describe, _parse = PCG64.jumped, PCG64._seed, PCG64._describe, PCG64._parse

    def advance(self, delta: int) -> Any:
        return _advance_pcg(self, delta, 0xDA942042E4DD58B5)


def _halves(*numbers: int) -> list[int]:
    return [index(number) >> shift & _WORD for number in numbers for shift in (64, 0)]


def _advance_pcg(bits: Any, delta: int, multiplier: int) -> Any:
    """Applies a step that doubles, once for each bit that is set."""
    current = bits.state["state"]
    state, addend, delta = current["state"], current["inc"], index(delta) & _WIDE
    while delta:
        if delta & 1:
            state = (state * multiplier + addend) & _WIDE
        multiplier, addend, delta = multiplier * multiplier & _WIDE, (multiplier + 1) * addend & _WIDE, delta >> 1
    bits._start(_halves(state, current["inc"]))
    return bits


class MT19937(BitGenerator):
    _name = "MT19937"

    def jumped(self, jumps: int = 1) -> Any:
        raise NotImplementedError("pyp's numpy does not support MT19937.jumped")

    def _seed(self, seeds: Any) -> None:
        words = seeds.generate_state(625).astype(np.uint64)
        words[0], words[624] = 2**31, 623
        self._start(words)

    def _legacy_seeding(self, seed: Any) -> None:
        """Seeds as `RandomState` does, with no `SeedSequence` between."""
        if seed is None:
            self._seed_seq = SeedSequence()
            self._seed(self._seed_seq)
            return
        if isinstance(seed, int):
            least = most = seed
        else:
            seed = seed.squeeze() if isinstance(seed, np.ndarray) else np.asarray(seed)
            if seed.size == 0:
                raise ValueError("Seed must be non-empty")
            if seed.dtype.kind not in "biu":
                seed.astype(np.int64, casting="safe")
            if seed.ndim > 1:
                raise ValueError("Seed array must be 1-d")
            least, most = int(seed.min()), int(seed.max())
        if least < 0 or most >= 2**32:
            raise ValueError("Seed must be between 0 and 2**32 - 1")
        self._seed_seq = None
        self._seed_twister(seed)

    def _describe(self, words: Any) -> dict[str, Any]:
        return {"state": {"key": words[:-1].astype(np.uint32), "pos": int(words[-1])}}

    def _parse(self, state: Any) -> Any:
        return _join(state["state"]["key"], [state["state"]["pos"]])


class SFC64(BitGenerator):
    _name = "SFC64"

    def _seed(self, seeds: Any) -> None:
        self._start(_join(seeds.generate_state(3, np.uint64), [1]))
        self._raw(12)

    def _describe(self, words: Any) -> dict[str, Any]:
        return {"state": {"state": words}}

    def _parse(self, state: Any) -> Any:
        return state["state"]["state"]


class Philox(BitGenerator):
    _name = "Philox"

    def __init__(self, seed: Any = None, counter: Any = None, key: Any = None) -> None:
        if seed is not None and key is not None:
            raise ValueError("seed and key cannot be both used")
        super().__init__(seed)
        if key is not None:
            self._seed_seq = None
        key = self.state["state"]["key"] if key is None else _split(key, 2, "key")
        self._restart(_split(0 if counter is None else counter, 4, "counter"), key)

    def advance(self, delta: int) -> Philox:
        current = self.state["state"]
        counter = int.from_bytes(current["counter"].tobytes(), "little")
        self._restart(_split((counter + index(delta)) % 2**256, 4, "counter"), current["key"])
        return self

    def jumped(self, jumps: int = 1) -> Any:
        return self._twin().advance(index(jumps) << 128)

    def _seed(self, seeds: Any) -> None:
        self._restart([0] * 4, seeds.generate_state(2, np.uint64))

    def _restart(self, counter: Any, key: Any) -> None:
        self._start(_join(counter, key, [0, 0, 0, 0, 4]))

    def _describe(self, words: Any) -> dict[str, Any]:
        return {"state": {"counter": words[:4], "key": words[4:6]}, "buffer": words[6:10], "buffer_pos": int(words[10])}

    def _parse(self, state: Any) -> Any:
        return _join(state["state"]["counter"], state["state"]["key"], state["buffer"], [state["buffer_pos"]])


def _join(*parts: Any) -> Any:
    return np.concatenate([np.asarray(part, np.uint64) for part in parts])


def _split(value: Any, count: int, name: str) -> Any:
    """The 64-bit words of a number, the lowest first, unless it is given as those."""
    if not isinstance(value, (int, np.integer)):
        if np.shape(value) != (count,):
            raise ValueError(f"{name} must have {count} elements when using array form")
        return value
    if not 0 <= int(value) < 2 ** (64 * count):
        raise ValueError(f"{name} must be positive and less than 2**{64 * count}.")
    return [int(value) >> (64 * place) & _WORD for place in range(count)]

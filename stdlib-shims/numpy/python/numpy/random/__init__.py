"""Random numbers, with NumPy's stream for each seed."""

from numpy._arguments import Any
from numpy.random._bits import MT19937, PCG64, PCG64DXSM, SFC64, BitGenerator, Philox
from numpy.random._generator import Generator
from numpy.random._legacy import RandomState
from numpy.random._seeds import SeedSequence

__all__ = ["BitGenerator", "Generator", "MT19937", "PCG64", "PCG64DXSM", "Philox", "RandomState", "SFC64"]
__all__ += ["SeedSequence", "default_rng", "ranf", "sample"]


def default_rng(seed: Any = None) -> Generator:
    """A generator on PCG64, unless `seed` already is a generator or a bit generator."""
    if isinstance(seed, Generator):
        return seed
    if isinstance(seed, RandomState):
        seed = seed._bit_generator
    return Generator(seed if isinstance(seed, BitGenerator) else PCG64(seed))


# The module's functions are the methods of one generator.
_shared = RandomState()
_FUNCTIONS = """beta binomial bytes chisquare choice dirichlet exponential f gamma geometric get_state gumbel
hypergeometric laplace logistic lognormal logseries multinomial multivariate_normal negative_binomial
noncentral_chisquare noncentral_f normal pareto permutation poisson power rand randint randn random random_integers
random_sample rayleigh seed set_state shuffle standard_cauchy standard_exponential standard_gamma standard_normal
standard_t triangular uniform vonmises wald weibull zipf""".split()
globals().update({name: getattr(_shared, name) for name in _FUNCTIONS})
__all__ += _FUNCTIONS
ranf = sample = _shared.random_sample


def get_bit_generator() -> BitGenerator:
    """The bit generator behind the module's functions."""
    return _shared._bit_generator


def set_bit_generator(bitgen: BitGenerator) -> None:
    _shared._attach(bitgen)


def __getattr__(name: str) -> object:
    from numpy._missing import find

    return find(__name__, name)

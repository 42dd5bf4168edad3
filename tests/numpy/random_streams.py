"""Seeding, bit generators, their states, and each distribution that draws one number at a time."""

import copy
import pickle

import numpy as np
from cases import INTEGERS, call, case

random = np.random
SEEDS = [
    0,
    42,
    2**32 - 1,
    2**32,
    2**200 + 5,
    [1, 2, 3],
    (7,),
    np.int64(9),
    np.arange(700),
    [],
    -1,
    1.5,
    [[1, 2], [3, 4]],
]
nan, inf = np.nan, np.inf

# Valid parameters that reach each branch of the sampler, and then wrong ones.
PARAMETERS = {
    "random": [()],
    "standard_normal": [()],
    "standard_exponential": [()],
    "standard_cauchy": [()],
    "standard_gamma": [(0,), (0.3,), (1,), (4.5,), (nan,), (-1,), ()],
    "standard_t": [(1,), (7.5,), (0,)],
    "uniform": [(), (-3, 8.5), (2, 2), (3, 1), (0, inf), (1, 2, 3, 4)],
    "normal": [(), (5, 0.1), (0, 0), (0, -1), (0, -0.0), (0, nan), (None,), (np.float32(0.1), np.int8(3))],
    "lognormal": [(), (1, 0.5), (0, -1)],
    "exponential": [(), (2.5,), (-1,)],
    "gamma": [(0.5, 2), (9, 0.5), (1, -1)],
    "beta": [(0.5, 0.5), (2, 5), (0.5, 3), (1e-3, 2e-3), (1e-120, 2e-120), (0, 1), (1, -1)],
    "chisquare": [(1,), (5,), (0,)],
    "noncentral_chisquare": [(3, 2), (0.5, 30), (2, 0), (0.5, nan), (2, -1)],
    "f": [(3, 8), (3, 0)],
    "noncentral_f": [(3, 8, 1.5)],
    "laplace": [(), (1, 2)],
    "logistic": [(), (1, 2)],
    "gumbel": [(), (1, 2)],
    "rayleigh": [(), (3,)],
    "pareto": [(3,), (0,)],
    "power": [(0.4,), (5,)],
    "weibull": [(0,), (1.5,), (-1,)],
    "wald": [(3, 2), (1e6, 0.1), (0, 1)],
    "vonmises": [(0, 0), (1, 1e-6), (3, 4), (3.1415, 1e7), (0, nan), (0, -1)],
    "triangular": [(-3, 0, 8), (0, 0, 1), (1, 0, 2), (0, 3, 2), (1, 1, 1)],
    "poisson": [(), (0,), (4.2,), (10,), (1234.5,), (1e15,), (-1,), (nan,), (1e19,)],
    "binomial": [(10, 0.3), (0, 0.5), (9, 0), (9, 1), (100, 0.9), (200, 0.4), (10**6, 0.7), (2**60, 1e-18), (3.7, 0.5)]
    + [(-1, 0.5), (5, 1.5), (5, nan)],
    "negative_binomial": [(3, 0.4), (0.5, 0.01), (4, 1), (0, 0.5), (nan, 0.5)],
    "geometric": [(0.05,), (1 / 3,), (0.8,), (1,), (0,)],
    "zipf": [(1.1,), (3,), (1,)],
    "logseries": [(0.3,), (0.99,), (0,), (1,)],
    "hypergeometric": [(7, 9, 5), (20, 5, 22), (300, 500, 100), (500, 300, 700), (9, 9, 0), (3, 3, 7), (-1, 3, 1)],
}


def both(seed=1):
    return ("Generator", random.default_rng(seed)), ("RandomState", random.RandomState(seed))


def draws(method, label, *args, only=None, **kwargs):
    """The last number shows whether the call used as much of the stream as it should."""
    for kind, source in both():
        if only in (None, kind):
            draw = getattr(source, method)
            case(f"random.{kind}.{method}", label, lambda: (draw(*args, **kwargs), source.random()))


for name, choices in PARAMETERS.items():
    for args in choices:
        if len(args) > 3 or (name == "standard_gamma" and not args):
            call(f"random.{name}", *args, message=False)
            continue
        draws(name, f"{args}", *args)
        draws(name, f"{args} many", *args, size=(30, 50))
        if args and args[0] is not None:
            draws(name, f"{args} arrays", [[args[0]]] * 2, *[[arg] * 3 for arg in args[1:]])
    random.seed(3)
    call(f"random.{name}", *choices[0], size=4)

for name in ["random", "standard_normal", "standard_exponential"]:
    for dtype in ["float32", "float64", "int64"]:
        draws(name, dtype, dtype=dtype, only="Generator")
        draws(name, f"{dtype} tails", 30_000, dtype, only="Generator")
        draws(name, f"{dtype} out", out=np.zeros((2, 3), order="F"), dtype=dtype, only="Generator")
    draws(name, "strided out", out=np.zeros(6)[::2], only="Generator")
    draws(name, "size and out", 3, out=np.zeros(6), only="Generator")
for dtype in ["float32", "float64"]:
    draws("standard_exponential", f"{dtype} inverse", 99, dtype, "inv", only="Generator")
    draws("standard_gamma", dtype, [0.2, 1, 3], (99, 3), dtype, only="Generator")
for size in [(), 0, (2, 0), 3, (3, 1), (4, 2), -1, 2.0]:
    draws("normal", f"size {size}", size=size)
    draws("normal", f"broadcast to {size}", [1, 2], np.array(0.5), size)
draws("normal", "mismatch", [1, 2], [1, 2, 3])
draws("normal", "keywords", scale=np.arange(6).reshape(2, 3).T, loc=True)
draws("binomial", "float counts", np.array([3.0]), 0.5)

LIMITS = [
    (1,),
    (2,),
    (7,),
    (100,),
    (3, 120),
    (-100, 100),
    (256,),
    (1000,),
    (2**16,),
    (2**31 + 9,),
    (2**32,),
    (2**32 + 1,),
]
LIMITS += [
    (-(2**63), 2**63),
    (2**63 + 9,),
    (2**64,),
    (2**200,),
    (0,),
    (5, 5),
    (2.7,),
    (nan,),
    ([1, 2],),
    ([[0], [1]] * 4 + [[0]], [2, 90]),
    ([[0], [1]], 2),
]
for dtype in [*INTEGERS, "bool", int, bool, float]:
    for limits in LIMITS:
        for size in [None, (9, 2)]:
            draws("integers", f"{limits} {size} {dtype}", *limits, size=size, dtype=dtype, only="Generator")
            draws("randint", f"{limits} {size} {dtype}", *limits, size=size, dtype=dtype, only="RandomState")
for limits in LIMITS:
    draws("integers", f"{limits} closed", *limits, endpoint=True, only="Generator")
    draws("randint", f"{limits}", *limits, only="RandomState")
for size in [(), 0]:
    draws("integers", f"size {size}", 0, 9, size, only="Generator")
for length in [0, 1, 4, 9]:
    draws("bytes", length, length)
draws("tomaxint", "", 3, only="RandomState")

for seed in SEEDS:
    label = repr(seed)[:30]
    case("random.default_rng", label, lambda: random.default_rng(seed).random(2))
    case("random.seed", label, lambda: (random.seed(seed), random.rand(2)))
    case("random.SeedSequence", label, lambda: random.SeedSequence(seed, pool_size=8).generate_state(3, "u8"))
random.seed(5)
for name in ["rand", "randn"]:
    for lengths in [(), (3,), (2, 3), (2.0,), (-1,), ((2, 3),)]:
        call(f"random.{name}", *lengths)
for name in ["random_sample", "ranf", "sample", "bytes", "randint", "random_integers"]:
    call(f"random.{name}", 5)
parent = random.SeedSequence(11)
case(
    "random.SeedSequence.spawn",
    "",
    lambda: [(repr(s), s.pool, s.state) for s in parent.spawn(2) + parent.spawn(1)[0].spawn(1)],
)
case("random.Generator.spawn", "", lambda: [child.random() for child in random.default_rng(4).spawn(2)])
call("random.BitGenerator")


def walk(kind):
    bits = kind(8)
    source = random.Generator(bits)
    seen = [str(source), bits.state, bits.random_raw(), bits.random_raw(700), source.random(dtype="f4"), bits.state]
    twins = [pickle.loads(pickle.dumps(source)), copy.deepcopy(source), random.Generator(kind())]
    twins[2].bit_generator.state = bits.state
    seen += [twin.integers(99, size=5) for twin in [source, *twins]]
    seen += [random.RandomState(bits).randn(3), bits.spawn(1)[0].random_raw(), bits.seed_seq.entropy]
    if hasattr(bits, "advance"):
        seen += [bits.advance(12345).random_raw(5), bits.advance(-7).state, bits.jumped(3).random_raw(5)]
    return seen


for name in ["PCG64", "PCG64DXSM", "MT19937", "SFC64", "Philox"]:
    kind = getattr(random, name)
    case(f"random.{name}", "", lambda: walk(kind))
    case(
        f"random.{name}",
        "wrong state",
        lambda: setattr(kind(), "state", {"bit_generator": "?"}),
        message=name != "SFC64",
    )
case("random.Philox", "key", lambda: random.Philox(key=2**70 + 1, counter=2**64 - 1).random_raw(6))


def resumed(legacy):
    random.seed(2)
    random.randn()
    state = random.get_state(legacy)
    first = random.randn(2)
    random.set_state(state)
    return state, first, random.randn(2)


def pickled():
    source = random.RandomState(2)
    source.randn()
    return pickle.loads(pickle.dumps(source)).randn(2), source.randn(2)


case("random.get_state", "", lambda: resumed(True))
case("random.set_state", "", lambda: resumed(False))
case("random.RandomState", "pickle", pickled)
case("random.Generator", "shared", lambda: [random.default_rng(bits).random() for bits in [random.PCG64(1)] * 2])

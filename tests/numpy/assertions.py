"""numpy.testing: which values pass, and what the failures say."""

import numpy as np
from cases import array, call, case

nan, inf = np.nan, np.inf
big = array((9, 9))
PAIRS = [
    (1, 1.0),
    (1, 2),
    (0.0, -0.0),
    (nan, nan),
    (nan, 1.0),
    (inf, inf),
    (1.0, 1 + 1e-7),
    (1.0, 1 + 2e-6),
    (1j, 1j + 1e-9),
    (1 + 1j, 1 - 1j),
    ([1, 2, 3], [1, 2, 3]),
    ([1, 2, 3], [1, 2, 4]),
    ([1, 2, 3], [2, 3]),
    (np.array([1, 1]), 1),
    (np.array([1, 2]), 0),
    (np.array([]), np.array([])),
    (np.array([True, False]), np.array([True, True])),
    (np.array([1, 200], "uint8"), np.array([3, 100], "uint8")),
    (np.array([1, nan, inf]), np.array([1, nan, inf])),
    (np.array([1, nan]), np.array([nan, 1])),
    (np.array([1, inf]), np.array([1, 2.0])),
    (np.array([1, inf]), np.array([2, -inf])),
    (np.array([1 / 3, 2, nan]), np.array([0.3, 2.5, nan], "float32")),
    (big, big + 1),
    (big, big * (1 + 1e-12)),
]
ASSERTIONS = "allclose almost_equal array_almost_equal array_equal array_less equal".split()
for name in ASSERTIONS:
    for actual, desired in PAIRS:
        call(f"testing.assert_{name}", actual, desired)
    call(f"testing.assert_{name}", 2, 1, err_msg="a note")
    call(f"testing.assert_{name}", big + 1, big, err_msg="a note", verbose=False)
for name in ["allclose", "array_equal", "array_less", "equal"]:
    call(f"testing.assert_{name}", np.ones(2), 1.0, strict=True)
    call(f"testing.assert_{name}", np.ones(2), np.ones(2, int), strict=True)
call("testing.assert_allclose", [1, 2], [1.1, 2], atol=0.2)
call("testing.assert_allclose", [nan], [nan], equal_nan=False)
call("testing.assert_almost_equal", 2.34, 2.3, 1)
call("testing.assert_array_almost_equal", [2.3456], [2.3], 2)
for actual, desired in [
    ("a", "a"),
    ("a", "b"),
    (None, None),
    (1, [1]),
    ({1: [2, big]}, {1: (2, big)}),
    ({1: 2}, {2: 2}),
]:
    call("testing.assert_equal", actual, desired)
call("testing.assert_equal", {"k": [1, 2]}, {"k": [1, 3]})
for actual, desired in [*PAIRS[:8], (1234567.0, 1234568.0), (1.2345671e-20, 1.2345672e-20)]:
    call("testing.assert_approx_equal", actual, desired)
call("testing.assert_", 1)
call("testing.assert_", 0, "a note")
call("testing.assert_raises", ValueError, int, "x")
call("testing.assert_raises", ValueError, int, "1")
call("testing.assert_raises", KeyError, int, "1", base=10)
call("testing.assert_raises_regex", ValueError, "literal", int, "x")


def as_context():
    with np.testing.assert_raises(ZeroDivisionError):
        return 1 // 0


case("testing.assert_raises", "as a context", as_context)

"""Calling Python functions over arrays."""

import numpy as np
from cases import COMMON, array, arrays, call, case


def seen(*args, **options):
    """What the wrapped function is called with."""
    calls = []
    result = np.vectorize(lambda *row: calls.append(row) or 1, **options)(*args)
    return result, calls


for label, a in arrays(COMMON, [(), (0,), (3,), (2, 3)]):
    case("vectorize", f"calls {label}", lambda: seen(a, 2))
    case("vectorize", f"cached {label}", lambda: seen(a, cache=True))
    case("vectorize", f"same {label}", lambda: np.vectorize(lambda x: x)(a))
    case("vectorize", f"typed {label}", lambda: np.vectorize(abs, otypes=[float])(a))
    case("vectorize", f"pair {label}", lambda: np.vectorize(lambda x, y: (x == y, y))(a, [[0], [1.5]]))
    for axis in (0, -1):
        call("apply_along_axis", np.sum, axis, a)
        call("apply_along_axis", lambda line, k: line[:k], axis, a, 2)
        call("apply_along_axis", np.diag, axis, a)
    call("apply_over_axes", np.sum, a, [0, -1])
for args in [([1, 2.5],), (range(2), [[1], [2]]), (["a", "bc"],), (None, np.float32(2)), ([np.int8(1), 2],)]:
    case("vectorize", f"objects {args}", lambda: seen(*args, otypes="d"))
case("vectorize", "first result decides", lambda: np.vectorize(lambda x: 0 if x < 1 else x / 2)([0, 3]))
case("vectorize", "strings", lambda: np.vectorize(len)(["a", "bc"]))
case("vectorize", "keywords", lambda: np.vectorize(lambda x, k: x * k)([1, 2], k=[[1], [3]]))
case(
    "vectorize", "excluded", lambda: np.vectorize(lambda p, x, q: p[x] + q[0], excluded={0, "q"})([5, 6], [1, 0], q=[1])
)
case("vectorize", "decorator", lambda: np.vectorize(otypes=[int])(seen).__name__)
case("vectorize", "sequence", lambda: np.vectorize(lambda x: [x, x])([1, 2]), message=False)
for signature, function in [("(n),(n)->()", np.dot), ("(n),()->(n),()", lambda v, k: (v * k, k)), ("(n)", None)]:
    for other in ([1, 2, 3], [1, 2]):
        case(
            "vectorize",
            f"{signature} {other}",
            lambda: np.vectorize(function or len, signature=signature)(array((2, 3), "int64"), other),
        )

"""finfo and iinfo."""

import numpy as np
from cases import COMPLEXES, FLOATS, INTEGERS, call, case

FLOAT_FIELDS = """bits dtype eps epsneg iexp machep max maxexp min minexp negep nexp nmant precision resolution
    smallest_normal smallest_subnormal tiny""".split()

for kind in [*FLOATS, *COMPLEXES, float, complex, np.float32, np.dtype("f2"), 1.5, np.float32(2)]:
    for field in FLOAT_FIELDS:
        case("finfo", f"{kind} {field}", lambda: getattr(np.finfo(kind), field))
    case("finfo", f"{kind} text", lambda: (repr(np.finfo(kind)), str(np.finfo(kind))))
for kind in [*INTEGERS, int, np.uint8, np.dtype("i2"), 3, np.int16(2)]:
    for field in ["bits", "dtype", "kind", "min", "max"]:
        case("iinfo", f"{kind} {field}", lambda: getattr(np.iinfo(kind), field))
    case("iinfo", f"{kind} text", lambda: (repr(np.iinfo(kind)), str(np.iinfo(kind))))
for kind in [int, bool, "uint8", 3]:
    call("finfo", kind)
for kind in [float, bool, "complex64", 1.5]:
    call("iinfo", kind)
case("finfo", "cached", lambda: np.finfo(float) is np.finfo("float64"))

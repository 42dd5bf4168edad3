"""`numpy.fft`."""

import numpy as np
from cases import COMMON, LAYOUTS, array, arrays, call

CLOSE = {"tolerance": 1e-13, "floor": 1.0}
ALONG = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
OVER = ["fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2"]

for _, a in arrays([*COMMON, "float16", "complex64"], [(), (0,), (1,), (7,), (8,), (3, 4), (0, 3), (2, 3, 4)]):
    for name in ALONG + OVER * (a.ndim > 1):
        call(f"fft.{name}", a, **CLOSE, message=a.dtype.kind != "c")
for length in [2, 30, 97, 128, 1001]:
    for name in ALONG:
        call(f"fft.{name}", array(length), **CLOSE)
for layout in LAYOUTS[:5]:
    a = array((3, 4, 5), layout=layout)
    for name in ALONG:
        for n, axis, norm in [(2, 0, "ortho"), (9, 1, "forward"), (None, -2, "backward"), (6, -1, None)]:
            call(f"fft.{name}", a, n, axis, norm, **CLOSE)
    for name in OVER:
        for s, axes, norm in [((2, 7), (0, 2), "ortho"), (None, (2, 0), "forward"), ((-1, 4), (1, 0), None)]:
            call(f"fft.{name}", a, s, axes, norm, **CLOSE)
a = array((3, 4))
for name in ALONG:
    call(f"fft.{name}", a, 0)
    call(f"fft.{name}", a, norm="other")
    call(f"fft.{name}", a, axis=2)
call("fft.fftn", a, (2, 2), **CLOSE, message=False)
call("fft.fftn", a, (2, 2), (0,))
for out in [np.zeros((3, 4), complex), np.zeros((3, 5), complex)]:
    call("fft.fft", a, out=out, **CLOSE)
    call("fft.fft2", a, out=out, **CLOSE)

for n in [1, 2, 7, 8, np.int64(5), 0, 2.0]:
    for name in ["fftfreq", "rfftfreq"]:
        call(f"fft.{name}", n)
        call(f"fft.{name}", n, 0.1)
for shape in [(5,), (6,), (3, 4)]:
    for name in ["fftshift", "ifftshift"]:
        for axes in [None, 0, (-1,)]:
            call(f"fft.{name}", array(shape, "int64"), axes)

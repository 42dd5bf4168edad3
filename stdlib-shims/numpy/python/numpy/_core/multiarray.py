"""What pickles of arrays and scalars call."""

from _numpy import frombuffer, ndarray

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _reconstruct(subtype: Any, shape: Any, dtype: Any) -> Any:
    """A blank array, which the pickle then fills through `__setstate__`."""
    if subtype is not ndarray:
        raise NotImplementedError(f"pyp's numpy does not support unpickling {subtype!r}")
    return ndarray(shape, dtype)


def scalar(dtype: Any, raw: bytes) -> Any:
    return frombuffer(raw, dtype, 1)[0]

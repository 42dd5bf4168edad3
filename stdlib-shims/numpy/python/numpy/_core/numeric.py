"""What real NumPy's pickles of protocol 5 call."""

from _numpy import frombuffer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _frombuffer(buffer: Any, dtype: Any, shape: Any, order: str, axis_order: Any = None) -> Any:
    flat = frombuffer(buffer, dtype)
    if axis_order is not None:
        return flat.reshape(shape).transpose(axis_order)
    return flat.reshape(shape, order=order)

"""Names for annotations."""

from collections.abc import Buffer, Sequence
from typing import Any

from _numpy import dtype, generic, ndarray

__all__ = ["ArrayLike", "DTypeLike", "NDArray"]

type NDArray[ScalarT] = ndarray[tuple[Any, ...], dtype[ScalarT]]
type ArrayLike = ndarray | generic | Buffer | complex | Sequence[ArrayLike]
type DTypeLike = type | dtype | str

"""NumPy's own exceptions and warnings."""

__all__ = [
    "AxisError",
    "ComplexWarning",
    "DTypePromotionError",
    "ModuleDeprecationWarning",
    "RankWarning",
    "TooHardError",
    "VisibleDeprecationWarning",
]


class AxisError(ValueError, IndexError):
    """An axis that the array does not have. With one argument, that argument is the message."""

    def __init__(self, axis: int | str, ndim: int | None = None, msg_prefix: str | None = None) -> None:
        is_message = ndim is None and msg_prefix is None
        self.axis = None if is_message else axis
        self.ndim = ndim
        self._message = str(axis) if is_message else f"axis {axis} is out of bounds for array of dimension {ndim}"
        if msg_prefix is not None:
            self._message = f"{msg_prefix}: {self._message}"

    def __str__(self) -> str:
        return self._message


class ComplexWarning(RuntimeWarning):
    """A cast from complex to real dropped the imaginary part."""


class DTypePromotionError(TypeError):
    """Some dtypes have no common dtype."""


class ModuleDeprecationWarning(DeprecationWarning):
    """A whole module is deprecated."""


class RankWarning(RuntimeWarning):
    """A fit is poorly conditioned."""


class TooHardError(RuntimeError):
    """A search gave up at its limit of work."""


class UFuncTypeError(TypeError):
    """A ufunc has no loop for its operands, or may not cast one of them."""


class VisibleDeprecationWarning(UserWarning):
    """A deprecation that is shown by default."""

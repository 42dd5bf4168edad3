"""Tools that are outside NumPy's main namespace."""

from numpy.lib import array_utils, scimath, stride_tricks

__all__ = ["array_utils", "scimath", "stride_tricks"]


def __getattr__(name: str) -> object:
    from numpy._missing import find

    return find(__name__, name)

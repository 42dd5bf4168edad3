"""Checks of axis arguments."""

from numpy._arguments import normalize_axis_index, normalize_axis_tuple

__all__ = ["normalize_axis_index", "normalize_axis_tuple"]

"""Distinct values, membership, and arrays as sets."""

import numpy as np
from numpy._arguments import Any, normalize_axis_index

# Up to this many candidates, comparing with each beats sorting them.
_FEW = 8


def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Any = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along an axis. They come sorted, even where any order would do."""
    a = np.asanyarray(ar)
    if axis is not None:
        axis = normalize_axis_index(axis, a.ndim)
    if axis is None or a.ndim == 1:
        flat = a.ravel()
        order: Any = flat.argsort(kind="stable") if return_index or return_inverse else None
        ordered = np.sort(flat) if order is None else flat[order]
        is_first = _starts_of_runs(ordered, equal_nan)
        results = [ordered[is_first]]
        inverse_shape = a.shape
    else:
        slices = np.moveaxis(a, axis, 0)
        rows = slices.reshape(len(slices), a.size // max(len(slices), 1))
        order = np.lexsort(rows.T[::-1]) if rows.size else np.arange(len(rows))
        ordered = rows[order]
        is_first = np.ones(len(rows), bool)
        is_first[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
        results = [np.moveaxis(slices.take(order[is_first], 0), 0, axis)]
        inverse_shape = (len(rows),)

    if return_index:
        results.append(order[is_first])
    if return_inverse:
        inverse = np.empty(len(order), np.intp)
        inverse[order] = is_first.cumsum() - 1
        results.append(inverse.reshape(inverse_shape))
    if return_counts:
        bounds = np.concatenate((is_first, [True])).nonzero()[0]
        results.append(bounds[1:] - bounds[:-1])
    return results[0] if len(results) == 1 else tuple(results)


def _starts_of_runs(ordered: Any, equal_nan: bool) -> Any:
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    if equal_nan and len(ordered) and ordered[-1] != ordered[-1]:
        is_first[np.isnan(ordered).argmax() + 1 :] = False
    return is_first


_RESULT_TYPES: dict[str, Any] = {}


def _named(name: str, fields: str, values: Any) -> Any:
    if name not in _RESULT_TYPES:
        from collections import namedtuple

        make: Any = namedtuple
        _RESULT_TYPES[name] = make(name, fields)
    return _RESULT_TYPES[name](*values)


def unique_values(x: Any) -> Any:
    """The distinct elements. Each NaN is distinct."""
    return unique(x, equal_nan=False)


def unique_counts(x: Any) -> Any:
    """The distinct elements, and how often each occurs."""
    return _named("UniqueCountsResult", "values counts", unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: Any) -> Any:
    """The distinct elements, and the indices into them that rebuild `x`."""
    return _named("UniqueInverseResult", "values inverse_indices", unique(x, return_inverse=True, equal_nan=False))


def unique_all(x: Any) -> Any:
    """The distinct elements, where each first occurs, the indices that rebuild `x`, and the counts."""
    fields = "values indices inverse_indices counts"
    return _named("UniqueAllResult", fields, unique(x, True, True, True, equal_nan=False))


def isin(
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False, *, kind: Any = None
) -> Any:
    """Whether each element is among `test_elements`. `assume_unique` and `kind` cannot change the answer."""
    a, candidates = np.asarray(element), np.ravel(test_elements)
    if kind not in (None, "sort", "table"):
        raise ValueError(f"Invalid kind: '{kind}'. Please use None, 'sort' or 'table'.")
    if kind == "table" and not (a.dtype.kind in "biu" and candidates.dtype.kind in "biu"):
        raise ValueError(
            "The 'table' method is only supported for boolean or integer arrays. Please select 'sort' or None for kind."
        )
    flat = a.ravel()
    if len(candidates) <= _FEW:
        found = np.zeros(len(flat), bool)
        for candidate in candidates:
            found |= flat == candidate
    else:
        if flat.dtype.kind + candidates.dtype.kind in ("iu", "ui"):
            # Mixed signs would be searched as floats, which merges large neighbours.
            converted = candidates.astype(flat.dtype)
            return isin(a, converted[converted == candidates], invert=invert)
        found = _search(flat, np.sort(candidates))
    return (~found if invert else found).reshape(a.shape)


def _search(values: Any, ordered: Any) -> Any:
    """Whether each value is in a sorted array."""
    if values.dtype.kind == ordered.dtype.kind == "i" and ordered[0] >= 0 and ordered[-1] < len(values):
        # The table has a false entry at each end, for the values beyond it.
        table = np.zeros(int(ordered[-1]) + 3, bool)
        table[1:][ordered] = True
        return table.take(np.add(values, 1, dtype=np.intp), mode="clip")
    return ordered[ordered[:-1].searchsorted(values)] == values


def union1d(ar1: Any, ar2: Any) -> Any:
    """The sorted distinct values that are in either array."""
    return unique(np.append(ar1, ar2))


def intersect1d(ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """The sorted distinct values that are in both arrays, and perhaps where each first occurs in them."""
    (first, first_at), (second, second_at) = [
        (np.ravel(a), np.arange(np.size(a))) if assume_unique else unique(a, return_index=True) for a in (ar1, ar2)
    ]
    both = np.concatenate((first, second))
    order = both.argsort(kind="stable")
    ordered = both[order]
    pairs = (ordered[1:] == ordered[:-1]).nonzero()[0]
    if not return_indices:
        return ordered[pairs]
    origins = np.concatenate((first_at, second_at))[order]
    return ordered[pairs], origins[pairs], origins[pairs + 1]


def setxor1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Any:
    """The sorted distinct values that are in just one of the arrays."""
    both = np.append(ar1, ar2) if assume_unique else np.append(unique(ar1), unique(ar2))
    values, counts = unique(both, return_counts=True, equal_nan=False)
    return values[counts == 1]


def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Any:
    """The distinct values of the first array that are not in the second."""
    values = np.ravel(ar1) if assume_unique else unique(ar1)
    return values[isin(values, ar2, invert=True)]


def sort_complex(a: Any) -> Any:
    """A complex copy, sorted by real and then imaginary parts."""
    ordered = np.sort(a)
    if ordered.dtype.kind == "c":
        return ordered
    return ordered.astype(np.complex64 if ordered.dtype.char in "bBhH" else np.complex128)

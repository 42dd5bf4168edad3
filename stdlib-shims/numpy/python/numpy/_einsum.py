"""Einstein summation, as a series of matrix products. The pair with the smallest result always goes first."""

from math import prod
from operator import index

import numpy as np
from numpy._arguments import Any, deliver

_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
# The axes that an ellipsis stands for get labels of their own, counted back from this one.
_LAST_UNNAMED = 0x200

# An array, and a label for each of its axes.
Term = tuple[Any, str]


def einsum(
    *operands: Any, out: Any = None, optimize: Any = False, dtype: Any = None, order: Any = "K", casting: str = "safe"
) -> Any:
    """Multiplies the operands, and sums over each label that the output lacks. `optimize` changes nothing."""
    subscripts, arrays = _read_arguments(operands)
    labels, output = _parse(subscripts, tuple([a.ndim for a in arrays]))
    common = np.result_type(*arrays, *([] if out is None else [out])) if dtype is None else np.dtype(dtype)
    terms = [
        _take_diagonals(a if a.dtype == common else a.astype(common, casting=casting), own)
        for a, own in zip(arrays, labels, strict=True)
    ]
    lengths = _lengths(terms)
    if len(terms) > 1:
        terms = [_drop_broadcast(term, lengths) for term in terms]
    while len(terms) > 1:
        i, j = _cheapest_pair(terms, output, lengths) if len(terms) > 2 else (0, 1)
        second, first = terms.pop(j), terms.pop(i)
        terms.insert(i, _contract(first, second, output + "".join([own for _, own in terms]), lengths))
    result, own = _sum_all_but(terms[0], output)
    result = result.transpose([own.index(label) for label in output])
    if out is not None:
        return deliver(result.astype(out.dtype, casting=casting, copy=False), out)
    return np.asarray(result, order=order) if output else result[()]


def _read_arguments(arguments: tuple[Any, ...]) -> tuple[str, list[Any]]:
    if len(arguments) < 2:
        raise ValueError(
            "must specify the einstein sum subscripts string and at least one operand, "
            "or at least one operand and its corresponding subscripts list"
        )
    if isinstance(arguments[0], str):
        return arguments[0], [np.asarray(a) for a in arguments[1:]]
    subscripts = ",".join([_spell(numbers) for numbers in arguments[1::2]])
    if len(arguments) % 2:
        subscripts += "->" + _spell(arguments[-1])
    return subscripts, [np.asarray(a) for a in arguments[:-1:2]]


def _spell(numbers: Any) -> str:
    if not all(number is ... or 0 <= index(number) < len(_LETTERS) for number in numbers):
        raise ValueError(f"subscript is not within the valid range [0, {len(_LETTERS)})")
    return "".join(["..." if number is ... else _LETTERS[number] for number in numbers])


_parsed: dict[tuple[str, tuple[int, ...]], tuple[list[str], str]] = {}


def _parse(subscripts: str, ndims: tuple[int, ...]) -> tuple[list[str], str]:
    """The labels of each operand, and of the output."""
    if known := _parsed.get((subscripts, ndims)):
        return known
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    written = inputs.split(",")
    if len(written) != len(ndims):
        # This is the way round that NumPy has it.
        which = "fewer" if len(written) < len(ndims) else "more"
        raise ValueError(f"{which} operands provided to einstein sum function than specified in the subscripts string")
    for text in (*written, output):
        for label in text.replace("...", "", 1):
            if label not in _LETTERS:
                raise ValueError(
                    f"invalid subscript '{label}' in einstein sum subscripts string, subscripts must be letters"
                )
    spare = [ndim - len(text.replace("...", "")) for text, ndim in zip(written, ndims, strict=True)]
    for at, count in enumerate(spare):
        if count < 0:
            raise ValueError(f"einstein sum subscripts string contains too many subscripts for operand {at}")
        if count and "..." not in written[at]:
            raise ValueError(_lacks_ellipsis("operand"))
    if not arrow:
        output = "..." + "".join([label for label in _LETTERS if inputs.count(label) == 1])
    if max(spare) and "..." not in output:
        raise ValueError(_lacks_ellipsis("output"))
    for label in output.replace("...", ""):
        if output.count(label) > 1:
            raise ValueError(f"einstein sum subscripts string includes output subscript '{label}' multiple times")
        if label not in inputs:
            raise ValueError(
                f"einstein sum subscripts string included output subscript '{label}' which never appeared in an input"
            )
    if len(_parsed) > 256:
        _parsed.clear()
    known = [_expand(text, count) for text, count in zip(written, spare, strict=True)], _expand(output, max(spare))
    _parsed[subscripts, ndims] = known
    return known


def _lacks_ellipsis(what: str) -> str:
    return (
        f"{what} has more dimensions than subscripts given in einstein sum, "
        "but no '...' ellipsis provided to broadcast the extra dimensions."
    )


def _expand(text: str, count: int) -> str:
    return text.replace("...", "".join(map(chr, range(_LAST_UNNAMED - count, _LAST_UNNAMED))))


def _take_diagonals(a: Any, labels: str) -> Term:
    while len(set(labels)) < len(labels):
        label = max(labels, key=labels.count)
        first, last = labels.index(label), labels.rindex(label)
        if a.shape[first] != a.shape[last]:
            raise ValueError(f"the axes of an operand that are labelled '{label}' differ in length: {a.shape}")
        diagonal = a.diagonal(0, first, last)
        # Scripts write to a diagonal through `einsum`.
        diagonal.flags.writeable = a.flags.writeable
        a, labels = diagonal, labels[:first] + labels[first + 1 : last] + labels[last + 1 :] + label
    return a, labels


def _lengths(terms: list[Term]) -> dict[str, int]:
    lengths: dict[str, int] = {}
    for a, labels in terms:
        for label, length in zip(labels, a.shape, strict=True):
            if lengths.get(label, 1) == 1:
                lengths[label] = length
            elif length not in (1, lengths[label]):
                shapes = " ".join([str(a.shape) for a, _ in terms])
                raise ValueError(f"operands could not be broadcast together with shapes {shapes}")
    return lengths


def _drop_broadcast(term: Term, lengths: dict[str, int]) -> Term:
    a, labels = term
    if 1 not in a.shape:
        return term
    kept = [label for label, length in zip(labels, a.shape, strict=True) if length == lengths[label]]
    return a.reshape([lengths[label] for label in kept]), "".join(kept)


def _cheapest_pair(terms: list[Term], output: str, lengths: dict[str, int]) -> tuple[int, int]:
    def size(pair: tuple[int, int]) -> int:
        needed = output + "".join([labels for at, (_, labels) in enumerate(terms) if at not in pair])
        return prod([lengths[label] for label in set(terms[pair[0]][1] + terms[pair[1]][1]) if label in needed])

    return min([(i, j) for j in range(len(terms)) for i in range(j)], key=size)


def _sum_all_but(term: Term, needed: str) -> Term:
    a, labels = term
    axes = tuple([axis for axis, label in enumerate(labels) if label not in needed])
    if not axes:
        return term
    return np.asarray(a.sum(axes, a.dtype)), "".join([label for label in labels if label in needed])


def _contract(first: Term, second: Term, needed: str, lengths: dict[str, int]) -> Term:
    (a, left), (b, right) = _sum_all_but(first, needed + second[1]), _sum_all_but(second, needed + first[1])
    stack = [label for label in left if label in right and label in needed]
    summed = [label for label in left if label in right and label not in needed]
    rows = [label for label in left if label not in right]
    columns = [label for label in right if label not in left]

    def arranged(x: Any, labels: str, down: list[str], across: list[str]) -> Any:
        shape = [lengths[label] for label in stack] + [
            prod([lengths[label] for label in part]) for part in (down, across)
        ]
        return x.transpose([labels.index(label) for label in stack + down + across]).reshape(shape)

    a, b = arranged(a, left, rows, summed), arranged(b, right, summed, columns)
    labels = stack + rows + columns
    return (a @ b if summed else a * b).reshape([lengths[label] for label in labels]), "".join(labels)

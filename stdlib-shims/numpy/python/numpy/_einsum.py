"""Einstein summation, as a series of matrix products. The pair with the smallest result always goes first."""

from math import prod
from operator import index

import numpy as np
from numpy._arguments import Any, deliver

_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
# The axes that an ellipsis stands for get labels of their own, counted back from this one.
_LAST_UNNAMED = 0x200

# Which operand to replace, a function of it, and the function's other argument. An int there is another operand.
Step = tuple[int, Any, Any]
_plans: dict[tuple[Any, ...], list[Step]] = {}


def einsum(
    *operands: Any, out: Any = None, optimize: Any = False, dtype: Any = None, order: Any = "K", casting: str = "safe"
) -> Any:
    """Multiplies the operands, and sums over each label that the output lacks. `optimize` changes nothing."""
    subscripts, arrays = _read_arguments(operands)
    key = subscripts, tuple([a.shape for a in arrays])
    if (steps := _plans.get(key)) is None:
        if len(_plans) > 256:
            _plans.clear()
        steps = _plans[key] = _Plan(*key).steps
    first = arrays[0]
    common = np.result_type(*arrays, *([] if out is None else [out])) if dtype is None else np.dtype(dtype)
    arrays = [a if a.dtype is common else a.astype(common, casting=casting) for a in arrays]
    for at, function, argument in steps:
        if type(argument) is int:
            arrays[at], arrays[argument] = function(arrays[at], arrays[argument]), None
        else:
            arrays[at] = function(arrays[at], argument)
    result = arrays[0]
    if out is not None:
        return deliver(result.astype(out.dtype, casting=casting, copy=False), out)
    # Where a view will do, NumPy gives one, whatever order was asked for.
    if order != "K" and len(arrays) == 1 and np.may_share_memory(result, first):
        order = "K"
    return np.asarray(result, order=order) if result.ndim else result[()]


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


def _parse(subscripts: str, ndims: tuple[int, ...]) -> tuple[list[str], str]:
    """The labels of each operand, and of the output."""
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
    return [_expand(text, count) for text, count in zip(written, spare, strict=True)], _expand(output, max(spare))


def _lacks_ellipsis(what: str) -> str:
    return (
        f"{what} has more dimensions than subscripts given in einstein sum, "
        "but no '...' ellipsis provided to broadcast the extra dimensions."
    )


def _expand(text: str, count: int) -> str:
    return text.replace("...", "".join(map(chr, range(_LAST_UNNAMED - count, _LAST_UNNAMED))))


class _Plan:
    """Works out the steps for operands of given shapes. The result ends in the place of the first."""

    def __init__(self, subscripts: str, shapes: tuple[tuple[int, ...], ...]) -> None:
        self.steps: list[Step] = []
        labels, self.output = _parse(subscripts, tuple(map(len, shapes)))
        # The labels of each operand that is not yet multiplied into another.
        self.labels = dict(enumerate(labels))
        self.lengths: dict[str, int] = {}
        for at, shape in enumerate(shapes):
            for label, length in zip(labels[at], shape, strict=True):
                if length != shape[labels[at].index(label)]:
                    raise ValueError(f"the axes of operand {at} that are labelled '{label}' differ in length: {shape}")
                if self.lengths.get(label, 1) == 1:
                    self.lengths[label] = length
                elif length not in (1, self.lengths[label]):
                    raise ValueError(
                        f"operands could not be broadcast together with shapes {' '.join(map(str, shapes))}"
                    )
        for at, shape in enumerate(shapes):
            repeated = [axis for axis, label in enumerate(labels[at]) if shape[axis] != self.lengths[label]]
            self._remove(at, np.squeeze, repeated)
            self._take_diagonals(at)
        while len(self.labels) > 1:
            self._contract(*min([(i, j) for j in self.labels for i in self.labels if i < j], key=self._size_of_product))
        self._sum_all_but(0, self.output)
        self._transpose(0, self.output)

    def _remove(self, at: int, function: Any, axes: list[int]) -> None:
        if axes:
            self.steps.append((at, function, tuple(axes)))
            self.labels[at] = "".join([label for axis, label in enumerate(self.labels[at]) if axis not in axes])

    def _take_diagonals(self, at: int) -> None:
        while len(set(labels := self.labels[at])) < len(labels):
            label = max(labels, key=labels.count)
            self._remove(at, _diagonal, [labels.index(label), labels.rindex(label)])
            self.labels[at] += label

    def _sum_all_but(self, at: int, needed: str) -> None:
        self._remove(at, _sum, [axis for axis, label in enumerate(self.labels[at]) if label not in needed])

    def _transpose(self, at: int, labels: str) -> None:
        if labels != self.labels[at]:
            self.steps.append((at, np.transpose, [self.labels[at].index(label) for label in labels]))

    def _reshape(self, at: int, groups: list[str]) -> None:
        self.steps.append((at, np.reshape, [prod([self.lengths[label] for label in group]) for group in groups]))

    def _needed_after(self, pair: tuple[int, int]) -> str:
        return self.output + "".join([labels for at, labels in self.labels.items() if at not in pair])

    def _size_of_product(self, pair: tuple[int, int]) -> int:
        kept = set(self.labels[pair[0]] + self.labels[pair[1]]) & set(self._needed_after(pair))
        return prod([self.lengths[label] for label in kept])

    def _contract(self, i: int, j: int) -> None:
        needed = self._needed_after((i, j))
        self._sum_all_but(i, needed + self.labels[j])
        self._sum_all_but(j, needed + self.labels[i])
        left, right = self.labels[i], self.labels[j]
        stack = "".join([label for label in left if label in right and label in needed])
        summed = "".join([label for label in left if label in right and label not in needed])
        rows = "".join([label for label in left if label not in right])
        columns = "".join([label for label in right if label not in left])
        for at, down, across in (i, rows, summed), (j, summed, columns):
            self._transpose(at, stack + down + across)
            if not len(down) == len(across) == 1:
                self._reshape(at, [*stack, down, across])
        self.steps.append((i, np.matmul if summed else np.multiply, j))
        del self.labels[j]
        self.labels[i] = stack + rows + columns
        if not len(rows) == len(columns) == 1:
            self._reshape(i, list(self.labels[i]))


def _diagonal(a: Any, axes: tuple[int, int]) -> Any:
    diagonal = a.diagonal(0, *axes)
    # Scripts write to a diagonal through `einsum`.
    diagonal.flags.writeable = a.flags.writeable
    return diagonal


def _sum(a: Any, axes: tuple[int, ...]) -> Any:
    return np.asarray(a.sum(axes, a.dtype))

"""`repr` and `str` of arrays: brackets, line breaks, and summaries of large ones."""

import numpy as np
from numpy._print_options import changed
from numpy._words import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from numpy._print_options import Options

# What `np.array` makes of Python's own numbers, so `repr` need not name it.
_IMPLIED_DTYPES = ("bool", "int64", "float64", "complex128")


def array_str(
    a: Any, max_line_width: int | None = None, precision: int | None = None, suppress_small: bool | None = None
) -> str:
    """The text of `str(a)`."""
    if a.shape == ():
        return str(a[()])
    return _text(a, changed(linewidth=max_line_width, precision=precision, suppress=suppress_small), " ", 0, 0)


def array_repr(
    arr: Any, max_line_width: int | None = None, precision: int | None = None, suppress_small: bool | None = None
) -> str:
    """The text of `repr(arr)`."""
    options = changed(linewidth=max_line_width, precision=precision, suppress=suppress_small)
    if options["override_repr"] is not None:
        return str(options["override_repr"](arr))
    opening = "array(" if type(arr) is np.ndarray else f"{type(arr).__name__}("
    text = opening + _text(np.asarray(arr), options, ", ", len(opening), 1)
    facts = []
    if arr.size > options["threshold"] and not options["legacy"] or arr.size == 0 and arr.ndim != 1:
        facts.append(f"shape={arr.shape}")
    if arr.size == 0 or arr.dtype.name not in _IMPLIED_DTYPES:
        facts.append(f"dtype={arr.dtype.name}")
    if not facts:
        return text + ")"
    ending = ", ".join(facts) + ")"
    fits = len(text.rpartition("\n")[2]) + len(", ") + len(ending) <= options["linewidth"]
    return text + (", " if fits else ",\n" + " " * len(opening)) + ending


def array2string(
    a: Any,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
    separator: str = " ",
    prefix: str = "",
    *,
    formatter: Any = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    sign: str | None = None,
    floatmode: str | None = None,
    suffix: str = "",
    legacy: Any = None,
) -> str:
    """The elements in brackets. `prefix` and `suffix` are not written, but room is left for them."""
    options = changed(
        linewidth=max_line_width,
        precision=precision,
        suppress=suppress_small,
        formatter=formatter,
        threshold=threshold,
        edgeitems=edgeitems,
        sign=sign,
        floatmode=floatmode,
        legacy=legacy,
    )
    return _text(a if a.size == 0 else np.asarray(a), options, separator, len(prefix), len(suffix))


def _text(a: Any, options: Options, separator: str, before: int, after: int) -> str:
    if a.size == 0:
        return "[]"
    # For each axis, the position at which "..." stands for what was left out.
    gaps: list[int | None] = [None] * a.ndim
    if a.size > options["threshold"]:
        edge = options["edgeitems"]
        shown: list[Any] = [range(length) for length in a.shape]
        for axis, length in enumerate(a.shape):
            if length > 2 * edge:
                gaps[axis] = edge
                # The last item shows even if `edgeitems` is 0.
                shown[axis] = [*range(edge), *range(length - max(edge, 1), length)]
        # All axes at once, since one row of a broadcast array can be too large to copy.
        a = a[np.ix_(*shown)] if a.ndim else a
    items = words(a, options)
    if not a.ndim:
        return items[0]

    # From the innermost axis outward, each run of items becomes one item in brackets.
    innermost = a.ndim - 1
    for axis in range(innermost, -1, -1):
        length, gap = a.shape[axis], gaps[axis]
        indent = " " * (before + axis + 1)
        runs = [items[start : start + length] for start in range(0, len(items), length)]
        if gap is not None:
            for run in runs:
                run.insert(gap, "...")
        if axis == innermost:
            width = options["linewidth"] - after - axis - max(len(separator.rstrip()), 1)
            items = [f"[{_wrapped(run, separator, indent, width)}]" for run in runs]
        else:
            joint = separator.rstrip() + "\n" * (innermost - axis) + indent
            items = [f"[{joint.join(run)}]" for run in runs]
    return items[0]


def _wrapped(run: list[str], separator: str, indent: str, width: int) -> str:
    """Fills lines of `width` columns. The caller writes the indent of the first."""
    text = separator.join(run)
    if len(indent) + len(text) <= width and "\n" not in text:
        return text
    lines, line = [], indent
    for word in run:
        # A custom formatter can give several lines, which stay in one column.
        rows = word.splitlines() if "\n" in word else [word]
        breadth = max(map(len, rows))
        if len(line) + breadth > width and len(line) > len(indent):
            lines.append(line.rstrip())
            line = indent
        column = len(line)
        for row in rows[:-1]:
            lines.append((line + row).rstrip())
            line = " " * column
        line += rows[-1].ljust(breadth) + separator
    lines.append(line.removesuffix(separator))
    return "\n".join(lines)[len(indent) :]

"""`loadtxt`: a table of numbers from lines of text. The lines are split and parsed natively."""

import warnings
from itertools import islice
from operator import index

import _numpy

import numpy as np
from numpy import _streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_BLOCK = 1 << 18


def loadtxt(
    fname: Any,
    dtype: Any = float,
    comments: Any = "#",
    delimiter: Any = None,
    converters: Any = None,
    skiprows: int = 0,
    usecols: Any = None,
    unpack: bool = False,
    ndmin: int = 0,
    encoding: str | None = None,
    max_rows: int | None = None,
    *,
    quotechar: str | None = None,
    like: Any = None,
) -> Any:
    """Reads rows of equal length from a path, an open file or any iterable of lines."""
    _streams.refuse_like(like)
    check_ndmin(ndmin)
    dtype, delimiter, comments = np.dtype(dtype), as_text(delimiter), _comment_marks(comments)
    _check_syntax(delimiter, comments, quotechar)
    if usecols is not None:
        usecols = list(map(_column_number, usecols if hasattr(usecols, "__iter__") else [usecols]))
    _check_count(skiprows)
    if max_rows is not None:
        _check_count(max_rows)
    as_bytes, encoding = encoding == "bytes", None if encoding == "bytes" else encoding

    def for_each_column(width: int) -> list[Any]:
        found = _match_converters(converters, usecols, width)
        return [_on_bytes(convert) if as_bytes and convert is not None else convert for convert in found]

    # As in NumPy, float16 comes from a cast, which can warn.
    parsed = np.float64 if dtype == np.float16 else dtype
    syntax = {"comments": comments, "delimiter": delimiter, "quote": quotechar}
    wanted = {"converters": for_each_column, "usecols": usecols, "max_rows": max_rows}
    table = read_table(fname, encoding, skiprows, dtype=parsed, **syntax, **wanted)
    if len(table) == 0:
        warnings.warn(f'loadtxt: input contained no data: "{fname}"', UserWarning, stacklevel=2)
        table = table.reshape(0, 1 if usecols is None else len(usecols))
    return shaped(table.astype(dtype, copy=False), ndmin, unpack)


def read_table(fname: Any, encoding: str | None, skiprows: int, **options: Any) -> Any:
    with _streams.lines(fname, encoding) as source:
        try:
            texts = iter(source)
        except TypeError:
            raise ValueError(
                f"fname must be a string, filehandle, list of strings,\nor generator. Got {type(fname)} instead."
            ) from None
        next(islice(texts, skiprows, skiprows), None)
        # The VM takes longer to hand over a line than we take to parse it.
        if in_blocks := _streams.is_path(fname):
            texts = iter(lambda: source.read(_BLOCK) + source.readline(), "")
        return _numpy._read_table(texts, in_blocks, encoding or "latin1", **options)


def check_ndmin(ndmin: int) -> None:
    if ndmin not in (0, 1, 2):
        raise ValueError(f"Illegal value of ndmin keyword: {ndmin}")


def shaped(table: Any, ndmin: int, unpack: bool | None) -> Any:
    """Drops the axes of length 1, as far as `ndmin` allows."""
    if table.ndim > ndmin:
        table = table.squeeze()
    if table.ndim < ndmin:
        table = table.reshape((table.size, 1)[:ndmin])
    return table.T if unpack else table


def as_text(text: Any, encoding: str = "latin1") -> Any:
    return text.decode(encoding) if isinstance(text, bytes) else text


def _check_count(count: Any) -> None:
    if not hasattr(count, "__index__"):
        raise TypeError("argument must be an integer")
    if count < 0:
        raise ValueError("argument must be nonnegative")


def _comment_marks(comments: Any) -> list[str]:
    marks = () if comments is None else [comments] if isinstance(comments, (str, bytes)) else comments
    return list(map(as_text, marks))


def _check_syntax(delimiter: Any, comments: list[str], quote: Any) -> None:
    if "" in comments:
        raise ValueError("comments cannot be an empty string. Use comments=None to disable comments.")
    if len(comments) > 1 and delimiter in comments:
        raise TypeError(f"Comment characters '{tuple(comments)}' cannot include the delimiter '{delimiter}'")
    simple = len(comments) == 1 and len(comments[0]) == 1
    if comments and not simple and quote is not None:
        raise ValueError(
            "when multiple comments or a multi-character comment is given, quotes are not supported.  "
            "In this case quotechar must be set to None."
        )
    controls = {"delimiter": delimiter, "quotechar": quote, "comment": comments[0] if simple else None}
    for control in controls.values():
        if control is not None and not (isinstance(control, str) and len(control) == 1):
            raise TypeError(
                f"Text reading control character must be a single unicode character or None; but got: {control!r}"
            )
    for name, control in controls.items():
        if control in ("\r", "\n"):
            raise TypeError(f"control character '{name}' cannot be a newline (`\\r` or `\\n`).")
    for first, second in [("comment", "quotechar"), ("comment", "delimiter"), ("quotechar", "delimiter")]:
        one, other = controls[first], controls[second]
        if one is not None and one.isspace() and second == "delimiter" and other is None:
            first, second, other = second, first, one
        if one is not None and one == other:
            raise TypeError(f"The values for control characters '{first}' and '{second}' are incompatible")


def _column_number(column: Any) -> int:
    if not hasattr(column, "__index__"):
        raise TypeError(
            "usecols must be an int or a sequence of ints but it contains at least one element of type "
            f"'{type(column).__name__}'"
        )
    return index(column)


def _match_converters(converters: Any, chosen: list[int] | None, width: int) -> list[Any]:
    """A callable or None for each column of the result, when the first row has `width` fields."""
    columns = list(range(width)) if chosen is None else chosen
    if converters is None or callable(converters):
        return [converters] * len(columns)
    if not hasattr(converters, "items"):
        raise TypeError("converters must be a dictionary mapping columns to converter functions or a single callable.")
    custom = [None] * len(columns)
    for key, converter in converters.items():
        if not hasattr(key, "__index__"):
            raise TypeError(f"keys of the converters dictionary must be integers; got {key!r}")
        if chosen is not None and key not in columns:
            continue
        if chosen is None and not -width <= key < width:
            raise ValueError(
                f"converter specified for column {key}, which is invalid for the number of fields {width}."
            )
        if not callable(converter):
            raise TypeError(
                "values of the converters dictionary must be callable, "
                f"but the value associated with key {key!r} is not"
            )
        custom[key if chosen is None else columns.index(key)] = converter
    return custom


def _on_bytes(convert: Any) -> Any:
    return lambda field: convert(field.encode("latin1"))

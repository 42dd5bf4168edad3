"""`genfromtxt`: a table of numbers from lines of text, in which fields may be missing."""

import os
import warnings
from itertools import accumulate, chain, islice, pairwise
from operator import index

import numpy as np
from numpy import _streams
from numpy._loadtxt import as_text, check_ndmin, read_table, shaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# By kind of dtype, what stands for a field that cannot be read.
_FILLERS = {"b": False, "i": -1, "u": -1, "f": np.nan, "c": complex(np.nan, 0)}


class ConversionWarning(UserWarning):
    """Some lines of a table were left out."""


def genfromtxt(
    fname: Any,
    dtype: Any = float,
    comments: Any = "#",
    delimiter: Any = None,
    skip_header: int = 0,
    skip_footer: int = 0,
    converters: Any = None,
    missing_values: Any = None,
    filling_values: Any = None,
    usecols: Any = None,
    names: Any = None,
    *,
    autostrip: bool = False,
    unpack: bool | None = None,
    usemask: bool = False,
    loose: bool = True,
    invalid_raise: bool = True,
    max_rows: int | None = None,
    encoding: str | None = None,
    ndmin: int = 0,
    like: Any = None,
) -> Any:
    """Like `loadtxt`, but a field that is not a number gets a filler, which is NaN for floats."""
    _streams.refuse_like(like)
    check_ndmin(ndmin)
    if names:
        raise NotImplementedError("pyp's NumPy has no structured arrays, which `names` makes: use skip_header=1")
    if usemask:
        raise NotImplementedError("pyp's NumPy has no masked arrays, which `usemask` makes: use np.isnan")
    if max_rows is not None and skip_footer:
        raise ValueError("The keywords 'skip_footer' and 'max_rows' can not be specified at the same time.")
    if max_rows is not None and max_rows < 1:
        raise ValueError("'max_rows' must be at least 1.")
    if not isinstance(converters or {}, dict):
        raise TypeError(
            f"The input argument 'converter' should be a valid dictionary (got '{type(converters)}' instead)"
        )
    dtype = None if dtype is None else np.dtype(dtype)
    as_bytes, encoding = encoding == "bytes", None if encoding == "bytes" else encoding
    if usecols is not None:
        usecols = list(map(index, usecols if hasattr(usecols, "__iter__") else [usecols]))

    delimiter, comments = as_text(delimiter), as_text(comments)
    if dtype is not None and dtype == np.float64 and not converters and not skip_footer and min(usecols or [0]) >= 0:
        table = _read_if_complete(fname, encoding, skip_header, comments, delimiter, usecols or None, max_rows)
        if table is not None:
            return shaped(table, ndmin, unpack)

    split = _splitter(delimiter, comments, autostrip, encoding or "latin1")
    with _streams.lines(fname, encoding) as source:
        records = map(split, islice(source, skip_header, None))
        first = next(filter(None, records), None)
        if first is None:
            warnings.warn(f'genfromtxt: Empty input file: "{fname}"', UserWarning, stacklevel=2)
            return shaped(np.empty(0, dtype), ndmin, unpack)
        columns = [c + len(first) if c < 0 else c for c in usecols] if usecols else list(range(len(first)))
        rows, misfits = _gather(chain([first], records), columns if usecols else None, len(columns), max_rows)

    if skip_footer > 0:
        in_footer = sum(line > len(rows) + len(misfits) - skip_footer for line, _ in misfits)
        del misfits[len(misfits) - in_footer :], rows[max(len(rows) - max(skip_footer - in_footer, 0), 0) :]
    if misfits:
        faults = [f"Line #{skip_header + line} (got {n} columns instead of {len(columns)})" for line, n in misfits]
        message = "\n    ".join(["Some errors were detected !", *faults])
        if invalid_raise:
            raise ValueError(message)
        warnings.warn(message, ConversionWarning, stacklevel=2)

    if isinstance(missing_values, (str, bytes)):
        missing_values = {None: as_text(missing_values).split(",")}
    settings = [_by_column(setting, columns) for setting in (converters, missing_values, filling_values)]
    results = []
    for fields, converter, missing, filler in zip(zip(*rows, strict=True), *settings, strict=False):
        absent = {"", *map(str, missing if isinstance(missing, (list, tuple)) else [missing])}
        if converter is not None and as_bytes:
            fields = tuple(field.encode("latin1") for field in fields)
        results.append(_convert(fields, dtype, converter, absent, filler, loose))
    if len({result.dtype for result in results}) > 1:
        raise NotImplementedError(
            "pyp's NumPy has no structured arrays, which dtype=None makes of unlike columns: use dtype=float"
        )
    return shaped(np.array(results).T.copy() if results else np.empty(0, dtype), ndmin, unpack)


def _read_if_complete(
    path: Any, encoding: str | None, skip: int, comment: Any, delimiter: Any, usecols: Any, max_rows: int | None
) -> Any:
    """Tries the far quicker reader of `loadtxt`, on a file that can be read again if a field is missing."""
    if not (comment and delimiter in (None, ",", ";", "\t") and _streams.is_path(path) and os.path.isfile(path)):
        return None
    options = {"dtype": float, "comments": [comment], "delimiter": delimiter, "usecols": usecols, "max_rows": max_rows}
    try:
        table = read_table(path, encoding, skip, converters=lambda n: [None] * len(usecols or range(n)), **options)
    except ValueError:
        return None
    return table if len(table) else None


def _splitter(delimiter: Any, comment: str | None, autostrip: bool, encoding: str) -> Any:
    """The function from a line to its fields. `delimiter` is a separator, a width, or the width of each field."""

    def split(line: Any) -> list[str]:
        line = as_text(line, encoding)
        if comment is not None:
            line = line.partition(comment)[0]
        if not delimiter or isinstance(delimiter, str):
            line = line.strip(" \r\n")
            fields = line.split(delimiter or None) if line else []
        elif hasattr(delimiter, "__iter__"):
            fields = [line[start:end] for start, end in pairwise(accumulate(delimiter, initial=0))] if line else []
        else:
            line = line.strip("\r\n")
            fields = [line[start : start + delimiter] for start in range(0, len(line), delimiter)]
        return list(map(str.strip, fields)) if autostrip else fields

    return split


def _gather(records: Any, chosen: list[int] | None, width: int, limit: int | None) -> tuple[list[Any], list[Any]]:
    """The rows that fit, and for each other one its line and its number of fields."""
    rows: list[Any] = []
    misfits = []
    needed = width if chosen is None else max(chosen) + 1
    for line, fields in enumerate(records, 1):
        if len(fields) == needed or chosen is not None and len(fields) > needed:
            rows.append(fields if chosen is None else [fields[column] for column in chosen])
            if len(rows) == limit:
                break
        elif fields:
            misfits.append((line, len(fields)))
    return rows, misfits


def _by_column(setting: Any, columns: list[int]) -> list[Any]:
    """Spreads one value, a sequence, or a dictionary by column of the file, over the columns that are read."""
    if isinstance(setting, dict):
        return [setting.get(c, setting.get(i - len(columns), setting.get(None))) for i, c in enumerate(columns)]
    if isinstance(setting, (list, tuple)):
        return [*setting, *[None] * len(columns)][: len(columns)]
    return [setting] * len(columns)


def _convert(fields: Any, dtype: Any, converter: Any, absent: set[str], filler: Any, loose: bool) -> Any:
    """One column. Without a dtype, it gets the first that all of its fields fit."""
    if dtype is None and converter is None:
        for name in ("bool", "int64", "float64", "complex128"):
            try:
                return _convert(fields, np.dtype(name), None, absent, filler, loose=False)
            except ValueError, OverflowError:
                pass
        raise NotImplementedError("pyp's NumPy has no arrays of strings, which dtype=None makes of text: use usecols")
    kind, wide = ("f", True) if dtype is None else (dtype.kind, dtype.itemsize == 8)
    parse: Any = converter or {"b": _truth, "f": float, "c": complex}.get(kind, int if wide else _whole)
    filler = _FILLERS[kind] if filler is None else filler

    def convert(field: str) -> Any:
        try:
            return parse(field)
        except ValueError:
            if loose or field.strip() in absent:
                return filler
            raise ValueError(f"Cannot convert string '{field}'") from None

    try:
        return np.array(list(map(convert if converter else parse, fields)), dtype)
    except ValueError:
        if converter:
            raise
    return np.array(list(map(convert, fields)), dtype)


def _truth(field: str) -> bool:
    if field.upper() not in ("TRUE", "FALSE"):
        raise ValueError("Invalid boolean")
    return field.upper() == "TRUE"


def _whole(field: str) -> int:
    return int(float(field))
